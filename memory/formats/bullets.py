"""Facts: one list item each. A bare bullet typed by hand is a fact too."""

import re
from collections.abc import Iterator

from memory.formats.escaping import escape_line, unescape
from memory.formats.items import Item, Span, read_item, write_comment, write_time
from memory.formats.layout import Location

_MARK = r"(?:[-*+•]|\d+[.)])[ \t]+"
# Editors wrap a long item on to indented lines.
_BULLET = re.compile(rf"^[ \t]*{_MARK}(\S.*(?:\n[ \t]+(?!{_MARK})\S.*)*)(?:\n|\Z)", re.MULTILINE)


def write(item: Item) -> str:
    comment = write_comment(item, author=item.author, at=write_time(item.at) if item.at else "")
    return f"- {escape_line(item.text)} {comment}\n"


def read(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    for match in _BULLET.finditer(text, start):
        line = " ".join(part.strip() for part in match[1].split("\n"))
        before, opening, rest = line.partition("<!-- {")
        comment, _, after = rest.partition("-->")  # People type on at the end of the line.
        words = unescape(f"{before.strip()} {after.strip()}".strip())
        if words and (item := read_item(where, words, "{" + comment if opening else None)):
            yield Span(item, *match.span())


def terminate(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
