"""Files that list items outside any session: facts, insights, tasks and lessons."""

from collections.abc import Callable

import numpy as np

from memory.formats import contents, layout
from memory.formats.items import Item
from memory.formats.layout import Location, Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.storage.lru import ByteCache

# Facts are wanted for every prompt. An entry is used only for the very text it came from.
_parsed: ByteCache[tuple[str, list[Item]]] = ByteCache(16 * 2**20, lambda kept: 5 * len(kept[0]))


def append(
    catalog: Catalog, key: str, item: Item, is_same: Callable[[Item], bool] = lambda _: False
) -> Item:
    """Add the item to a file, unless one there is the `is_same`. Return whichever is stored."""
    where = layout.require_location(key)

    def find_existing(text: str) -> Item | None:
        return next(
            (old for old in _parse_items(where, text) if old.id == item.id or is_same(old)), None
        )

    def add(text: str) -> str:
        if find_existing(text):
            return text
        return extend(where, text, item)

    return find_existing(catalog.files.update(key, add).text) or item


def list_shown(catalog: Catalog, space: Space, kind: ItemKind) -> list[Item]:
    """Return what `list_by_kind` does, less the items that wait to be removed."""
    return catalog.drop_hidden(list_by_kind(catalog, space, kind))


def extend(where: Location, text: str, item: Item) -> str:
    """Return the file's text with the item at its end. A new file gets a heading."""
    title = layout.parse_category(where.key).replace("_", " ").capitalize()
    return (contents.terminate(where, text) or f"# {title}\n\n") + contents.write(item)


def list_by_kind(catalog: Catalog, space: Space, kind: ItemKind) -> list[Item]:
    """Return the space's items of one kind, in the order of their files and lines."""
    with catalog.open_index(space) as index:
        table = index.table
        numbers = table.rows["file"][table.rows.find("kind", contents.KINDS.index(kind))]
        keys = [table.files[number] for number in np.unique(numbers)]
    keys.sort(key=lambda key: key.removesuffix(".md"))  # A category's first file has no number.
    places = (layout.locate(key) for key in keys if key.startswith(space / ""))
    return [
        item
        for where in places
        if where
        for item in _parse_items(where, catalog.files.read(where.key).text)
        if not item.drew_on
    ]


def _parse_items(where: Location, text: str) -> list[Item]:
    kept = _parsed.get(where.key, lambda kept: kept[0] == text)
    if kept is None:
        kept = (text, [span.item for span in contents.read(where, text)])
        _parsed.put(where.key, kept)
    return kept[1]
