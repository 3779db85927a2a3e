"""Reading and editing the items of any file, whatever its format."""

from collections.abc import Callable, Iterator

from memory.formats import bullets, prose, records
from memory.formats.items import Item, Span
from memory.formats.layout import Location
from memory.kinds import ItemKind

# The index stores a kind's position here, so the order is fixed.
_READERS: dict[ItemKind, Callable[[Location, str, int], Iterator[Span]]] = {
    ItemKind.MESSAGE: records.read,
    ItemKind.FACT: bullets.read,
    ItemKind.SUMMARY: records.read,
    ItemKind.WORKFLOW: prose.read_sections,
    ItemKind.PROFILE: prose.read_paragraphs,
    ItemKind.INSIGHT: bullets.read,
    ItemKind.TASK: records.read,
    ItemKind.LESSON: records.read,
    ItemKind.DOCUMENT: records.read,
    ItemKind.SCHEDULED: records.read,
}
KINDS = tuple(_READERS)
_BULLETED = {ItemKind.FACT, ItemKind.INSIGHT}


def read(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    reader = _READERS.get(where.kind)
    return reader(where, text, start) if reader else iter(())


def revise(where: Location, text: str, change: Callable[[Item], Item | None]) -> str:
    """Replace each item by what `change` returns, or drop it for None. All other text is kept."""
    pieces = []
    position = 0
    for item, start, end in read(where, text):
        if (changed := change(item)) != item:
            pieces += [text[position:start], write(changed) if changed else ""]
            position = end
    return "".join([*pieces, text[position:]])


def write(item: Item) -> str:
    if item.kind == ItemKind.WORKFLOW:
        name, _, body = item.text.partition("\n")
        return prose.write_section(name, body)
    if item.kind == ItemKind.PROFILE:
        return item.text + "\n"
    return bullets.write(item) if item.kind in _BULLETED else records.write(item)


def terminate(where: Location, text: str) -> str:
    """End the text so that another item can follow."""
    return bullets.terminate(text) if where.kind in _BULLETED else records.terminate(text)


def find_unread_line(where: Location, text: str, spans: list[Span]) -> int:
    """Return the number of the first line that is not understood, or 0.

    Around facts people may write what they like, but not in a transcript.
    """
    starts = [0, *(span.end for span in spans)]
    for start, end in zip(starts, [*(span.start for span in spans), len(text)], strict=True):
        for number, line in enumerate(text[start:end].split("\n"), 1):
            stray = where.kind == ItemKind.MESSAGE and line.strip() and not line.startswith("# ")
            if stray or "\0" in line or (where.kind in KINDS and '{"id":' in line):
                return text.count("\n", 0, start) + number
    return 0
