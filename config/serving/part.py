"""One part's process, as the supervisor starts it: `part NAME LIFELINE [SOCKET]`."""

import io
import logging
import sys

import click

from bot.core.states import ProcessState
from config import startup


def main(name: str, *descriptors: int) -> int:
    from bot.core import status

    try:
        with startup.explain_failures():
            _run(name, *descriptors)
    except click.ClickException as error:
        status.report(name, ProcessState.FAILED, error.message)
        return error.exit_code
    except Exception:
        logging.getLogger("config.serving").exception("The part %r crashed.", name)
        return 1
    return 0


def _run(name: str, lifeline: int, listener: int = -1) -> None:
    from bot.operations import metrics, saved

    metrics.time_queries()
    saved.load()
    # Each part imports only its own libraries.
    if name == "site":
        from config.serving import site

        site.run(lifeline, listener)
    elif name == "jobs":
        from config.serving import jobs

        jobs.run(lifeline)
    else:
        from config.serving import bots

        bots.run(lifeline, name)


if __name__ == "__main__":  # Where a part can't be a fork.
    import django

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    django.setup()
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
