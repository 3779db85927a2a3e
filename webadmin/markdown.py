"""Markdown as HTML that is safe whoever wrote it: no tags of its own, and nothing to load."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_CHARS = 200_000
TOP_HEADING = 3  # The page's own headings rank higher.
LINK = '<a href="{0}" rel="noopener noreferrer nofollow" target="_blank">{0}</a>'

# It may hold a pair of brackets, and ends before the punctuation of its sentence.
_ADDRESS = re.compile(
    r"\b(https?://(?=\w)(?:[\w~:/?#@!$&'*+,;=%.-]|\([\w%,.-]{0,200}\)){1,2000}(?<![.,:;!?'*]))",
    re.IGNORECASE,
)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            return urlsplit(url).scheme in {"http", "https", "mailto"}
        except ValueError:
            return False


_parser = _Parser("js-default", {"breaks": True})
# A wide table scrolls by itself, and takes the focus so that the keyboard can scroll it.
_parser.add_render_rule("table_open", lambda *_: '<table tabindex="0">\n')


def render(text: str) -> SafeString:
    if len(text) > MAX_CHARS:
        return format_html('<p class="verbatim">{}</p>', text)
    tokens = _parser.parse(text)
    levels = sorted({token.tag for token in tokens if token.type == "heading_open"})
    for token in tokens:
        token.attrs.pop("style", None)  # A table's alignment, which the content policy refuses.
        if token.type.startswith("heading_"):
            token.tag = f"h{min(TOP_HEADING + levels.index(token.tag), 6)}"
        if token.children:
            token.children = list(_sanitise_inline(token.children))
    return SafeString(_parser.renderer.render(tokens, _parser.options, {}))


def render_plain(text: str) -> SafeString:
    """Return text as it was typed, with its web addresses as links."""
    pieces = enumerate(_ADDRESS.split(text))
    return SafeString("".join(format_html(LINK, p) if n % 2 else escape(p) for n, p in pieces))


def _sanitise_inline(tokens: list[Token]) -> Iterator[Token]:
    """Link bare addresses, make links open apart from the site, and replace images with text."""
    in_link = False
    for token in tokens:
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")
        if token.type == "text" and not in_link:
            token = Token("html_inline", "", 0, content=render_plain(token.content))
        if token.type == "link_open":
            token.attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
        if token.type == "image":  # Loading one would tell its server what the model was told.
            token = Token("text", "", 0, content=f"[{token.content or 'image'}]")
        yield token
