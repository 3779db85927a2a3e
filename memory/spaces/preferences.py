"""A person's settings. `name`, `language` and `timezone` have a meaning; other keys are kept."""

import json
from collections.abc import Mapping
from typing import Any

from memory.dates import zones
from memory.errors import InvalidInput
from memory.formats import layout
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog

KNOWN = ("name", "language", "timezone")
MAX_VALUE_CHARS = 80
MAX_CHARS = 20_000
UNKNOWN_ZONE = "That time zone is unknown: give one such as Europe/Paris, Chicago, PST or UTC+2."


def read(catalog: Catalog, space: Space) -> dict[str, Any]:
    """Return the preferences. A known key that was given an unusable value by hand is left out."""
    values = _parse(catalog.files.read(space / layout.PREFERENCES).text)
    unusable = _find_faults(values)
    return {key: value for key, value in values.items() if key not in unusable}


def list_faults(catalog: Catalog, space: Space) -> list[str]:
    """Say what is wrong with each value that `read` leaves out."""
    return list(_find_faults(_parse(catalog.files.read(space / layout.PREFERENCES).text)).values())


def update(catalog: Catalog, space: Space, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Set the keys given. None removes one."""
    for key in KNOWN:
        _check(key, changes.get(key))
    if zone := zones.parse(changes.get("timezone") or ""):
        changes = {**changes, "timezone": str(zone)}

    def apply(text: str) -> str:
        merged = _parse(text) | dict(changes)
        kept = {key: value for key, value in merged.items() if value is not None}
        try:
            written = json.dumps(kept, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
        except (ValueError, TypeError, RecursionError):
            raise InvalidInput("Preferences must be plain JSON values.") from None
        if len(written) > MAX_CHARS:
            raise InvalidInput(f"Preferences can have at most {MAX_CHARS:,} characters.")
        if redact(given := json.dumps(dict(changes), ensure_ascii=False)) != given:
            raise InvalidInput("That looks like a password, key or token, so nothing was saved.")
        return written

    return _parse(catalog.files.update(space / layout.PREFERENCES, apply).text)


def _find_faults(values: Mapping[str, Any]) -> dict[str, str]:
    faults = {}
    for key in KNOWN:
        try:
            _check(key, values.get(key))
        except InvalidInput as error:
            faults[key] = str(error)
    return faults


def _check(key: str, value: object) -> None:
    if value is None or value == "":
        return
    if not isinstance(value, str) or len(value) > MAX_VALUE_CHARS or not _is_one_line(value):
        raise InvalidInput(f"The {key} must be one line of up to {MAX_VALUE_CHARS} characters.")
    if key == "timezone" and not zones.load(value):
        raise InvalidInput(UNKNOWN_ZONE)


def _is_one_line(text: str) -> bool:
    """Allow the no-break space, and the joiners of emoji and of Persian and Indic names."""
    return text.translate(dict.fromkeys(map(ord, "\xa0\u200c\u200d"))).isprintable()


def _parse(text: str) -> dict[str, Any]:
    try:
        values = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InvalidInput(f"{layout.PREFERENCES} is not a JSON object: mend it or delete it.")
    return values
