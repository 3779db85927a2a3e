"""The standing instructions of a channel or a team. No index holds them, so none is recalled."""

from enum import StrEnum

from memory.errors import Conflict, InvalidInput
from memory.formats import layout
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.storage.files import File

MAX_CHARS = 1000  # They are part of every prompt.


class Scope(StrEnum):
    """Where they apply, the widest first."""

    TEAM = "team"
    CHANNEL = "channel"


def read(catalog: Catalog, channel: Space, scope: Scope) -> File:
    return catalog.files.read(_get_key(channel, scope))


def write(
    catalog: Catalog, channel: Space, scope: Scope, text: str, version: str | None = None
) -> str:
    """Replace them, and return them as stored.

    With the `version` that was read ("" for no file), a change since raises `Conflict`.
    """
    if len(text := text.strip()) > MAX_CHARS:
        raise InvalidInput(f"Instructions can have at most {MAX_CHARS:,} characters.")
    key, text = _get_key(channel, scope), redact(text)
    # Cleared ones leave an empty file, or restoring a backup would bring them back.
    stored = f"{text}\n" if text else ""
    if version is None:
        catalog.files.update(key, lambda _: stored)
        return text
    try:
        catalog.files.write(key, stored, version or None)
    except Conflict:
        raise Conflict("The instructions changed after you opened them: reload.") from None
    return text


def _get_key(channel: Space, scope: Scope) -> str:
    if scope == Scope.TEAM:
        return f"{channel.tenant}/{layout.TEAM_INSTRUCTIONS}"
    return channel / layout.INSTRUCTIONS
