"""The record of changes to a space's facts. It holds ids, so forgetting has nothing to clear."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from urllib.parse import quote, unquote

from memory.formats import bullets, layout
from memory.formats.items import Item, get_current_second, read_time, write_time
from memory.index.catalog import Catalog

LINES = 5000
TRIM_CHARS = 250_000  # A little more than those lines, since trimming is slow beside appending.

_LINE = re.compile(r"^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) (\w+) (\S+)$", re.MULTILINE)


class ChangeKind(StrEnum):
    ADDED = "added"
    SUPERSEDED = "superseded"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    PINNED = "pinned"
    UNPINNED = "unpinned"
    UNDONE = "undone"


@dataclass(frozen=True)
class Change:
    at: datetime
    action: str  # A ChangeKind, unless the log was edited by hand.


def record(
    catalog: Catalog, fact: Item, action: ChangeKind, after: list[Change] | None = None
) -> None:
    """Log a change. With `after`, only if those are still all of the fact's changes."""
    line = f"{write_time(get_current_second())} {action} {quote(fact.id)}\n"

    def append(text: str) -> str:
        if after is not None and _parse_changes(text, fact) != after:
            return text
        if len(text) > TRIM_CHARS:
            text = "\n".join(text.splitlines()[-LINES:])
        return bullets.terminate(text) + line

    catalog.files.update(fact.space / layout.FACT_LOG, append)


def list_changes(catalog: Catalog, fact: Item) -> list[Change]:
    """Return the fact's changes, oldest first."""
    return _parse_changes(catalog.files.read(fact.space / layout.FACT_LOG).text, fact)


def find_last_change(catalog: Catalog, fact: Item) -> str:
    """Return the latest action that has not been undone, or "" if none is on record."""
    actions: list[str] = []
    for change in list_changes(catalog, fact):
        if change.action == ChangeKind.UNDONE:
            del actions[-1:]
        else:
            actions.append(change.action)
    return actions[-1] if actions else ""


def _parse_changes(log: str, fact: Item) -> list[Change]:
    lines = _LINE.findall(log)
    return [Change(read_time(at), action) for at, action, id in lines if unquote(id) == fact.id]
