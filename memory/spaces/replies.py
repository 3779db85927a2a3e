"""What a stored reply records of its prompt, and the marker that stands for a removed one."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from memory.errors import InvalidInput
from memory.formats.items import SHOWN, USED, Citation, Item, make_id, write_citation
from memory.formats.layout import Space

REMOVED = "removed"
FAILED = "failed"  # Holds the kind of error that cut the reply short, or left it only quoting.


def make_details(
    home: Space, shown: Iterable[Item], sources: Iterable[Item], used: Iterable[Item]
) -> dict[str, Any]:
    """Return the details that say what a reply was shown, and what it used besides its sources."""
    ids = defaultdict(list)
    for item in dict.fromkeys(shown):
        ids[item.space.path].append(item.id)
    listed = {item.citation for item in sources}
    unlisted = dict.fromkeys(item.citation for item in used if item.citation not in listed)
    details: dict[str, Any] = {SHOWN: dict(ids)}
    if unlisted:
        details[USED] = [write_citation(home, citation) for citation in unlisted]
    return details


def is_attributed(reply: Item) -> bool:
    """Tell whether its sources are what it used. Older replies cite all that was recalled."""
    return SHOWN in reply.details or bool(reply.details.get("quoted"))


def list_shown(reply: Item) -> list[Citation]:
    shown = reply.details.get(SHOWN)
    if isinstance(shown, dict):
        with suppress(InvalidInput, TypeError):  # A hand edit has damaged it.
            return [Citation(Space(path), str(id)) for path, ids in shown.items() for id in ids]
    return list(reply.sources)


def make_marker(reply: Item) -> Item:
    """Return what takes a removed reply's place. It holds none of its words or sources."""
    details = {key: reply.details[key] for key in ("answers",) if key in reply.details}
    return Item(
        make_id(),
        reply.kind,
        reply.space,
        "",
        reply.author,
        reply.at,
        reply.session,
        reply.role,
        details=details | {REMOVED: True},
    )


def is_failed(item: Item) -> bool:
    return item.is_reply and FAILED in item.details


def is_marker(item: Item) -> bool:
    return item.details.get(REMOVED) is True and not item.text
