"""The words of scheduled items: reminders, runs, confirmations and undelivered posts.

Each of them is a file of items, so forgetting and erasing reach it. No search finds them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from memory.formats import contents, layout
from memory.formats.items import Item
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.spaces import lookup
from memory.spaces.bookkeeping import citations


def read(catalog: Catalog, key: str) -> list[Item]:
    """Return the file's items. What they drew on is not checked."""
    return _parse_items(key, catalog.files.read(key).text)


def write(
    catalog: Catalog, key: str, change: Callable[[list[Item]], list[Item]], used: Sequence[Item]
) -> list[Item]:
    """Change the file's items, and return them as stored.

    If something `used` has since gone or changed, delete the file and return none.
    """
    space = layout.require_location(key).space

    def apply(text: str) -> str:
        items = [replace(item, text=redact(item.text)) for item in change(_parse_items(key, text))]
        others = {s for item in items for s in [*item.drew_on, *(c.space for c in item.sources)]}
        citations.record(catalog, space, others - {space})
        return "".join(map(contents.write, items))

    stored = _parse_items(key, catalog.files.update(key, apply).text)
    # Forgetting removes a source and then looks for what cites it. We write and then look.
    used = [item for item in used if not item.is_live]
    current = lookup.read_stored(catalog, [item.citation for item in used])
    if {(i.citation, i.text) for i in used} <= {(i.citation, i.text) for i in current}:
        return stored
    catalog.files.delete(key)
    return []


def _parse_items(key: str, text: str) -> list[Item]:
    return [span.item for span in contents.read(layout.require_location(key), text)]
