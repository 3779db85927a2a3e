"""The conversation that a message is in: a thread, a chat, or its part of a busy channel."""

from collections.abc import Collection, Sequence

import numpy as np

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.search.scope import Rows, Scope

SHORT = 30  # Messages. A session of no more is one conversation,
SHORT_WITH_TITLE = 100  # and so is a forum post,
SHORT_SECONDS = 30 * 86400  # unless it is long and slow enough to be a quiet channel.
MAX_ROWS = 200
ENDS = 20  # Of a longer conversation, the messages kept from its opening and from its ending.


class _Groups:
    """The readable rows that share a column's value with any of some rows, by that value."""

    def __init__(self, scope: Scope, column: str, rows: Rows) -> None:
        self._values = values = scope.rows[column]
        wanted = np.zeros(int(values.max(initial=0)) + 1, np.bool_)
        wanted[values[rows]] = True
        members = (wanted.take(values) & scope.allowed).nonzero()[0]
        self._members: Rows = members[values[members].argsort(kind="stable")]
        self._sorted = values[self._members]

    def find(self, row: int) -> Rows:
        value = self._values[row]
        start, end = self._sorted.searchsorted(value), self._sorted.searchsorted(value, "right")
        return self._members[start:end]


def find_rows(scope: Scope, row: int) -> Rows:
    """Return the readable rows of a message's conversation, in order.

    One of over `MAX_ROWS` keeps its opening, its ending and what is around the row. Any other kind
    of item is alone, and a row that the scope may not read has none.
    """
    return np.array(list_conversations(scope, [row])[0], np.intp)


def list_conversations(scope: Scope, rows: Sequence[int]) -> list[list[int]]:
    """Do as `find_rows` does for each row, in one pass over the index."""
    asked = np.array(rows, np.intp)
    sessions, roots = _Groups(scope, "session", asked), _Groups(scope, "root", asked)
    whole: dict[tuple[int, int], list[int]] = {}  # By session and root.
    found = []
    described = (scope.allowed, scope.rows["session"], scope.rows["root"])
    for row, allowed, session, root in zip(
        rows, *(column[asked].tolist() for column in described), strict=True
    ):
        if not (allowed and session):
            found.append([row] if allowed else [])
            continue
        if (session, root) not in whole:
            members, beside = roots.find(row), sessions.find(row)
            if _is_one_conversation(scope, session, beside):
                members = np.array(sorted({*members.tolist(), *beside.tolist()}))
            whole[session, root] = _sort(scope, members).tolist()
        found.append(_cut(whole[session, root], row))
    return found


def read(catalog: Catalog, readable: Collection[Space], item: Item) -> list[Item]:
    """Return the item's conversation as `find_rows` does, or nothing if the item is gone."""
    if not item.audience <= set(readable):
        return []
    with catalog.open_index(item.space) as index:
        for _ in range(3):  # Reading a file can reveal a hand edit.
            scope = Scope(index, readable)
            own = np.intersect1d(
                scope.rows.find("key", hash_text(item.id)), scope.table.find_in_space(item.space)
            )
            items = index.read_items(find_rows(scope, own[0])) if len(own) else []
            if scope.is_current():
                break
    return [each for each in items if each.audience <= set(readable)]


def _cut(rows: list[int], row: int) -> list[int]:
    if len(rows) <= MAX_ROWS:
        return rows
    middle = MAX_ROWS - 2 * ENDS
    start = min(max(rows.index(row) - middle // 2, ENDS), len(rows) - ENDS - middle)
    return rows[:ENDS] + rows[start : start + middle] + rows[-ENDS:]


def _is_one_conversation(scope: Scope, session: int, rows: Rows) -> bool:
    if len(rows) <= SHORT:
        return True
    if len(rows) > SHORT_WITH_TITLE or not scope.table.titles.has_session(session):
        return False
    return bool(np.ptp(scope.rows["at"][rows]) < SHORT_SECONDS)


def _sort(scope: Scope, rows: Rows) -> Rows:
    """Order rows as their files do, and sessions by when they join the conversation."""
    columns = scope.rows
    if len(set(columns["file"][rows].tolist())) == 1:
        return rows[columns["start"][rows].argsort(kind="stable")]
    files, which = np.unique(columns["file"][rows], return_inverse=True)
    file_rank = np.argsort(np.argsort([scope.table.files[number] for number in files]))[which]
    sessions, which = np.unique(columns["session"][rows], return_inverse=True)
    began = np.full(len(sessions), np.iinfo(np.int64).max)
    np.minimum.at(began, which, columns["at"][rows])
    return rows[np.lexsort((columns["start"][rows], file_rank, began[which]))]
