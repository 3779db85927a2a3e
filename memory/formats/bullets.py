"""Facts: one list item each. A bare bullet or a plain line typed by hand is a fact too."""

import re
from collections.abc import Iterator

from memory.formats.escaping import escape_line, unescape
from memory.formats.items import Item, Span, read_item, write_comment, write_time
from memory.formats.layout import Location

SPACE = r"[^\S\n]"
UNSEEN = "[\u200b\ufeff]*+"  # What pasting, or joining files, may leave at the start of a line.
# With no space after it, a mark needs a letter, and "*" no partner: not "-5 °C" or "*so* cold".
MARK = (
    rf"(?:(?:[-*+•‣◦▪·‐‑–—−]|\(?\d+[.)]){SPACE}+"
    r"|(?:[-–—]|\*(?![^\n<]*\*)|\d+[.)])(?=[^\W\d]|[\"“'‘])|[•‣◦▪])"
)
# What gives a Markdown file its shape, and says nothing.
FRAME = (
    r"\A---\n[\w-]+:.*\n(?:(?:[ -]|\w[\w-]*:).*\n)*?---$"  # Front matter.
    rf"|^{SPACE}*+(?:#{{1,6}}(?:{SPACE}.*)?|(?:```|~~~)\w*|[-=*_|:+>•–— \t\xa0]*+)$"
    r"|^(?![-*+]).+\n=+$"
    rf"|^{SPACE}*<!--(?:(?!<!--)[\s\S])*?-->{SPACE}*$"
)
# Editors wrap a long item on to indented lines.
_ENTRY = re.compile(
    rf"(?:{FRAME})|^{UNSEEN}{SPACE}*+(?:>{SPACE}+)?"
    rf"(?:{MARK}(?P<item>\S.*(?:\n{SPACE}+(?!{MARK})\S.*)*)"
    r"|(?P<line>\S.*))(?:\n|\Z)",
    re.MULTILINE,
)
_REST_OF_COMMENT = re.compile(r"(?:(?!<!--).)*?-->", re.DOTALL)


def write(item: Item) -> str:
    comment = write_comment(item, author=item.author, at=write_time(item.at) if item.at else "")
    return f"- {escape_line(item.text)} {comment}\n"


def read(where: Location, text: str, start: int = 0) -> Iterator[Span]:
    for match in _ENTRY.finditer(text, start):
        if not (entry := match["item"] or match["line"]) or match.start() < start:
            continue
        line = " ".join(part.strip() for part in entry.split("\n"))
        before, opening, rest = line.partition("<!-- {")
        comment, closing, after = rest.partition("-->")  # People type on at the end of the line.
        if opening and not closing and (torn := _REST_OF_COMMENT.match(text, match.end())):
            start = torn.end()  # Those lines are metadata, and may quote another space.
        if match["line"] and ('{"id":' in before or "\0" in line):
            continue
        words = unescape(f"{before.strip()} {after.strip()}".strip())
        if words and (item := read_item(where, words, "{" + comment if opening else None)):
            yield Span(item, *match.span())


def terminate(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"
