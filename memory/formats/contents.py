"""Reading and editing the items of any file, whatever its format."""

import re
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
NAMED_LINES = 10
_FRAME = re.compile(bullets.FRAME, re.MULTILINE)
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


def find_unread_lines(where: Location, text: str, spans: list[Span]) -> list[int]:
    """Return the numbers of the lines that say something and are in no item."""
    if where.kind not in KINDS:
        return [number for number, line in enumerate(text.split("\n"), 1) if "\0" in line]
    found, position, number = [], 0, 1
    starts = [0, *(span.end for span in spans)]
    for start, end in zip(starts, [*(span.start for span in spans), len(text)], strict=True):
        number, position = number + text.count("\n", position, start), start
        framed = _FRAME.sub(lambda frame: _blank(where, frame[0]), text[start:end])
        found += [n for n, line in enumerate(framed.split("\n"), number) if line.strip()]
    return found


def format_lines(numbers: list[int]) -> str:
    """Return "Line 3" or "Lines 3, 4 and 9"."""
    named = list(map(str, numbers[:NAMED_LINES]))
    last = f"{len(numbers) - NAMED_LINES:,} more" if numbers[NAMED_LINES:] else named.pop()
    return f"Lines {', '.join(named)} and {last}" if named else f"Line {last}"


def _blank(where: Location, frame: str) -> str:
    """Empty the lines of a title, rule or comment, unless it is what is left of a record."""
    is_record = '{"id":' in frame or (_READERS[where.kind] is records.read and "##" in frame[:2])
    return frame if is_record or "\0" in frame else "\n" * frame.count("\n")
