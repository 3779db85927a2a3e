"""The messages around a recalled one, without which "yes, the 14th" would mean nothing."""

from collections.abc import Collection, Sequence

from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind
from memory.search.scope import Scope

EXPLAINED = 4  # The best few matches.
SHORT_CHARS = 80  # A shorter message gets two neighbours on each side, and a longer one gets one.


def find_passages(
    catalog: Catalog, readable: Collection[Space], items: Sequence[Item]
) -> dict[Item, list[Item]]:
    """Return the passage around each of the first few messages, in order."""
    messages = [item for item in items if item.kind == ItemKind.MESSAGE][:EXPLAINED]
    passages = {}
    with catalog.open_indexes(item.space for item in messages) as indexes:
        for index in indexes:
            for item in (item for item in messages if item.space.tenant == index.tenant):
                scope = Scope(index, readable)  # Afresh, as reading an item can find an edit.
                own = scope.rows.find("key", hash_text(item.id))[:1]
                rows = scope.find_window(own, 2 if len(item.text) < SHORT_CHARS else 1).ravel()
                passage = index.read_items(rows[rows >= 0])
                if item in passage:
                    passages[item] = [each for each in passage if each.audience <= set(readable)]
    return {item: passages[item] for item in messages if item in passages}
