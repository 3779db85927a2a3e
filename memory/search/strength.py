"""How firmly a fact is held. It is worked out when it is needed, so no job has to keep it up."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum

from memory.formats.items import Item, read_time
from memory.index.catalog import Catalog
from memory.index.table import Table, make_source_term
from memory.kinds import ItemKind
from memory.search.scope import ASSISTANT, Flags

HALF_LIFE_DAYS = 60
STATED_IMPORTANCE = 4  # Of a fact that someone took the trouble to state or to type.
PROMOTED_AT = 7  # Importance, plus uses and confirmations.
MOST_USES = 3  # Counted toward promotion, so that trivia can't get there by being recalled.


class Tier(StrEnum):
    MEDIUM = "medium"
    LONG = "long"


@dataclass(frozen=True)
class FactStrength:
    importance: int  # 1 to 5
    tier: Tier
    strength: float  # 0 to 1
    faded: float  # The share of its strength that time has taken.


def get_importance(item: Item) -> int:
    given = item.details.get("importance")
    if isinstance(given, int | float) and 1 <= given <= 5:
        return round(given)
    return STATED_IMPORTANCE if item.kind == ItemKind.FACT else 3


def measure_all(
    catalog: Catalog, items: Sequence[Item], now: datetime | None = None
) -> list[FactStrength]:
    with catalog.open_indexes({item.space for item in items}) as indexes:
        tables = {index.tenant: index.table for index in indexes}
        return [measure(tables[item.space.tenant], item, now) for item in items]


def measure(
    table: Table, item: Item, now: datetime | None = None, among: Flags | None = None
) -> FactStrength:
    """Work out the item's strength and tier. With `among`, only uses by those rows count."""
    rows = table.postings.find(make_source_term(item.id))[0]
    rows = rows[table.rows["audience"][rows] > 0 if among is None else among[rows]]
    used = table.rows["at"][rows[table.rows["role"][rows] == ASSISTANT]]
    weight, confirmations = get_importance(item), len(item.confirmed_by)
    pinned = bool(item.details.get("pinned"))
    earned = weight + min(len(used), MOST_USES) + confirmations
    lasting = not item.until and (pinned or weight == 5 or earned >= PROMOTED_AT)
    touches = len(used) + confirmations
    strength = 1.0 if pinned else 1 - (1 - weight / 6) / (1 + math.log1p(touches))
    left = 1.0
    touched = [] if lasting else [*used.tolist(), *_list_times(item)]
    if touched:
        days = max((now or datetime.now(UTC)).timestamp() - max(touched), 0) // 86400
        left = 0.5 ** (days / (HALF_LIFE_DAYS * (1 + touches)))
    return FactStrength(weight, Tier.LONG if lasting else Tier.MEDIUM, strength * left, 1 - left)


def _list_times(item: Item) -> list[float]:
    times = [item.at.timestamp()] if item.at else []
    for detail in ("confirmed_at", "corrected"):
        with suppress(KeyError, ValueError, TypeError):
            times.append(read_time(item.details[detail]).timestamp())
    return times
