"""The subcommands that act as one local person."""

import json
from difflib import get_close_matches
from typing import TYPE_CHECKING

import click

from bot.core.options import OPERATOR
from config import startup

if TYPE_CHECKING:
    from bot.models import Identity


def start_as(name: str, operator: bool = False) -> "Identity":
    """Start Rosemary, and return the local person of this name, who is created if new."""
    startup.start()
    from bot.access import people

    return people.identify_local(name, operator=operator or name == OPERATOR)


def start_as_known(name: str) -> "Identity | None":
    """Start Rosemary, and return the local person of this name. Say so if there is none."""
    startup.start()
    from bot.access import people

    if name == OPERATOR or people.is_known_locally(name):
        return start_as(name)
    close = get_close_matches(name, names := people.list_local_names(), 1, 0.7)
    close = [each for each in names if each.casefold() == name.casefold()] or close
    hint = f" Did you mean {close[0]!r}?" if close else ""
    click.echo(f"There is no person called {name!r}.{hint}", err=True)
    return None


@click.command()
@click.option("--user", default=OPERATOR, show_default=True, metavar="NAME", help="Who is talking.")
def chat(user: str) -> None:
    """Chat in the terminal."""
    identity = start_as(user)
    from bot.platforms import terminal

    terminal.chat(identity.speaker)


@click.command()
@click.argument("name")
@click.option("--admin", is_flag=True, help="Make this person an operator.")
def token(name: str, admin: bool) -> None:
    """Print a new API token, and create the person if new."""
    identity = start_as(name, operator=admin)
    from bot.access import tokens

    click.echo(tokens.issue_token(identity, "command line"))


@click.command()
@click.argument("query")
@click.option("--user", required=True, metavar="NAME", help="Whose memory to search.")
@click.option("--limit", default=10, show_default=True, type=click.IntRange(1, 100))
@click.option("--json", "as_json", is_flag=True, help="Print what the API's search returns.")
def search(query: str, user: str, limit: int, as_json: bool) -> None:
    """Search all that a person may read."""
    if not query.strip():
        raise click.BadParameter("give a word or a question to search for.", param_hint="QUERY")
    identity = start_as_known(user)
    from bot.access import audience
    from bot.actions import recall
    from bot.platforms import terminal

    results = []
    if identity:
        reach = audience.get_private_reach(identity)
        hits = recall.search(identity, query, limit=limit, reach=reach)
        results = [recall.serialise_hit(hit, reach) for hit in hits]
    if as_json:
        click.echo(json.dumps({"results": results}, indent=2, default=str))
    else:
        click.echo("\n\n".join(map(terminal.format_result, results)) or "Nothing found.")
    for note in recall.list_search_notes():
        click.echo(note, err=True)


COMMANDS = [chat, token, search]
