"""Finding what people said in a space, and reading it a few messages at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.formats.items import ROLES, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index
from memory.kinds import ItemKind, Role
from memory.spaces import lookup

AT_ONCE = 500


def find_spoken_rows(index: Index, space: Space) -> NDArray[np.intp]:
    """Return the rows of what people have said in the space."""
    columns, rows = index.table.rows, index.table.find_in_space(space)
    rows = rows[columns["kind"][rows] == KINDS.index(ItemKind.MESSAGE)]
    spoken: NDArray[np.intp] = rows[columns["role"][rows] == ROLES.index(Role.USER)]
    return spoken


def sort_by_time(index: Index, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return rows[np.argsort(index.table.rows["at"][rows], kind="stable")]


def list_keys(index: Index, rows: NDArray[np.intp]) -> list[int]:
    """Return the rows' keys, which unlike their numbers outlast a save of the index."""
    keys: list[int] = index.table.rows["key"][rows].tolist()
    return keys


def iterate(catalog: Catalog, space: Space, keys: Sequence[int]) -> Iterator[Item]:
    """Yield the messages with these keys, in that order."""
    for start in range(0, len(keys), AT_ONCE):
        part = keys[start : start + AT_ONCE]
        found = lookup.read_by_keys(catalog, space, part)
        by_key = {hash_text(m.id): m for m in catalog.drop_hidden(found) if m.space == space}
        yield from (by_key[key] for key in part if key in by_key)
