"""The part of an index that one search may read. Every statistic is taken through it."""

from collections.abc import Collection
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from memory.formats.items import ROLES
from memory.formats.layout import Space
from memory.index.table import Table
from memory.index.tenant import Index
from memory.kinds import Role

Rows = NDArray[np.intp]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]

ASSISTANT = ROLES.index(Role.ASSISTANT)
TITLE_COUNT = 2  # A word of a title counts as this many of a message.
SAMPLE = 192  # Rows from which the usual length and the usual topic are estimated.


class _View:
    """What doesn't depend on the question, and so serves until the table changes."""

    def __init__(self, table: Table, readable: Flags) -> None:
        self.key = (table.changes, readable.tobytes())
        self._rows, audience = table.rows, table.rows["audience"]
        live = audience != 0 if readable[1:].all() else readable.take(audience)
        self.allowed: Flags = live & (table.rows["digest"] != 0)
        self.count = int(np.count_nonzero(self.allowed))
        self._sessions = len(table.sessions)
        self._spoken: dict[int, int] = {}

    @cached_property
    def sample(self) -> Rows:
        """Chosen by their text's hash, so the same whatever else is indexed, and in any order."""
        digests, share = self._rows["digest"], 1.25 * SAMPLE / self.count
        while True:
            chosen = np.flatnonzero(digests <= np.uint64(min(int(share * 2**64), 2**64 - 1)))
            chosen = chosen[self.allowed[chosen]]
            if len(chosen) >= min(SAMPLE, self.count):
                return chosen[np.argsort(digests[chosen], kind="stable")[:SAMPLE]]
            share *= 2

    @cached_property
    def lengths(self) -> tuple[int, int, int, int]:
        """In the sample: people's rows and their terms, then the same for the assistant."""
        lengths = self._rows["length"][self.sample]
        bot = self._rows["role"][self.sample] == ASSISTANT
        people, bots = lengths[~bot].tolist(), lengths[bot].tolist()
        return len(people), sum(people), len(bots), sum(bots)

    @cached_property
    def in_group(self) -> Flags:
        """Whether most of each row's session is talk in a group. All of it is ranked alike."""
        session = self._rows["session"]
        grouped: Flags = self._rows["in_group"] & self.allowed
        if not grouped.any():
            return grouped
        flags: Flags = session != 0
        if not (flags & self.allowed & ~grouped).any():  # As in every team.
            return flags
        flags = np.bincount(session, 2 * grouped - self.allowed) >= 0
        flags[0] = False
        return flags.take(session)

    @cached_property
    def has_groups(self) -> bool:
        return bool(self.in_group.any())

    @cached_property
    def openings(self) -> Rows:
        """The first readable row of each session, or -1."""
        found = np.full(self._sessions, -1)
        rows = np.flatnonzero(self._rows["before"] < 0)
        rows = rows[self._rows["audience"][rows] > 0]
        while len(rows):
            readable = self.allowed[rows]
            found[self._rows["session"][rows[readable]]] = rows[readable]
            rows = self._rows["after"][rows[~readable]]
            rows = rows[rows >= 0]
        return found

    def count_by_author(self, number: int) -> int:
        if number not in self._spoken:
            own = self.allowed & (self._rows["author"] == number)
            self._spoken[number] = int(np.count_nonzero(own))
        return self._spoken[number]


_views: WeakKeyDictionary[Table, _View] = WeakKeyDictionary()  # The last one of each.


class Scope:
    """Hold the index's lock while using it, and after a gap check that it is current."""

    def __init__(self, index: Index, spaces: Collection[Space]) -> None:
        self.index, self.table, self.rows = index, index.table, index.table.rows
        self.table.link_replies()
        readable = self.table.flag_readable(spaces)
        view = _views.get(self.table)
        if view is None or view.key != (self.table.changes, readable.tobytes()):
            view = _views[self.table] = _View(self.table, readable)
        self.view, self.allowed, self.count = view, view.allowed, view.count
        self._whole = self.count == self.rows.count
        self._changes = self.table.changes
        self._found: dict[bytes, tuple[Rows, Floats]] = {}

    def is_current(self) -> bool:
        return self.index.table is self.table and self.table.changes == self._changes

    def find(self, term: bytes) -> tuple[Rows, Floats]:
        """Return the rows with the term, ascending, and its count in each.

        A session's title counts as part of its first message.
        """
        if term not in self._found:
            self._found[term] = self._find(term)
        return self._found[term]

    def _find(self, term: bytes) -> tuple[Rows, Floats]:
        rows, counts = self.table.postings.find(term)
        if not self._whole:
            kept = self.allowed[rows]
            rows, counts = rows[kept], counts[kept]
        if len(titled := self.table.titles.find(term)):
            openings = self.view.openings[titled]
            openings = openings[openings >= 0]
            rows, places = np.unique(np.concatenate([rows, openings]), return_inverse=True)
            weights = np.concatenate([counts, np.full(len(openings), TITLE_COUNT)])
            counts = np.bincount(places, weights).astype(np.float32)
        return rows, counts

    def find_adjacent(self, rows: Rows, link: str) -> Rows:
        """Return the next readable row "before" or "after" each in its session, or -1."""
        links = self.rows[link]
        found: Rows = links.take(rows) | (rows >> 63)  # -1 stays -1.
        while not self._whole and (hidden := (found >= 0) & ~self.allowed[found]).any():
            found[hidden] = links[found[hidden]]
        return found

    def find_window(self, rows: Rows, reach: int) -> Rows:
        """Return, as offsets by rows, the `reach` rows before and after each row."""
        window = np.empty((2 * reach + 1, len(rows)), np.intp)
        window[reach] = rows
        for way, link in ((-1, "before"), (1, "after")):
            found = rows
            for step in range(1, reach + 1):
                window[reach + way * step] = found = self.find_adjacent(found, link)
        return window
