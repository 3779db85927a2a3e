"""Where SQL is kept: in the home, or in the PostgreSQL that DATABASE_URL names."""

from pathlib import Path
from typing import Any

from bot.core import options

INVALID_URL = "DATABASE_URL must be an address like postgresql://user:password@host/name, or unset."


def configure(home: Path) -> dict[str, Any]:
    """Return Django's settings for the database."""
    url = options.get().database_url
    return _configure_postgresql(url) if url else _configure_sqlite(home / "db.sqlite3")


def _configure_sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": 60,
        "OPTIONS": {
            # Without IMMEDIATE, a transaction that reads and then writes fails instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # Without secure_delete, an erased person's name stays in the file's free space.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON"
            ),
        },
    }


def _configure_postgresql(url: str) -> dict[str, Any]:
    import psycopg

    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:  # Its message may quote the password.
        raise options.SetupError(INVALID_URL) from None
    if not given.get("dbname"):
        raise options.SetupError(INVALID_URL)
    return {
        "ENGINE": "django.db.backends.postgresql",
        **{name.upper(): given.pop(name, "") for name in ("user", "password", "host", "port")},
        "NAME": given.pop("dbname"),
        # Each request has a thread of its own, so connections that were kept would pile up.
        "CONN_MAX_AGE": 0,
        "CONN_HEALTH_CHECKS": True,
        "DISABLE_SERVER_SIDE_CURSORS": True,
        # Without these, a server that vanishes holds a thread for a quarter of an hour.
        "OPTIONS": {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 30}
        | given,
    }
