"""The words of what the assistant has yet to do: reminders, runs, offers and undelivered posts.

Each errand is a file of items, so forgetting and erasing reach it. No search finds them.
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
    """What the items drew on is not checked."""
    return _items(key, catalog.files.read(key).text)


def write(
    catalog: Catalog, key: str, change: Callable[[list[Item]], list[Item]], used: Sequence[Item]
) -> list[Item]:
    """Returns the items as stored, or none if something `used` has since gone or changed."""
    space = layout.located(key).space

    def changed(text: str) -> str:
        items = [replace(item, text=redact(item.text)) for item in change(_items(key, text))]
        others = {s for item in items for s in [*item.drew_on, *(c.space for c in item.sources)]}
        citations.note(catalog, space, others - {space})
        return "".join(map(contents.write, items))

    stored = _items(key, catalog.files.update(key, changed).text)
    # Forgetting removes a source and then looks for what cites it. We write and then look.
    current = lookup.stored(catalog, [item.citation for item in used])
    if {(i.citation, i.text) for i in used} <= {(i.citation, i.text) for i in current}:
        return stored
    catalog.files.delete(key)
    return []


def _items(key: str, text: str) -> list[Item]:
    return [span.item for span in contents.read(layout.located(key), text)]
