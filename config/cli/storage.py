"""The subcommands that copy the whole memory."""

from datetime import UTC, datetime
from pathlib import Path

import click

from bot.core import options
from config import home, startup


@click.command()
@click.argument("path", default=".", type=click.Path(path_type=Path))
def backup(path: Path) -> None:
    """Write everything to a new ZIP. PATH is its name or its folder. Rosemary may be running."""
    startup.start()
    from bot.operations import backups

    if path.is_dir():
        path /= f"rosemary-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    if path.exists():
        raise click.ClickException(f"{path} exists already: choose another name.")
    if path.resolve().is_relative_to(home.get_path().resolve() / "memory"):
        raise click.ClickException("A backup can't be kept in the memory: choose another place.")
    if not path.parent.is_dir():
        raise click.ClickException(f"There is no folder {path.parent}: make it first.")
    done = backups.create(path)
    click.echo(f"Backed up the database and {done.files:,} files to {path}")
    if not done.settled:
        click.echo("Memory kept changing, so the backup may have only part of its last moments.")


@click.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--database", is_flag=True, help="Replace a database that is in use, too.")
def restore(path: Path, database: bool) -> None:
    """Put back what a backup has and this home lacks. What was forgotten stays forgotten."""
    startup.start()
    from bot.operations import backups

    click.echo("\n".join(backups.restore(path, database)))


@click.command("move-storage")
@click.argument("destination")
@click.option("--overwrite", is_flag=True, help="Replace whatever other memory is there.")
def move_storage(destination: str, overwrite: bool) -> None:
    """Copy the memory files and verify them. Run it again to resume.

    DESTINATION is s3://bucket/prefix, or local.
    """
    startup.start()
    from bot.core import services
    from memory.storage import files, mirror

    source = services.get_catalog().files.backend
    target = services.open_storage(destination, "DESTINATION")
    if f"{source}/".startswith(f"{target}/") or f"{target}/".startswith(f"{source}/"):
        raise options.SetupError(f"Memory is in {source} now: choose a destination outside that.")
    files.check_conditions(target)
    sync_log = mirror.SyncLog(home.get_path() / "moved.jsonl")
    if not overwrite and (at_risk := mirror.find_at_risk(source, target, sync_log)):
        raise click.ClickException(
            f"{target} holds {len(at_risk):,} other or newer files, such as {at_risk[0]}: "
            "choose an empty place, or pass --overwrite to lose them."
        )
    done = mirror.mirror(source, target, sync_log)
    click.echo(f"Copied {done.copied:,} of {done.files:,} files to {target}, and verified them.")
    if not done.settled:
        raise click.ClickException("Memory is still changing: stop Rosemary, and run this again.")
    click.echo(
        f"If Rosemary is running, stop it and run this again. Then set "
        f"ROSEMARY_STORAGE={destination}, and delete {source}, which forgetting won't reach."
    )


COMMANDS = [backup, restore, move_storage]
