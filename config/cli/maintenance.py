"""The subcommands that do background work now."""

import click

from config import startup


@click.command()
@click.option("--retry", is_flag=True, help="Also try again what was set aside.")
def upkeep(retry: bool) -> None:
    """Run all pending background work, and wait for it."""
    startup.start()
    from bot.chat import edits
    from bot.jobs import runner

    edits.retry()
    if retry:
        runner.retry()
    click.echo("\n".join(runner.run_all()))


@click.command()
def reindex() -> None:
    """Rebuild the search index from the files."""
    startup.start()
    from bot.jobs import runner

    count = runner.reindex()
    click.echo(f"Indexed {count:,} item{'' if count == 1 else 's'}.")


COMMANDS = [upkeep, reindex]
