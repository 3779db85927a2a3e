"""Cutting a document at its own structure into parts that fit a prompt whole."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memory.model import estimate_tokens

PART_TOKENS = 200  # Under what a prompt quotes of one item.
HEADER_TOKENS = 70  # The most of a table's header that is repeated in each part.
MAX_PLACE_CHARS = 80

_FENCE_OR_HEADING = re.compile(
    r"^ {0,3}(?P<fence>`{3,}|~{3,}).*$|^#{1,6}[ \t]+(?P<atx>\S.*)$|^(?P<setext>\w.*)\n={3,}[ \t]*$",
    re.MULTILINE,
)
# A Markdown table: its header, the rule under that, and its rows.
_TABLE = re.compile(
    r"^(?P<header>[ \t]*\S.*)\n(?=.*\|)[ \t|:]*-[- \t|:]*\n(?P<rows>(?:[ \t]*\S.*(?:\n|\Z))+)",
    re.MULTILINE,
)
# The best place to cut first: a paragraph, a line, a sentence, a word.
_BREAKS = [re.compile(rule) for rule in (r"\n[ \t]*\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]


class Part(NamedTuple):
    place: str  # "page 3", a heading, "lines 1-20", or nothing.
    text: str


def split_by_heading(markdown: str) -> Iterator[Part]:
    place, start, body, fence = "", 0, 0, ""
    for match in _FENCE_OR_HEADING.finditer(markdown):
        if mark := match["fence"]:
            if not fence:
                fence = mark
            elif mark.startswith(fence):
                fence = ""
        elif not fence:
            if markdown[body : match.start()].strip():  # A bare heading joins the next section.
                yield from split_section(place, markdown[start : match.start()])
                start = match.start()
            place = (match["atx"] or match["setext"]).strip("#*_ \t")[:MAX_PLACE_CHARS]
            body = match.end()
    yield from split_section(place, markdown[start:])


def split_by_line(text: str) -> Iterator[Part]:
    return group_lines("line", enumerate(text.split("\n"), 1))


def group_lines(noun: str, lines: Iterable[tuple[int | str, str]]) -> Iterator[Part]:
    """Yield parts of as many whole lines or rows as fit, cited by their numbers."""
    pending: list[tuple[int | str, str]] = []
    tokens = 0

    def flush() -> Iterator[Part]:
        first, last = pending[0][0], pending[-1][0]
        place = str(first) if first == last else f"{first}-{last}"
        if noun:
            place = f"{noun} {place}" if first == last else f"{noun}s {place}"
        return split_section(place, "\n".join(line for _, line in pending))

    for number, line in lines:
        cost = estimate_tokens(line) + 1
        if pending and tokens + cost > PART_TOKENS:
            yield from flush()
            pending, tokens = [], 0
        if pending or line.strip():
            pending.append((number, line))
            tokens += cost
    if pending:
        yield from flush()


def split_section(place: str, text: str) -> Iterator[Part]:
    """Yield one section or page, in as many parts as it takes. Only space is lost between them.

    A part that starts within a table starts with the table's header.
    """
    tables = _TABLE.finditer(text) if "|" in text else iter(())
    start, table = 0, next(tables, None)
    while start < len(text):
        while table and table.end() <= start:
            table = next(tables, None)
        header = f"{table['header']}\n" if table and start > table.end("header") else ""
        if estimate_tokens(header) > HEADER_TOKENS:
            header = ""
        room = PART_TOKENS - estimate_tokens(header)
        window = text[start : start + 4 * room]
        while (tokens := estimate_tokens(window)) > room:
            window = window[: len(window) * room // tokens]
        if start + len(window) < len(text):
            window = window[: _find_last_break(window)]
        start += len(window)
        if window.strip():
            yield Part(place, header + window.strip("\n").rstrip())


def _find_last_break(window: str) -> int:
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(window, len(window) // 3)]:
            return ends[-1]
    return len(window)
