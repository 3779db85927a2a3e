"""The subcommands that help to set Rosemary up."""

import json
import stat
import sys
from collections.abc import Callable, Iterator
from functools import partial

import click

from bot.access import platforms
from bot.core.options import SetupError
from bot.platforms import adapters
from bot.platforms.findings import Finding
from config import home, startup


@click.command()
@click.option("--repair", is_flag=True, help="Mend what can be mended without losing anything.")
def doctor(repair: bool) -> None:
    """Check the settings, the stored data, the model and each bot."""
    startup.start()
    problems = 0
    for finding in _check_all(repair):
        if finding.warning:
            mark = click.style("warning", fg="yellow")
        elif finding.ok:
            mark = click.style("ok     ", fg="green")
        else:
            mark = click.style("problem", fg="red")
            problems += 1
        click.echo(f"{mark}  {finding.text}")
    sys.exit(1 if problems else 0)


def _check_all(repair: bool) -> Iterator[Finding]:
    from bot.operations import checkup, readiness

    folder = home.get_path()
    if stat.S_IMODE(folder.stat().st_mode) & 0o077:
        yield Finding(False, f"Other users can look into {folder}: run chmod 700 on it.")
    else:
        yield Finding(True, f"The home is {folder}.")
    yield from _run_check(lambda: list(checkup.check(repair)))
    yield from _run_check(readiness.check)
    for name, tokens in platforms.TOKENS.items():
        if name in platforms.list_configured():
            yield from _run_check(partial(adapters.check, name))
        else:
            yield Finding(True, f"{name.title()} is off: set {' and '.join(tokens)} to connect.")


def _run_check(check: Callable[[], list[Finding]]) -> list[Finding]:
    from memory import StoreError

    try:
        return check()
    except (SetupError, StoreError) as error:
        return [Finding(False, str(error))]


@click.command()
@click.option("--guests", is_flag=True, help="Leave out the agent view, which guests can't use.")
def manifest(guests: bool) -> None:
    """Print the manifest from which Slack creates the app."""
    startup.start()
    from bot.platforms.slack import setup

    click.echo(json.dumps(setup.build_manifest(agent_view=not guests), indent=2))
    if not guests:
        click.echo(
            "\nSlack keeps guests away from agents. If they need it, add --guests.", err=True
        )
    link = setup.create_link(agent_view=not guests)
    click.echo(f"\nTo create the app from it, open:\n{link}", err=True)


COMMANDS = [doctor, manifest]
