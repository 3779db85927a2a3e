"""The subcommands that keep running."""

import os
import resource
from contextlib import suppress

import click

from bot.access import platforms
from bot.core import options
from bot.core.options import SetupError
from bot.core.states import ProcessState
from config import startup
from config.serving import heap, listener
from config.serving.supervisor import Changes, Part, supervise

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
port_option = click.option(
    "--port", default=8888, show_default=True, type=click.IntRange(0, 65535), help="0 picks one."
)


@click.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Run the site, the jobs and each bot that has tokens."""
    _start_service()
    from bot.core import status

    changes = _watch_bot_settings()
    with listener.listen(host, port) as socket:
        for name, tokens in platforms.TOKENS.items():
            if name not in platforms.list_configured():
                status.report(name, ProcessState.OFF, f"set {' and '.join(tokens)} to connect")
        supervise(
            [Part("site", socket), Part("jobs"), *map(Part, platforms.list_configured())], changes
        )


@click.command()
@host_option
@port_option
def web(host: str, port: int) -> None:
    """Run only the site and its API."""
    _start_service()
    with listener.listen(host, port) as socket:
        supervise([Part("site", socket)])


@click.command()
def bots() -> None:
    """Run only the bots that have tokens."""
    _start_service()
    changes = _watch_bot_settings()
    if not platforms.list_configured():
        choices = ", or ".join(" and ".join(tokens) for tokens in platforms.TOKENS.values())
        raise SetupError(f"No bot has a token: set {choices}.")
    supervise([Part(name) for name in platforms.list_configured()], changes)


@click.command()
def worker() -> None:
    """Run only the background jobs."""
    _start_service()
    supervise([Part("jobs")])


def _start_service() -> None:
    """Start Rosemary, and check that this machine's secret key and storage can be used."""
    # Each large index and each connection takes a descriptor, and shells often allow only 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
    heap.limit_arenas()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads cost more than they save.
    startup.prepare()
    from bot.core import cluster, services
    from memory.storage.files import check_conditions

    if not cluster.has_same_key():
        raise SetupError(f"{cluster.OTHER_KEY} `rosemary doctor --repair` changes it to this one.")
    check_conditions(services.open_storage(options.get().storage))


def _watch_bot_settings() -> Changes:
    """Return a function that names the bots whose saved settings have changed."""
    from django.db import DatabaseError, connection

    from bot.operations import saved

    seen = saved.load()

    def changes() -> dict[str, bool]:
        nonlocal seen
        try:
            if not saved.has_changed(seen):
                return {}
            before, seen = seen, saved.load()
        except DatabaseError:
            connection.close()
            return {}
        changed = [name for name in platforms.TOKENS if seen.get(name) != before.get(name)]
        return {name: name in platforms.list_configured() for name in changed}

    return changes


COMMANDS = [serve, web, bots, worker]
