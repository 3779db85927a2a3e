"""Machines that share a database take turns to set it up, and must share a secret key."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils.crypto import salted_hmac

from bot.models import Installation

SETUP_LOCK = int.from_bytes(b"rosemary")
OTHER_KEY = (
    "This database was set up with another secret key, and every machine needs the same "
    "ROSEMARY_SECRET_KEY."
)


def is_shared() -> bool:
    return connection.vendor == "postgresql"


@contextmanager
def lock_setup() -> Iterator[None]:
    """Keep the other machines out. With SQLite there are none."""
    if not is_shared():
        yield
        return
    # On a connection of its own, as Django closes its own whenever it sees fit.
    holder = connection.copy()
    try:
        with holder.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [SETUP_LOCK])
        yield
    finally:
        holder.close()


def is_newer(migrations: MigrationLoader) -> bool:
    """Tell whether a later version of Rosemary has migrated the database."""
    unknown = set(migrations.applied_migrations or ()) - set(migrations.graph.nodes)
    return any(app == "bot" for app, _ in unknown)


def has_same_key() -> bool:
    """Tell whether this machine has the installation's secret key.

    One with another key would drop every job and sign everyone out.
    """
    if not is_shared():
        return True
    found, _ = Installation.objects.get_or_create({"key_mark": make_key_mark()}, pk=1)
    return found.key_mark == make_key_mark()


def forget_key() -> None:
    """Let the next machine to start say what the key is."""
    Installation.objects.all().delete()


def make_key_mark() -> str:
    return salted_hmac("installation", "", algorithm="sha256").hexdigest()
