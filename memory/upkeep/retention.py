"""Deleting what has outlived the operator's limits. Facts already learned from it stay."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import listings, revisions, sessions
from memory.upkeep import forgetting

T = TypeVar("T")

KINDS = ("session", "task", "lesson")


@dataclass(frozen=True)
class Limit:
    """0 sets no limit."""

    days: int = 0
    count: int = 0


def enforce(catalog: Catalog, space: Space, limits: Mapping[str, Limit]) -> Counter[str]:
    """Delete what is past the limits, and return how many of each kind went."""
    gone = Counter[str]()
    for kind, limit in limits.items():
        if limit == Limit():
            continue
        if kind == "session":
            outlines = sessions.list_outlines(catalog, [space])[::-1]
            ids = _select_expired([(each.last_at, each.id) for each in outlines], limit)
            with forgetting.track_removal(catalog, [space] if ids else [], []):
                for id in ids:
                    sessions.delete(catalog, space, id)
        else:
            stored = listings.list_by_kind(catalog, space, ItemKind(kind))
            items = _select_expired([(item.at, item) for item in stored], limit)
            with forgetting.track_removal(catalog, [space] if items else [], []):
                ids = [i.id for i in revisions.remove(catalog, [item.citation for item in items])]
        gone[kind] += len(ids)
    return gone


def _select_expired(entries: Sequence[tuple[datetime | None, T]], limit: Limit) -> list[T]:
    dated = sorted(((at, entry) for at, entry in entries if at), key=lambda pair: pair[0])
    surplus = len(dated) - limit.count if limit.count else 0
    now, lifetime = datetime.now(UTC), timedelta(min(limit.days, 1_000_000))
    return [
        entry
        for position, (at, entry) in enumerate(dated)
        if position < surplus or (limit.days and now - at > lifetime)
    ]
