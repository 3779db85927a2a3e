"""Keeping the columns "parent", "root" and "in_group" level with the rows.

Only a row that every reader of its space may read can be replied to, or sway a guess. So the links
are the same for all readers, and tell nothing of a row that one of them may not read.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from memory.index.replies import guessing
from memory.index.rows import Names, Rows

UNKNOWN = -2
BATCH = 8192
FEW = 4  # Rows, as after a turn. They are quicker to follow one by one.


def update(rows: Rows, authors: Names, audiences: Names, *, edited: bool) -> None:
    """Link the rows whose parent is unknown. If `edited`, some rows have gone or moved."""
    parent, live = rows["parent"], rows["audience"] > 0
    waiting = (parent == UNKNOWN) & live
    replies = np.flatnonzero((rows["reply"] != 0) & live & ~waiting)
    # A reply can be stored before its target, as when a channel's past is read.
    late = (
        replies[np.isin(rows["reply"][replies], rows["origin"][waiting])]
        if len(replies)
        else replies
    )
    waiting[replies if edited else late] = True
    todo = np.flatnonzero(waiting)
    common = flag_common(rows, audiences)
    channels = np.array([name.startswith("teams/") for name in audiences.names])
    parent[todo] = _find_targets(rows, channels, common, todo)
    in_group = rows["in_group"]
    in_group[todo] = rows["role"][todo] == guessing.USER
    unstated = todo[parent[todo] < 0]
    for start in range(0, len(unstated), BATCH):
        part = unstated[start : start + BATCH]
        window = find_earlier(rows, common, part)
        parent[part], in_group[part] = guessing.guess_parents(rows, authors, window)
    in_group[todo] |= channels[rows["audience"][todo]]
    _set_roots(rows, np.flatnonzero(live) if edited or len(late) else todo)


def unlink_moved(rows: Rows, audiences: Names, session: NDArray[np.intp]) -> None:
    """Forget the parents that may change when a session's rows take this order."""
    moved = rows["before"][session] != np.concatenate([[-1], session])[:-1]
    position = np.cumsum(flag_common(rows, audiences)[session])
    last_move = np.maximum.accumulate(np.where(moved, position, -2 * guessing.REACH))
    rows["parent"][session[position - last_move <= guessing.REACH + 1]] = UNKNOWN


def flag_common(rows: Rows, audiences: Names) -> NDArray[np.bool_]:
    """Flag the live, searchable rows that drew on no other space."""
    plain = np.array([bool(name) and " " not in name for name in audiences.names])
    common: NDArray[np.bool_] = plain.take(rows["audience"]) & (rows["digest"] != 0)
    return common


def find_earlier(rows: Rows, common: NDArray[np.bool_], own: NDArray[np.intp]) -> guessing.Window:
    window, before = np.full((guessing.REACH + 1, len(own)), -1), rows["before"]
    window[0] = own
    if len(own) <= FEW:
        for column, row in enumerate(own.tolist()):
            earlier = list(islice(_walk_back(before, common, row), guessing.REACH))
            window[1 : len(earlier) + 1, column] = earlier
        return np.ascontiguousarray(window.T)
    for step in range(guessing.REACH):
        found = np.where(window[step] >= 0, before[window[step]], -1)
        while (hidden := (found >= 0) & ~common[found]).any():
            found[hidden] = before[found[hidden]]
        if found.max() < 0:
            break
        window[step + 1] = found
    return np.ascontiguousarray(window.T)


def _walk_back(before: NDArray[np.int32], common: NDArray[np.bool_], row: int) -> Iterator[int]:
    while (row := before.item(row)) >= 0:
        if common[row]:
            yield row


def _find_targets(
    rows: Rows, channels: NDArray[np.bool_], common: NDArray[np.bool_], own: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Return the row that the platform says each replies to, or -1."""
    targets = np.full(len(own), -1)
    stated = np.flatnonzero(rows["reply"][own])
    if not len(stated):
        return targets

    def list_keys(column: str, some: NDArray[np.intp]) -> list[tuple[int, int]]:
        """Return each id with where it is unique: in a channel, or else only in a session."""
        columns = (rows[name][some].tolist() for name in (column, "audience", "session"))
        return [
            (id, -audience if channels[audience] and column != "key" else session)
            for id, audience, session in zip(*columns, strict=True)
        ]

    known: dict[tuple[int, int], int] = {}
    replies = own[stated]
    for column in ("origin", "key"):
        found = np.flatnonzero(np.isin(rows[column], rows["reply"][replies]) & common)
        found = found[rows["session"][found] > 0]
        found = found[np.argsort(rows["key"][found])]  # So that of two copies, the same one wins.
        known.update(zip(list_keys(column, found), found.tolist(), strict=True))
    keys = zip(list_keys("reply", replies), rows["session"][replies].tolist(), strict=True)
    targets[stated] = [known.get(key, known.get((key[0], session), -1)) for key, session in keys]
    targets[targets == own] = -1
    return targets


def _set_roots(rows: Rows, own: NDArray[np.intp]) -> None:
    root, parent = rows["root"], rows["parent"][own]
    root[own] = np.where(parent >= 0, parent, own)
    for _ in range(32):  # Each pass doubles the reach. Replies that form a ring never settle.
        higher = root[root[own]]
        if (higher == root[own]).all():
            return
        root[own] = higher
