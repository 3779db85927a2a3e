"""Choosing which of the matches, and of the conversations around them, fill the budget."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.context import layout, period
from memory.context.layout import Passage, Writer
from memory.context.turn import Turn
from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index
from memory.kinds import ItemKind
from memory.search import filters
from memory.search.conversations import MAX_ROWS, list_conversations
from memory.search.scope import Rows, Scope
from memory.spaces import sessions

NOTES = "Notes:"
GAP_TOKENS = 7
DAY_TOKENS = 12
READ_AT_ONCE = 32  # Candidates.
MISSES = 12  # Messages that didn't fit, after which the budget counts as spent.
# A match is worth 1 / (rank + 1) ** FALL. A message near it gets these shares of that.
FALL = 0.8
AFTER, AFTER_DECAY = 0.5, 0.75
BEFORE, BEFORE_DECAY = 0.25, 0.5
OPENING = 0.2
ENDING = (0.4, 0.3, 0.2)
WHOLE = 5  # The best few matches bring their conversation's opening and ending.


@dataclass(eq=False)
class _Conversation:
    index: Index
    rows: list[int]
    chosen: dict[int, Item] = field(default_factory=dict)  # By position.
    days: set[str] = field(default_factory=set)
    title: str = ""

    def count_new_gaps(self, position: int) -> int:
        """Return how many more runs of messages are left out, once this one is chosen."""
        before = position > 0 and position - 1 not in self.chosen
        after = position + 1 < len(self.rows) and position + 1 not in self.chosen
        return before + after - bool(self.chosen)


class _Candidate(NamedTuple):
    holder: _Conversation | Item
    position: int


class _Spread(NamedTuple):
    positions: Rows
    shares: NDArray[np.float64]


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
        for item, conversation, position in _read(_rank_candidates(indexes, turn, matches)):
            if item in taken:
                continue
            if conversation is None:
                cost = writer.measure(item, notes)
            elif item.id in skip or not item.audience <= readable:
                continue
            else:
                cost = writer.measure(item, plain)
                cost += _measure_frame(catalog, writer, conversation, position, item)
            if cost > room:
                if (misses := misses + 1) >= MISSES:
                    break
                continue
            room -= cost
            taken[item] = None
            if conversation is None:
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
) -> Iterator[_Candidate]:
    """Yield the other items, and the places of messages in their conversations, the best first."""
    by_person = bool(turn.period and period.is_by_person(turn.period))
    located = _locate(indexes, turn, matches)
    holders: dict[_Conversation | Item, int] = {}
    numbers, positions, shares = [], [], []
    for rank, item in enumerate(matches):
        if item not in located:
            holder: _Conversation | Item = item
            spread = _spread(0, 1, False)
        else:
            holder, at = located[item]
            spread = _spread_back(at) if by_person else _spread(at, len(holder.rows), rank < WHOLE)
        numbers.append(holders.setdefault(holder, len(holders)))
        positions.append(spread.positions)
        shares.append(spread.shares)
    if not holders:
        return
    counts = list(map(len, positions))
    worth = np.repeat([(rank + 1) ** -FALL for rank in range(len(matches))], counts)
    places = np.repeat(numbers, counts) * MAX_ROWS + np.concatenate(positions)
    places, firsts, which = np.unique(places, return_index=True, return_inverse=True)
    order = np.lexsort((firsts, -np.bincount(which, worth * np.concatenate(shares))))
    numbered = list(holders)
    for place in places[order].tolist():
        yield _Candidate(numbered[place // MAX_ROWS], place % MAX_ROWS)


def _locate(
    indexes: Sequence[Index], turn: Turn, matches: Sequence[Item]
) -> dict[Item, tuple[_Conversation, int]]:
    """Return the conversation of each message that has one, and its position there."""
    located = {}
    for index in indexes:
        scope = Scope(index, turn.readable)
        # So that a conversation brings nothing from outside them.
        for bounds in filter(None, [turn.period and period.drop_person(turn.period), turn.within]):
            scope.allowed = filters.apply(scope.table, bounds, scope.allowed)
        own = [i for i in matches if i.kind == ItemKind.MESSAGE and i.space.tenant == index.tenant]
        row_of = _map_rows(scope, own)
        own = [item for item in own if item.id in row_of]
        rows = [row_of[item.id] for item in own]
        by_opening: dict[int, _Conversation] = {}
        for item, row, found in zip(own, rows, list_conversations(scope, rows), strict=True):
            if not found:
                continue
            if found[0] not in by_opening:
                by_opening[found[0]] = _Conversation(index, found)
            conversation = by_opening[found[0]]
            with suppress(ValueError):  # It is in a part that was cut for a better match.
                located[item] = conversation, conversation.rows.index(row)
    return located


def _read(candidates: Iterator[_Candidate]) -> Iterator[tuple[Item, _Conversation | None, int]]:
    """Yield each one's item, with its conversation and position. Any that has gone is left out."""
    while batch := list(islice(candidates, READ_AT_ONCE)):
        wanted = defaultdict(list)
        for holder, position in batch:
            if isinstance(holder, _Conversation):
                wanted[holder.index].append(holder.rows[position])
        found = {index: iter(index.read_rows(rows)) for index, rows in wanted.items()}
        for holder, position in batch:
            if isinstance(holder, Item):
                yield holder, None, position
            elif item := next(found[holder.index]):
                yield item, holder, position


def _map_rows(scope: Scope, items: Sequence[Item]) -> dict[str, int]:
    """Return the first row of each item that the index has, by its id."""
    ids = {hash_text(item.id): item.id for item in items}
    rows = scope.rows.find_keys(ids)[::-1]
    return dict(
        zip(map(ids.__getitem__, scope.rows["key"][rows].tolist()), rows.tolist(), strict=True)
    )


@lru_cache(maxsize=1024)
def _spread(at: int, length: int, whole: bool) -> _Spread:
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
    return _Spread(np.array(list(shares)), np.array(list(shares.values())))


def _spread_back(at: int) -> _Spread:
    """Return the shares when one person's words are asked for: those, and what they answer."""
    return _Spread(np.array([at - 1, at]), np.array([BEFORE, 1])) if at else _spread(0, 1, False)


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
