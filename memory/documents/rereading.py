"""Bringing a stored document up to date with a new reading of the same file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory.documents import library
from memory.documents.library import Document
from memory.documents.splitting import Part
from memory.formats.items import Item, make_id
from memory.index.catalog import Catalog
from memory.spaces.bookkeeping import tombstones
from memory.upkeep import forgetting


class Changes(NamedTuple):
    document: Document
    added: int
    removed: int


def update(catalog: Catalog, document: Document, parts: Sequence[Part]) -> Changes:
    """Store the parts that it lacks, and withdraw those that the new reading no longer gives.

    The others stay as they are, with the answers made from them. So does any edited by hand.
    """
    stored = library.read_parts(catalog, document.space, document.id)
    waiting: dict[str, list[Item]] = defaultdict(list)
    for item in reversed(stored):
        waiting[item.source_id or library.make_source_id(item.text)].append(item)
    was_forgotten = tombstones.load_matcher(catalog, document.space)
    taken, items, added = {item.id for item in stored}, [], 0
    for number, part in enumerate(parts, 1):
        item = library.make_item(document, number, part)
        if waiting[item.source_id]:
            item = waiting[item.source_id].pop()
        else:
            added += 1
            if was_forgotten(item):
                item = replace(item, id=make_id(), source_id="")
            elif item.id in taken:
                item = replace(item, id=make_id())
        items.append(item)
    left = [item for each in waiting.values() for item in each]
    outdated = [item for item in left if item.source_id in {"", library.make_source_id(item.text)}]
    gone = {item.id for item in outdated}
    items += [item for item in left if item.id not in gone]
    if outdated:
        with forgetting.withdraw_derived(catalog, document.space, outdated):
            library.write_parts(catalog, document, items)
    elif added:
        library.write_parts(catalog, document, items)
    return Changes(library.save(catalog, replace(document, parts=len(items))), added, len(gone))
