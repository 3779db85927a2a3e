"""Messages and summaries: a heading, then the text as a block quote, so it can forge nothing."""

import re
from collections.abc import Iterator

from memory.formats.escaping import escape_block, escape_line, unescape
from memory.formats.items import Item, Span, read_item, write_comment, write_time
from memory.formats.layout import Location

_RECORD = re.compile(
    r"^###[^\S\n]((?:(?!<!--)[^\n])*),[^\S\n](\d{4}-\d\d-\d\d[\dT :.+-]*?Z?)"
    r"(?: <!-- (\{.*\}) -->)?[ \t]*\n"
    r"(?:\n+(?=>))?"  # Formatters put a blank line under a heading.
    r"((?:(?!#)[^\S\n]*+\S.*(?:\n|\Z))+)\n?",
    re.MULTILINE,
)
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)


def write(item: Item) -> str:
    assert item.at is not None
    body = "\n".join(f"> {line}" if line else ">" for line in escape_block(item.text).split("\n"))
    return (
        f"### {escape_line(item.author)}, {write_time(item.at)} {write_comment(item)}\n{body}\n\n"
    )


def read(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    for match in _RECORD.finditer(text, start):
        author, at, comment, body = match.groups()
        words = unescape(_QUOTE_MARK.sub("", body.removesuffix("\n")))
        if item := read_item(where, words, comment, author=unescape(author), at=at):
            yield Span(item, *match.span())


def terminate(text: str) -> str:
    """End with a blank line, so that what comes next can't join a torn or unfinished record."""
    if not text or text.endswith("\n\n"):
        return text
    return text + ("\n" if text.endswith("\n") else "\n\n")
