"""Changing or removing items in their files, and nothing else: see `upkeep.forgetting`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from memory.formats import contents, layout
from memory.formats.items import Citation, Item
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import lookup, sessions

Change = Callable[[Item], Item | None]


def remove(catalog: Catalog, citations: Iterable[Citation]) -> list[Item]:
    return revise(catalog, citations, lambda _: None)


def remove_import_mark(item: Item) -> Item:
    """Return the item without the mark by which its import's undo would take it."""
    return replace(item, details={k: v for k, v in item.details.items() if k != "imported"})


def revise(catalog: Catalog, citations: Iterable[Citation], change: Change) -> list[Item]:
    """Apply `change` to the items. Return those that were found, as they were."""
    by_file: dict[str, set[str]] = defaultdict(set)
    for citation, key in lookup.locate_files(catalog, citations):
        by_file[key].add(citation.id)
    found: list[Item] = []
    for key, ids in by_file.items():
        found += _revise_file(catalog, key, ids, change)
        # File by file, or the next search would wait for all of them to be indexed again.
        with catalog.open_index(layout.require_location(key).space):
            pass
    return found


def _revise_file(catalog: Catalog, key: str, ids: set[str], change: Change) -> list[Item]:
    where = layout.require_location(key)
    found: dict[str, Item] = {}

    def apply(item: Item) -> Item | None:
        if item.id not in ids:
            return item
        found[item.id] = item
        return change(item)

    catalog.files.update(key, lambda text: contents.revise(where, text, apply))
    if where.kind == ItemKind.SUMMARY:  # So that what remains is summarised again.
        sessions.unarchive(catalog, where.space, where.session)
    return list(found.values())
