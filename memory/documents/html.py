"""A web page as text, with its headings marked as in Markdown."""

import re
import warnings

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString

UNSEEN = {"script", "style", "template", "svg"}
LINES = {"br", "dd", "dt", "li", "option", "tr"}
PARAGRAPHS = {
    *("address", "article", "aside", "blockquote", "caption", "details", "div", "dl", "figcaption"),
    *("footer", "header", "hr", "main", "nav", "ol", "p", "pre", "section", "table", "title", "ul"),
}

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def convert_to_markdown(page: str) -> str:
    pieces: list[str] = []
    # A stack, not recursion: unclosed tags nest thousands deep. The flag is for a table's cell.
    waiting: list[tuple[object, bool]] = [(BeautifulSoup(page, "html.parser"), False)]
    while waiting:
        node, in_cell = waiting.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:  # Its subclasses are comments and the like.
            pieces.append(re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag) and node.name == "pre":
            pieces.append(f"\n\n```\n{node.get_text()}\n```\n\n")
        elif isinstance(node, Tag) and node.name not in UNSEEN:
            before, after = _get_marks(node, in_cell)
            inside = node.name in {"td", "th"} or (in_cell and node.name != "tr")
            waiting.append((after, False))
            waiting += [(child, inside) for child in reversed(node.contents)]
            pieces.append(before)
    lines = (line.rstrip(" |").replace("  | ", " | ") for line in "".join(pieces).split("\n"))
    text = "\n".join(line[1:] if re.match(r" \S", line) else line for line in lines)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _get_marks(tag: Tag, in_cell: bool) -> tuple[str, str]:
    if re.fullmatch("h[1-6]", tag.name):
        return f"\n\n{'#' * int(tag.name[1])} ", "\n\n"
    if tag.name in {"td", "th"}:
        return "", " | "
    if tag.name in LINES:
        return "\n- " if tag.name == "li" else "\n", ""
    if tag.name in PARAGRAPHS:
        return ("", " ") if in_cell else ("\n\n", "\n\n")
    if tag.name == "a" and str(tag.get("href")).startswith("http") and "://" not in tag.get_text():
        return "", f" ({tag['href']})"
    if tag.name == "img" and tag.get("alt"):
        return f" {tag['alt']} ", ""
    return "", ""
