"""Choosing which of the matches, and of the conversations around them, fill the budget."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from memory.context import layout, period
from memory.context.layout import Passage, Writer
from memory.context.turn import Turn
from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index
from memory.kinds import ItemKind
from memory.search import filters
from memory.search.conversations import MAX_ROWS, find_rows
from memory.search.scope import Scope
from memory.spaces import sessions

NOTES = "Notes:"
GAP_TOKENS = 7
DAY_TOKENS = 12
READ_AT_ONCE = 6
MISSES = 12  # Messages that didn't fit, after which the budget counts as spent.
# A match is worth 1 / (rank + 1) ** FALL. A message near it gets these shares of that.
FALL = 0.8
AFTER, AFTER_DECAY = 0.5, 0.75
BEFORE, BEFORE_DECAY = 0.25, 0.5
OPENING = 0.2
ENDING = (0.4, 0.3, 0.2)
WHOLE = 5  # The best few matches bring their conversation's opening and ending.


@dataclass
class _Conversation:
    index: Index
    rows: list[int]
    chosen: dict[int, Item] = field(default_factory=dict)  # By position.
    days: set[str] = field(default_factory=set)
    title: str = ""
    items: dict[int, Item | None] = field(default_factory=dict)  # Those that have been read.

    def read_item(self, position: int) -> Item | None:
        """Read the message together with its neighbours, which are likely to be wanted next."""
        if position not in self.items:
            start = position - position % READ_AT_ONCE
            found = self.index.read_rows(self.rows[start : start + READ_AT_ONCE])
            self.items.update(enumerate(found, start))
        return self.items[position]

    def count_new_gaps(self, position: int) -> int:
        """Return how many more runs of messages are left out, once this one is chosen."""
        before = position > 0 and position - 1 not in self.chosen
        after = position + 1 < len(self.rows) and position + 1 not in self.chosen
        return before + after - bool(self.chosen)


@dataclass(frozen=True)
class Selection:
    passages: list[Passage]  # The best last, where it stands nearest to the question.
    items: list[Item]  # The best first.


def fill(
    catalog: Catalog,
    turn: Turn,
    writer: Writer,
    matches: Sequence[Item],
    skip: Collection[str],
    room: int,
) -> Selection:
    """Fill the room from the matches, which come best first, and from their conversations."""
    notes, plain = Passage(NOTES, dated=True), Passage("")
    taken: dict[Item, None] = {}
    used: list[_Conversation] = []
    room -= layout.count_tokens(["", NOTES])
    misses, readable = 0, set(turn.readable)
    with catalog.open_indexes({item.space for item in matches}) as indexes:
        for candidate in _rank_candidates(indexes, turn, matches):
            if isinstance(candidate, Item):
                item, cost = candidate, writer.measure(candidate, notes)
            else:
                conversation, position = candidate
                found = conversation.read_item(position)
                if found is None or found.id in skip or not found.audience <= readable:
                    continue
                item = found
                cost = writer.measure(item, plain) + _measure_frame(
                    catalog, writer, *candidate, item
                )
            if item in taken:
                continue
            if cost > room:
                if (misses := misses + 1) >= MISSES:
                    break
                continue
            room -= cost
            taken[item] = None
            if isinstance(candidate, Item):
                notes.items.append(item)
                continue
            if not conversation.chosen:
                used.append(conversation)
            conversation.chosen[position] = item
            conversation.days.add(writer.format_day(item.at) if item.at else "")
    notes.items.reverse()
    passages = [_make_passage(writer, each) for each in reversed(used)]
    if turn.period:
        passages.sort(key=lambda passage: str(passage.items[0].at))
    return Selection([*passages, notes], list(taken))


def _rank_candidates(
    indexes: Sequence[Index], turn: Turn, matches: Sequence[Item]
) -> list[Item | tuple[_Conversation, int]]:
    """Return the other items, and the places of messages in their conversations, the best first."""
    scopes = {index.tenant: Scope(index, turn.readable) for index in indexes}
    by_person = bool(turn.period and period.is_by_person(turn.period))
    for bounds in filter(None, [turn.period and period.drop_person(turn.period), turn.within]):
        for scope in scopes.values():  # So that a conversation brings nothing from outside them.
            scope.allowed = filters.apply(scope.table, bounds, scope.allowed)
    conversations: dict[tuple[str, int], _Conversation] = {}
    values: dict[Item | tuple[tuple[str, int], int], float] = defaultdict(float)
    rows_of = {tenant: _map_rows(scope, matches) for tenant, scope in scopes.items()}
    found: dict[tuple[str, int, int], list[int]] = {}  # By tenant, session and root.
    for rank, item in enumerate(matches):
        value, tenant = (rank + 1) ** -FALL, item.space.tenant
        scope, own = scopes[tenant], rows_of[tenant].get(item.id)
        if item.kind != ItemKind.MESSAGE or own is None or not scope.allowed[own]:
            values[item] += value
            continue
        chain = (tenant, int(scope.rows["session"][own]), int(scope.rows["root"][own]))
        # Only of a conversation that had to be cut does it matter which message asks.
        if chain not in found or len(found[chain]) >= MAX_ROWS:
            found[chain] = find_rows(scope, own).tolist()
        key = (tenant, found[chain][0])
        if key not in conversations:
            conversations[key] = _Conversation(scope.index, found[chain])
        rows = conversations[key].rows
        if own not in rows:
            values[item] += value
            continue
        place = rows.index(own)
        shares = _spread_back(place) if by_person else _spread(place, len(rows), rank < WHOLE)
        for position, share in shares.items():
            values[key, position] += value * share
    return [
        each if isinstance(each, Item) else (conversations[each[0]], each[1])
        for each in sorted(values, key=lambda each: -values[each])
    ]


def _map_rows(scope: Scope, items: Sequence[Item]) -> dict[str, int]:
    """Return the first row of each item that the index has, by its id."""
    ids = {hash_text(item.id): item.id for item in items}
    rows = scope.rows.find_keys(ids)[::-1]
    return dict(
        zip(map(ids.__getitem__, scope.rows["key"][rows].tolist()), rows.tolist(), strict=True)
    )


def _spread(at: int, length: int, whole: bool) -> dict[int, float]:
    """Return the share of a match's worth that each message of its conversation gets."""
    shares = {at: 1.0}
    for step in range(min(length - at - 1, 20)):
        shares[at + 1 + step] = AFTER * AFTER_DECAY**step
    for step in range(min(at, 6)):
        shares[at - 1 - step] = BEFORE * BEFORE_DECAY**step
    if whole:
        ends = [(0, OPENING), *zip(range(length - 1, at, -1), ENDING, strict=False)]
        for position, share in ends:
            shares[position] = max(shares.get(position, 0), share)
    return shares


def _spread_back(at: int) -> dict[int, float]:
    """Return the shares when one person's words are asked for: those, and what they answer."""
    return {max(at - 1, 0): BEFORE, at: 1.0}


def _measure_frame(
    catalog: Catalog, writer: Writer, conversation: _Conversation, position: int, item: Item
) -> int:
    """Return what the message adds in headings, dates and notes of what is left out."""
    cost = GAP_TOKENS * conversation.count_new_gaps(position)
    if not conversation.chosen:
        conversation.title = sessions.read_title(catalog, item.space, item.session)
        return cost + layout.count_tokens(["", writer.format_heading(item, conversation.title)])
    new_day = item.at and writer.format_day(item.at) not in conversation.days
    return cost + (DAY_TOKENS if new_day else 0)


def _make_passage(writer: Writer, conversation: _Conversation) -> Passage:
    positions = sorted(conversation.chosen)
    items = [conversation.chosen[position] for position in positions]
    gaps = [b - a - 1 for a, b in pairwise([-1, *positions, len(conversation.rows)])]
    heading = writer.format_heading(items[0], conversation.title)
    return Passage(heading, items, dict(enumerate(gaps)))
