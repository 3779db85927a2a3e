"""The `rosemary` command.

Subcommands import Django and the product inside their functions, after `startup.start()`:
models can't be imported before it, and `--help` stays instant.
"""

import io
import sys
from typing import Any

import click

from config import environment, startup
from config.cli import history, maintenance, people, roles, setup, storage


class CommandGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # Whatever the terminal's encoding, a character that it lacks must not end the command.
        for stream in (sys.stdin, sys.stdout):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace", line_buffering=True)
        with startup.explain_failures():
            return super().invoke(ctx)


@click.group(
    "rosemary",
    cls=CommandGroup,
    commands=[
        *roles.COMMANDS,
        *people.COMMANDS,
        *history.COMMANDS,
        *maintenance.COMMANDS,
        *setup.COMMANDS,
        *storage.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="rosemary-bot")
def main() -> None:
    """A Discord and Slack assistant with long-term memory. Start with `rosemary serve`."""


def manage() -> None:
    """Run one of Rosemary's subcommands, or else one of Django's."""
    if len(sys.argv) < 2 or sys.argv[1] in main.commands or sys.argv[1].startswith("-"):
        main()
    from django.core.management import execute_from_command_line

    try:
        with startup.explain_failures():
            environment.load()
            execute_from_command_line()
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
