"""Markdown's tables in forms that Discord shows: it leaves their bars and dashes as they are."""

import re
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from bot.platforms.tables import align, measure_width

WIDEST = 56  # A code block wraps longer lines in a narrow window, which breaks the columns.
MOST_CELLS = 10_000  # The parser fills in missing cells, so a short text can make very many.

_RULE = re.compile(r"\|[ \t:]*-|-[ \t:]*\|")
_BAR = re.compile(r"(?<!\\)\|")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-*+]|\d+[.)])(?= ))*")
_NEEDS_MARKUP = re.compile(r"https?://|```|<br|<[@#t]", re.IGNORECASE)
_parser = MarkdownIt("js-default").disable("reference")


def rewrite(markdown: str) -> str:
    """Line up each narrow table in a code block, and list the rows of any other."""
    if not _RULE.search(markdown):
        return markdown
    lines = re.split(r"\r\n?|\n", markdown)
    if len(lines) * max(line.count("|") for line in lines) > MOST_CELLS:
        return markdown
    found = [node for node in Node(_parser.parse(markdown)).walk() if node.type == "table"]
    for table in reversed(found):
        assert table.map
        start, end = table.map
        lines[start:end] = _render(table, lines[start:end])
    return "\n".join(lines) if found else markdown


def _render(table: Node, source: list[str]) -> list[str]:
    nested = table.level > 0  # In a quotation or a list, whose marks begin each line.
    margins = [_find_margin(line) if nested else "" for line in source]
    header, _, *rows = map(_split_cells, map(str.removeprefix, source, margins))
    # The parser drops the cells that have no header.
    whole = all(len(row) <= len(header) for row in rows)
    if whole and not nested and not any(map(_NEEDS_MARKUP.search, source)):
        aligned = align(table)
        if max(map(measure_width, aligned)) <= WIDEST:
            return ["```", *aligned, "```"]
    listed = [line for row in rows for line in _list_row(header, row)] or [" · ".join(header)]
    return [margins[min(number, 1)] + line for number, line in enumerate(listed)]


def _list_row(header: list[str], row: list[str]) -> list[str]:
    """Return the first cell as a title, and under it each other cell with its column's name."""
    named = [
        f"{name}: {cell}" if name else cell
        for name, cell in zip_longest(header[: len(row)], row, fillvalue="")
        if cell
    ]
    title = [first if "**" in first else f"**{first}**" for first in named[:1]]
    return [*title, *(f"- {each}" for each in named[1:])]


def _split_cells(line: str) -> list[str]:
    cells = _BAR.split(line.strip().removeprefix("|"))
    if not cells[-1]:
        cells.pop()
    return [_BREAK.sub("; ", cell).strip() for cell in cells]


def _find_margin(line: str) -> str:
    found = _MARGIN.match(line)
    return found[0] if found else ""
