"""Files that people write freely: named sections for workflows, and paragraphs for a profile."""

import re
from collections.abc import Iterator
from itertools import accumulate

from memory.formats.items import Item, Span, derive_id
from memory.formats.layout import Location

_HEADING = re.compile(r"^##[^\S\n]+(?:Workflow:[^\S\n]*)?(\S.*)$", re.MULTILINE)
_FENCED = re.compile(r"```.*?```", re.DOTALL)
# A heading of the top level, or one with no space, that has more than headings under it.
_NEAR_MISS = re.compile(r"^(?:# |##(?=[^\s#])).*\n\s*+(?!#|\Z)", re.MULTILINE)
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*(?:\n|\Z))+", re.MULTILINE)


def write_section(name: str, body: str) -> str:
    guarded = re.sub(r"^(\\*##[^\S\n])", r"\\\1", body.strip("\n"), flags=re.MULTILINE)
    return f"## {name}\n\n{guarded}\n\n"


def read_sections(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    """Yield each section as an item, whose text is the name, a line break, and the body."""
    headings = list(_HEADING.finditer(text, start))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=False):
        name = heading[1].strip()
        body = re.sub(r"^\\(\\*##[^\S\n])", r"\1", text[heading.end() : end], flags=re.MULTILINE)
        words = name + "\n" + body.strip("\n")
        item = Item(derive_id(where, name), where.kind, where.space, words)
        yield Span(item, heading.start(), end)


def find_strays(text: str) -> list[int]:
    """Return the numbers of the lines that seem meant to begin a section, and don't."""
    bare = _FENCED.sub(lambda code: re.sub("[^\n]", "…", code[0]), text)
    starts = {match.start() for match in _NEAR_MISS.finditer(bare)}
    offsets = accumulate((len(line) + 1 for line in bare.split("\n")), initial=0)
    return [number for number, offset in enumerate(offsets, 1) if offset in starts]


def read_paragraphs(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    for match in _PARAGRAPH.finditer(text, start):
        item = Item(derive_id(where, match[0]), where.kind, where.space, match[0].strip())
        yield Span(item, *match.span())
