"""Markdown as HTML that is safe whoever wrote it: no tags of its own, and nothing to load."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

MAX_CHARS = 200_000
TOP_HEADING = 3  # The page's own headings rank higher.


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        try:
            return urlsplit(url).scheme in {"http", "https", "mailto"}
        except ValueError:
            return False


_parser = _Parser("js-default", {"breaks": True})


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


def _sanitise_inline(tokens: list[Token]) -> Iterator[Token]:
    """Make links open apart from the site, and replace images with their text."""
    for token in tokens:
        if token.type == "link_open":
            token.attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
        if token.type == "image":  # Loading one would tell its server what the model was told.
            token = Token("text", "", 0, content=f"[{token.content or 'image'}]")
        yield token
