"""The conversation that a message is in: a thread, a chat, or its part of a busy channel."""

from collections.abc import Collection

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


def find_rows(scope: Scope, row: int) -> Rows:
    """Return the readable rows of a message's conversation, in order.

    One of over `MAX_ROWS` keeps its opening, its ending and what is around the row. Any other kind
    of item is alone, and a row that the scope may not read has none.
    """
    columns, session = scope.rows, int(scope.rows["session"][row])
    if not scope.allowed[row]:
        return np.empty(0, np.intp)
    if not session:
        return np.array([row], np.intp)
    beside = _find_readable(scope, "session", session)
    rows = _find_readable(scope, "root", columns["root"][row])
    if _is_one_conversation(scope, session, beside):
        rows = np.union1d(rows, beside)
    rows = _sort(scope, rows)
    if len(rows) <= MAX_ROWS:
        return rows
    middle = MAX_ROWS - 2 * ENDS
    start = np.clip(np.argmax(rows == row) - middle // 2, ENDS, len(rows) - ENDS - middle)
    return np.concatenate([rows[:ENDS], rows[start : start + middle], rows[-ENDS:]])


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


def _find_readable(scope: Scope, column: str, value: int) -> Rows:
    rows = np.flatnonzero(scope.rows[column] == value)
    return rows[scope.allowed[rows]]


def _is_one_conversation(scope: Scope, session: int, rows: Rows) -> bool:
    if len(rows) <= SHORT:
        return True
    brief = len(rows) <= SHORT_WITH_TITLE and np.ptp(scope.rows["at"][rows]) < SHORT_SECONDS
    return bool(brief) and scope.table.titles.has_session(session)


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
