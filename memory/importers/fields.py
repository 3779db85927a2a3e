"""Reading the fields of an export, any of which may be missing or of the wrong type."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any


def coerce_str(value: object) -> str:
    """Return a string or a number as text, since ids come as either, and all else as ""."""
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else ""


def coerce_label(value: object) -> str:
    """Return a type or a role, whatever case or padding a converter has given it."""
    return coerce_str(value).strip().lower()


def coerce_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def coerce_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def parse_time(value: object, local: bool = False) -> datetime | None:
    """Parse epoch seconds or milliseconds, or ISO 8601.

    With no zone it is UTC, or with `local` this machine's.
    """
    try:
        if isinstance(value, str) and not re.fullmatch(r"\d+(\.\d*)?", value):
            at = datetime.fromisoformat(value.strip().replace(" UTC", "Z"))
            at = (at if at.tzinfo or local else at.replace(tzinfo=UTC)).astimezone(UTC)
        elif isinstance(value, str | int | float) and (seconds := float(value)):
            at = datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
        else:
            return None
    except (ValueError, OverflowError, OSError):
        return None
    return at if 1900 <= at.year <= 9000 else None


def derive_id(*fields: object) -> str:
    """Return an id for what came without one."""
    joined = "\n".join(map(coerce_str, fields)).encode(errors="replace")
    return hashlib.blake2b(joined, digest_size=12).hexdigest()
