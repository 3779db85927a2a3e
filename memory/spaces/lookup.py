"""Finding items by something other than their words."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from memory.formats import contents, layout
from memory.formats.contents import KINDS
from memory.formats.items import Citation, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.table import Table
from memory.kinds import ItemKind

MAX_READ_LOCKED = 200  # Rows.


@dataclass(frozen=True)
class Stats:
    kinds: dict[str, int]
    sessions: int
    pending: int  # Items that still wait for their embedding.


def find_by_id(catalog: Catalog, readable: Collection[Space], id: str) -> Item | None:
    return next(iter(_list_by_id(catalog, readable, id)), None)


def find_by_source(catalog: Catalog, space: Space, source_id: str) -> Item | None:
    """Return the message with this id from its platform, in whichever session."""
    with catalog.open_index(space) as index:
        found = index.read_items(index.table.rows.find("origin", hash_text(source_id)))
    return next(
        (item for item in found if (item.space, item.kind) == (space, ItemKind.MESSAGE)), None
    )


def read_cited(
    catalog: Catalog, readable: Collection[Space], sources: Iterable[Citation]
) -> list[Item]:
    """Return those of the sources that still exist and may be read."""
    wanted = [source for source in sources if source.space in readable]
    found = {item.citation: item for item in catalog.drop_hidden(read_stored(catalog, wanted))}
    return [found[c] for c in wanted if c in found and found[c].audience <= set(readable)]


def read_stored(catalog: Catalog, citations: Iterable[Citation]) -> list[Item]:
    """Return the items as they are now. What a reply drew on is not checked: show none of it."""
    found: list[Item] = []
    for space, ids in _group_by_space(citations):
        found += read_selected(catalog, space, partial(_find_rows, space=space, keys=ids))
    return found


def read_selected(
    catalog: Catalog, space: Space, select: Callable[[Table], NDArray[np.intp]]
) -> list[Item]:
    """Return the items of the rows that `select` picks from the space's index, in its order.

    Many are read with the index unlocked, so that no search waits. No audience is checked.
    """
    with catalog.open_index(space) as index:
        table = index.table
        rows = select(table)
        if len(rows) <= MAX_READ_LOCKED:
            return index.read_items(rows)
        keys = [table.files[number] for number in table.rows["file"][rows].tolist()]
        hashes = table.rows["key"][rows].tolist()
    found: dict[tuple[str, int], Item | None] = dict.fromkeys(zip(keys, hashes, strict=True))
    for key in dict.fromkeys(keys):
        for span in contents.read(layout.require_location(key), catalog.files.read(key).text):
            if (place := (key, hash_text(span.item.id))) in found:
                found[place] = span.item
    return [item for item in found.values() if item]


def has_hidden(catalog: Catalog, space: Space) -> bool:
    """Tell whether any of the space's items waits to be removed."""
    if not (keys := list(map(hash_text, catalog.hidden))):
        return False
    with catalog.open_index(space) as index:
        return len(_find_rows(index.table, space, keys)) > 0


def find_holders(
    catalog: Catalog,
    space: Space,
    terms: Iterable[bytes],
    flag: Callable[[Table], NDArray[np.bool_]],
) -> Iterator[tuple[bytes, NDArray[np.uint64]]]:
    """Yield each term that some flagged row has, with the keys of those rows.

    The index is locked for one term at a time, so that no search waits.
    """
    with catalog.open_index(space) as index:
        table = index.table  # Its rows keep their numbers, even if the index moves on to another.
        flags, keys = flag(table), table.rows["key"]
    if not flags.any():
        return
    for term in terms:
        with index.lock:
            rows = table.postings.find(term)[0]
        rows = rows[: rows.searchsorted(len(flags))]
        if len(rows := rows[flags[rows]]):
            yield term, keys[rows]


def read_by_keys(catalog: Catalog, space: Space, keys: Collection[int]) -> list[Item]:
    """Return the items in the space's index that have these keys. No audience is checked."""
    return read_selected(catalog, space, lambda table: table.rows.find_keys(keys))


def locate_files(catalog: Catalog, citations: Iterable[Citation]) -> list[tuple[Citation, str]]:
    """Return where each of the items that exist is kept, from the index alone."""
    found = []
    for space, ids in _group_by_space(citations):
        with catalog.open_index(space) as index:
            table = index.table
            rows = _find_rows(table, space, ids)
            hashes, files = table.rows["key"][rows].tolist(), table.rows["file"][rows].tolist()
        for key, file in zip(hashes, files, strict=True):
            found.append((Citation(space, ids[key]), table.files[file]))
    return found


def list_by_kind(catalog: Catalog, spaces: Collection[Space], kind: ItemKind) -> list[Item]:
    found: list[Item] = []
    with catalog.open_indexes(spaces) as indexes:
        for index in indexes:
            rows = index.table.rows.find("kind", KINDS.index(kind))
            audience = index.table.rows["audience"][rows]
            found += index.read_items(rows[index.table.flag_readable(spaces)[audience]])
    return [item for item in found if item.audience <= set(spaces)]


def find_document_rows(table: Table, space: Space) -> NDArray[np.intp]:
    """Return the row that stands for each document: its overview, or else its first part."""
    rows = table.find_in_space(space)
    rows = rows[table.rows["kind"][rows] == KINDS.index(ItemKind.DOCUMENT)]
    files, firsts = np.unique(table.rows["file"][rows], return_index=True)
    keys = sorted(zip((table.files[n] for n in files), rows[firsts], strict=True), reverse=True)
    return np.array(sorted({key.rpartition("/")[0]: row for key, row in keys}.values()), np.intp)


def compute_stats(catalog: Catalog, spaces: Collection[Space]) -> Stats:
    counts = np.zeros(len(KINDS), np.int64)
    sessions = pending = 0
    with catalog.open_indexes(spaces) as indexes:
        for index in indexes:
            rows = index.table.rows
            allowed = index.table.flag_readable(spaces)[rows["audience"]]
            counts += np.bincount(rows["kind"][allowed], minlength=len(KINDS))
            sessions += int(np.count_nonzero(np.unique(rows["session"][allowed])))
            if catalog.embedder:
                index.vectors.refresh()
                pending += int(np.count_nonzero(allowed[index.vectors.find_pending()]))
    return Stats(dict(zip(KINDS, counts.tolist(), strict=True)), sessions, pending)


def _list_by_id(catalog: Catalog, readable: Collection[Space], id: str) -> list[Item]:
    with catalog.open_indexes(readable) as indexes:
        found = [
            item
            for index in indexes
            for item in index.read_items(index.table.rows.find("key", hash_text(id)))
        ]
    return [item for item in catalog.drop_hidden(found) if item.audience <= set(readable)]


def _group_by_space(citations: Iterable[Citation]) -> Iterator[tuple[Space, dict[int, str]]]:
    ids: dict[Space, dict[int, str]] = defaultdict(dict)
    for space, id in citations:
        ids[space][hash_text(id)] = id
    return iter(ids.items())


def _find_rows(table: Table, space: Space, keys: Collection[int]) -> NDArray[np.intp]:
    rows = table.rows.find_keys(keys)
    folder, files = space / "", table.rows["file"][rows].tolist()
    return rows.compress([table.files[number].startswith(folder) for number in files])
