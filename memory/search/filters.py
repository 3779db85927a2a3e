"""Narrowing a search by kind, author, space and time."""

from collections.abc import Iterable
from datetime import datetime
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.formats.items import Item
from memory.index import traits
from memory.index.table import Table
from memory.index.terms import fold, split_words
from memory.kinds import ItemKind
from memory.search.query import Query

_replaced: WeakKeyDictionary[Table, tuple[int, NDArray[np.intp]]] = WeakKeyDictionary()


def apply(table: Table, query: Query, allowed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return those of the allowed rows that the query's filters let through."""
    rows, wanted = table.rows, apply(table, query.within, allowed) if query.within else allowed
    if not query.replaced and len(replaced := _find_replaced(table)):
        wanted = wanted.copy()
        wanted[replaced] = False
    if query.kinds:
        wanted = wanted & np.array([kind in query.kinds for kind in KINDS]).take(rows["kind"])
    if query.author.strip():
        named = [_is_called(author, query.author.strip()) for author in table.authors.names]
        wanted = wanted & np.array(named).take(rows["author"])
    if query.own:
        own = [author.partition("\n")[0] in query.asker for author in table.authors.names]
        wanted = wanted & np.array(own).take(rows["author"])
    if query.spaces:
        paths = {space.path for space in query.spaces}
        inside = [name.partition(" ")[0] in paths for name in table.audiences.names]
        wanted = wanted & np.array(inside).take(rows["audience"])
    if query.since:
        wanted = wanted & (rows["at"] >= _make_timestamp(query, query.since)) & (rows["at"] != 0)
    if query.until:
        wanted = wanted & (rows["at"] < _make_timestamp(query, query.until)) & (rows["at"] != 0)
    return wanted


def narrow(items: Iterable[Item], query: Query | None) -> list[Item]:
    """Do as `apply` does, for items that no search found. With no query, all are let through."""
    if query is None:
        return list(items)
    author = query.author.strip()
    return [
        item
        for item in narrow(items, query.within)
        if not query.kinds or item.kind in query.kinds
        if not author or _is_called(f"{item.speaker}\n{item.author}", author)
        if not query.own or item.speaker in query.asker
        if not query.spaces or item.space in query.spaces
        if not query.since
        or (item.at and item.at.timestamp() >= _make_timestamp(query, query.since))
        if not query.until
        or (item.at and item.at.timestamp() < _make_timestamp(query, query.until))
    ]


def _make_timestamp(query: Query, at: datetime) -> float:
    return (at if at.tzinfo else at.replace(tzinfo=query.timezone)).timestamp()


def _find_replaced(table: Table) -> NDArray[np.intp]:
    """Return the rows of documents' earlier versions."""
    changes, rows = _replaced.get(table, (-1, np.empty(0, np.intp)))
    if changes != table.changes:
        rows = np.flatnonzero(table.rows["kind"] == KINDS.index(ItemKind.DOCUMENT))
        rows = rows[traits.has(table.rows["traits"][rows], traits.OUTDATED)]
        _replaced[table] = (table.changes, rows)
    return rows


def _is_called(author: str, wanted: str) -> bool:
    speaker, _, name = author.partition("\n")
    asked = set(split_words(wanted))
    return (
        wanted == speaker or fold(wanted) == fold(name) or set() < asked <= set(split_words(name))
    )
