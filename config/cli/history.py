"""The subcommands that bring history in and take a person's files out."""

import json
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from config.cli.people import start_as, start_as_known

if TYPE_CHECKING:
    from bot.models import Identity
    from memory.importers.stats import ImportStats

LOG_SECONDS = 10
SHOWN_CHANNELS = 10


@click.command("import")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--user", required=True, metavar="NAME", help="Who is importing.")
@click.option(
    "--team", metavar="ID", help="Put channels in this workspace or server. Operators only."
)
@click.option(
    "--open", "opened", multiple=True, metavar="CHANNEL", help="Treat it as open ('*': all)."
)
@click.option("--close", "closed", multiple=True, metavar="CHANNEL", help="Treat it as closed.")
@click.option("--dry-run", is_flag=True, help="Count, and store nothing.")
@click.option("--list", "listing", is_flag=True, help="List this person's imports.")
@click.option("--undo", metavar="ID", help="Remove what that import added.")
@click.option("--learn", metavar="ID", help="Estimate the cost of learning from it, and ask.")
@click.option("--yes", is_flag=True, help="With --learn, don't ask.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def import_(
    path: Path | None,
    user: str,
    team: str | None,
    opened: tuple[str, ...],
    closed: tuple[str, ...],
    dry_run: bool,
    listing: bool,
    undo: str | None,
    learn: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Import history from a ZIP, a folder or a file. Run it again to resume."""
    if len([mode for mode in (path, listing, undo, learn) if mode]) != 1:
        raise click.UsageError("Give one of PATH, --list, --undo and --learn.")
    if (opened or closed) and team is None:
        raise click.UsageError("--open and --close need --team.")
    if undo and dry_run:
        raise click.UsageError("--undo has no dry run: --list shows what each import added.")
    identity = start_as(user)
    from bot.actions.imports import run
    from bot.actions.imports.teams import Team

    with _explain_refusals():
        if path:
            into = None if team is None else Team(team, opened, closed)
            with _show_progress() as show:
                result = run.start(identity, path, into, dry_run, show)
            lines = _format_report(result, user, dry_run)
        elif undo:
            record = run.get(identity, undo)
            result = {"removed": run.take_back(record)}
            lines = [run.describe_undo(record, result["removed"])]
        elif learn:
            result, lines = _learn(identity, learn, yes, dry_run)
        else:
            result, lines = _list_imports(identity)
    if as_json:
        click.echo(json.dumps(result, indent=2))
    else:
        click.echo("\n".join(map(_make_printable, lines)))


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path, allow_dash=True))
@click.option("--user", required=True, metavar="NAME", help="Whose memory to export.")
def export(path: Path | None, user: str) -> None:
    """Write a person's Markdown to a ZIP, and print its path. A PATH of - is standard output."""
    if not (identity := start_as_known(user)):
        raise click.ClickException("Nothing was exported.")
    from bot.actions import exports

    if path is None or path.is_dir():
        path = (path or Path()) / exports.make_file_name()
    if path.exists() and path.stat().st_size:
        raise click.ClickException(f"{path} exists already: give another PATH.")
    if str(path) == "-":
        exports.write(identity, sys.stdout.buffer)
        return
    with path.open("wb") as output:
        try:
            count = exports.write(identity, output)
        except BaseException:
            if path.is_file():
                path.unlink()  # Half an export must not pass for a whole one.
            raise
    click.echo(f"Files exported: {count:,}", err=True)
    click.echo(path)


@contextmanager
def _explain_refusals() -> Iterator[None]:
    """Turn a refusal into the command's error message."""
    from bot.errors import Refused
    from memory.errors import InvalidInput

    try:
        yield
    except (Refused, InvalidInput) as error:
        raise click.ClickException(_make_printable(str(error))) from None


@contextmanager
def _show_progress() -> Iterator[Any]:
    """Yield a function that shows an import's progress on stderr."""
    live, last = sys.stderr.isatty(), time.monotonic()

    def show(tally: "ImportStats") -> None:
        nonlocal last
        if live or time.monotonic() > last + LOG_SECONDS:
            last = time.monotonic()
            line = f"{tally.fraction:.0%}: {tally.messages:,} messages read, {tally.new:,} new"
            click.echo(f"\r{line}" if live else line, nl=not live, err=True)

    try:
        yield show
    finally:
        if live:
            click.echo("\r\x1b[K", nl=False, err=True)


def _format_report(result: dict[str, Any], user: str, dry_run: bool) -> list[str]:
    lines = [
        f"Format: {result['format']}",
        f"Conversations: {result['conversations']:,}",
        f"Messages: {result['messages']:,} ({result['human_messages']:,} from people)",
        f"Notes and documents: {result['notes']:,}",
        f"New: {result['new']:,}",
        f"Skipped: {result['skipped']:,}",
        *(f"  {count:,} {reason}" for reason, count in result["reasons"].items()),
    ]
    for visibility in ("open", "private", "closed", "unknown"):
        names = [c["name"] for c in result.get("channels", ()) if c["visibility"] == visibility]
        if not names:
            continue
        shown = "; ".join(names[:SHOWN_CHANNELS])
        if len(names) > SHOWN_CHANNELS:
            shown += f" and {len(names) - SHOWN_CHANNELS} more"
        lines.append(f"{visibility.title()} channels: {shown}")
        if visibility == "unknown":
            lines.append(
                "  The export doesn't say who may read these, so they are closed until the "
                "platform says, or you run this again with --open CHANNEL."
            )
    if dry_run:
        lines.append("This was a dry run: nothing was stored.")
    elif result["id"]:
        which = f"{result['id']} --user {shlex.quote(user)}"
        if result["new"]:
            lines.append(f"To learn facts from it: rosemary import --learn {which}")
        lines.append(f"To take it back: rosemary import --undo {which}")
    return lines


def _learn(
    identity: "Identity", id: str, yes: bool, dry_run: bool
) -> tuple[dict[str, Any], list[str]]:
    from bot.actions.imports import learn, run

    record = run.get(identity, id)
    cost = learn.estimate(record)
    estimate = (
        f"About {cost.tokens:,} tokens, for {cost.messages:,} messages and {cost.documents:,} "
        f"documents. Model calls: {cost.calls:,}."
    )
    if dry_run or not cost.calls:
        return vars(cost), [estimate if cost.calls else "Nothing is left to learn from it."]
    click.echo(estimate, err=True)
    if not yes:
        click.confirm("Go ahead?", abort=True, err=True)
    learn.begin(record)
    return vars(cost), ["It goes on while `rosemary serve` runs. `rosemary upkeep` does it now."]


def _list_imports(identity: "Identity") -> tuple[dict[str, Any], list[str]]:
    from bot.actions.imports import run

    found = [
        {
            "id": each.id,
            "state": each.state,
            "started": each.started.isoformat(),
            "name": run.read_name(each),
            **each.report,
        }
        for each in run.list_imports(identity)
    ]
    lines = [
        f"{each['id']}  {each['started'][:10]}  {each['state']:8}"
        f"{each.get('format', '')}, {each.get('new', 0):,} items  {each['name']}".rstrip()
        for each in found
    ]
    return {"imports": found}, lines or ["No imports yet."]


def _make_printable(line: str) -> str:
    """Replace control characters, so that a name in an export can't drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in line)


COMMANDS = [import_, export]
