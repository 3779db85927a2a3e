"""What every command does first, and how a setup error ends one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import click

from bot.core import options
from bot.core.options import SetupError
from config import environment, home


class ConfigurationError(click.ClickException):
    """An error that trying again won't fix. The exit status tells a supervisor so."""

    exit_code = os.EX_CONFIG


def start() -> None:
    """Get this process ready to read and write memory."""
    prepare()
    from bot.actions import withdrawals

    withdrawals.hide_pending()


def prepare() -> None:
    """Load the settings and Django, and create or migrate the home."""
    import django

    environment.load()
    django.setup()
    from bot.core import cluster, redis, shared_vectors

    with home.lock_setup(home.get_path()), cluster.lock_setup():
        _migrate()
        if cluster.is_shared():
            shared_vectors.prepare()
    from bot.operations import saved

    saved.load()
    options.get().check()
    redis.get_client()  # Only its library can check the address.


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from bot.core import cluster

    executor = MigrationExecutor(connection)
    if cluster.is_newer(executor.loader):
        used = "this database" if cluster.is_shared() else home.get_path()
        raise SetupError(f"A newer Rosemary has used {used}: upgrade this one.")
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def explain_failures() -> Iterator[None]:
    """Turn what is wrong with the settings or the disk into one sentence."""
    try:
        yield
    except SetupError as error:
        raise ConfigurationError(str(error)) from None
    except Exception as error:
        from memory.errors import UnknownFormat

        if isinstance(error, UnknownFormat):
            raise ConfigurationError(str(error)) from None
        if sentence := _explain(error):
            raise click.ClickException(sentence) from None
        raise


def _explain(error: Exception) -> str:
    """Return a sentence for an error that the operator can fix, or "" for any other."""
    from django.db import DatabaseError, InterfaceError, OperationalError, connection

    from bot.errors import Refused
    from memory import StoreError

    if isinstance(error, StoreError | Refused):
        return str(error)
    # The other subclasses mean a bug in a query.
    if type(error) in {DatabaseError, OperationalError, InterfaceError}:
        if connection.vendor == "postgresql":
            return f"PostgreSQL can't be used ({str(error).splitlines()[0]}): check DATABASE_URL."
        return (
            f"The database in {home.get_path()} can't be used ({error}): "
            "check its owner and the free space, or restore it from a backup."
        )
    if isinstance(error, OSError) and not isinstance(error, BrokenPipeError) and error.strerror:
        path = error.filename or home.get_path()
        return f"{path} can't be used ({error.strerror}): check its owner and the free space."
    return ""
