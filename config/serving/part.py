"""One part's process, as the supervisor starts it: `part NAME [SOCKET]`."""

import io
import logging
import sys

import click
import django

from bot.core.states import ProcessState
from config import startup


def main(name: str, descriptor: str = "") -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    django.setup()
    from bot.core import status

    try:
        with startup.explain_failures():
            _run(name, descriptor)
    except click.ClickException as error:
        status.report(name, ProcessState.FAILED, error.message)
        return error.exit_code
    except Exception:
        logging.getLogger("config.serving").exception("The part %r crashed.", name)
        return 1
    return 0


def _run(name: str, descriptor: str) -> None:
    from bot.operations import metrics, saved

    metrics.time_queries()
    saved.load()
    # Each part imports only its own libraries.
    if name == "site":
        from config.serving import site

        site.run(int(descriptor))
    elif name == "jobs":
        from config.serving import jobs

        jobs.run()
    else:
        from config.serving import bots

        bots.run(name)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
