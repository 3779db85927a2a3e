"""The replies to a match, and what a candidate replies to, in talk among a group."""

import numpy as np

from memory.search.scope import Flags, Rows, Scope

ANCESTORS = 5  # Steps up a chain of replies that count as context, besides its first message.
REPLIES = 5  # That each match brings.


def find_ancestors(scope: Scope, rows: Rows) -> Rows:
    """Return, as steps by rows, what each replies to and so on up, and last its root. None is -1.

    Whoever may read a row may read all of these.
    """
    parent, root = scope.rows["parent"], scope.rows["root"][rows]
    found = np.empty((ANCESTORS + 1, len(rows)), np.intp)
    grouped = scope.view.in_group[rows]
    step = np.where(grouped, rows, -1)
    for line in found[:-1]:
        step = line[:] = parent.take(step) | (step >> 63)  # -1 stays -1.
    found[-1] = np.where(grouped & (root != rows), root, -1)
    return found


def find_members(scope: Scope, rows: Rows) -> Rows:
    """Return the readable rows, ascending, of the group conversations that these rows are in."""
    columns = scope.rows
    roots = _flag(scope, columns["root"][rows])
    members = np.flatnonzero(roots.take(columns["root"]))
    return members.compress(scope.allowed[members] & scope.view.in_group[members])


def find_replies(scope: Scope, matches: Rows, members: Rows, wanted: Flags) -> Rows:
    """Return for each match the first few wanted members that follow from it, by other people."""
    columns = scope.rows
    members = members[wanted[members]]
    ancestors = find_ancestors(scope, members)
    ancestors[-1, (ancestors[:-1] == ancestors[-1]).any(axis=0)] = -1  # Each counts once.
    step, place = np.divmod(np.flatnonzero(_flag(scope, matches).take(ancestors)), len(members))
    match, reply = ancestors[step, place], members[place]
    other = columns["author"][match] != columns["author"][reply]
    match, reply, step = match[other], reply[other], step[other]
    order = np.lexsort((columns["digest"][reply], columns["at"][reply], step, match))
    match, reply = match[order], reply[order]
    first: Rows = reply[np.arange(len(match)) - match.searchsorted(match) < REPLIES]
    return first


def find_response(scope: Scope, rows: Rows, members: Rows) -> Rows:
    """Return someone else's first reply to each row, or -1."""
    columns = scope.rows
    members = members.compress(_flag(scope, rows).take(columns["parent"].take(members)))
    parent = columns["parent"][members]
    other = columns["author"][parent] != columns["author"][members]
    replies, parent = members[other], parent[other]
    if not len(replies):
        return np.full(len(rows), -1)
    order = np.lexsort((columns["digest"][replies], columns["at"][replies], parent))
    places = order.take(parent[order].searchsorted(rows), mode="clip")
    return np.where(parent[places] == rows, replies[places], -1)


def _flag(scope: Scope, rows: Rows) -> Flags:
    """Flag these among all rows, and one more, unflagged, for row -1."""
    flags = np.zeros(scope.rows.count + 1, np.bool_)
    flags[rows] = True
    return flags
