"""The database as one SQLite file, whichever engine it lives in."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from bot.core import cluster
from bot.errors import ErrorCode, Refused
from bot.models import Code, FailedAnswer, Installation, ProcessStatus, Purge, RateLimit, Total

ALIAS = "snapshot"
NEWER = "A newer Rosemary made this backup: upgrade this one."
# These describe a running system, so they are not restored.
TRANSIENT_MODELS = {RateLimit, Code, FailedAnswer, Installation, ProcessStatus, Purge, Total}


def take(path: Path) -> None:
    """Copy the database as it is at one moment, without holding up any writer."""
    if not cluster.is_shared():
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
        return
    with attach(path), transaction.atomic(), transaction.atomic(ALIAS):
        connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _copy("default", ALIAS)


@contextmanager
def attach(path: Path) -> Iterator[None]:
    """Make the file the database named `ALIAS`, migrated to this version."""
    given = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[ALIAS] = connections.configure_settings(given)["default"]
    try:
        if cluster.is_newer(MigrationLoader(connections[ALIAS])):
            raise Refused(ErrorCode.INVALID, NEWER)
        call_command("migrate", database=ALIAS, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[ALIAS].close()
        del connections[ALIAS], connections.settings[ALIAS]


def restore() -> None:
    """Replace the database's contents by those of the opened snapshot. Call in a transaction."""
    Session.objects.all().delete()
    for model in _list_durable_models():
        model._base_manager.all().delete()
    _copy(ALIAS, "default")
    for statement in connection.ops.sequence_reset_sql(no_style(), _list_durable_models()):
        connection.cursor().execute(statement)


def _list_durable_models() -> list[type[Model]]:
    return [
        model for model in apps.get_app_config("bot").get_models() if model not in TRANSIENT_MODELS
    ]


def _copy(source: str, target: str) -> None:
    for model in _list_durable_models():
        rows = model._base_manager.using(source).iterator()
        while batch := list(islice(rows, 1000)):
            model._base_manager.using(target).bulk_create(batch)
