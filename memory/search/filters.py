"""Narrowing a search by kind, author, space and time."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.index.table import Table
from memory.index.terms import fold, split_words
from memory.search.query import Query


def apply(table: Table, query: Query, allowed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return those of the allowed rows that the query's filters let through."""

    def make_timestamp(at: datetime) -> float:
        return (at if at.tzinfo else at.replace(tzinfo=query.timezone)).timestamp()

    rows, wanted = table.rows, allowed
    if query.kinds:
        wanted = wanted & np.array([kind in query.kinds for kind in KINDS]).take(rows["kind"])
    if query.author.strip():
        named = [_is_called(author, query.author.strip()) for author in table.authors.names]
        wanted = wanted & np.array(named).take(rows["author"])
    if query.spaces:
        paths = {space.path for space in query.spaces}
        inside = [name.partition(" ")[0] in paths for name in table.audiences.names]
        wanted = wanted & np.array(inside).take(rows["audience"])
    if query.since:
        wanted = wanted & (rows["at"] >= make_timestamp(query.since)) & (rows["at"] != 0)
    if query.until:
        wanted = wanted & (rows["at"] < make_timestamp(query.until)) & (rows["at"] != 0)
    return wanted


def _is_called(author: str, wanted: str) -> bool:
    speaker, _, name = author.partition("\n")
    asked = set(split_words(wanted))
    return (
        wanted == speaker or fold(wanted) == fold(name) or set() < asked <= set(split_words(name))
    )
