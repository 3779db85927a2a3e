"""A web page as Markdown: its words, with headings, lists and tables."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from xml.etree.ElementTree import Element

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString

from memory.documents.readers import formulas, numbering, tables
from memory.documents.readers.content import Content, Text, count_unread

UNSEEN = {"script", "style", "template", "rp", "datalist"}
LINES = {"br", "dd", "dt", "option", "text", "desc"}
PARAGRAPHS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "details"),
    *("dialog", "div", "dl", "fieldset", "figcaption", "figure", "footer", "form", "header"),
    *("hgroup", "hr", "legend", "main", "menu", "nav", "noscript", "p", "section", "summary"),
    "title",
}
# These never hold only part of a word.
APART = {"button", "data", "img", "label", "meter", "output", "select", "svg", "textarea", "time"}
LABELS = {"a", "abbr", "cite", "code", "kbd", "q", "small", "span"}  # These seldom do.
STRUCK = {"del", "s", "strike"}
PEEKED = 30  # Nodes.
MAX_SPAN = 100
# Boundaries that become a space: between any two words, and only before a capital or a number.
_GAP, _SEAM = "\x01", "\x02"
_MARKER = "\x03"  # Ends a heading's or an item's mark, so that no break comes before its words.

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


@dataclass
class _Cell:
    pieces: list[str]
    heads: bool
    across: int
    down: int


@dataclass
class _Table:
    around: list[str]  # Where the text outside its cells goes.
    for_layout: bool
    rows: list[list[_Cell]] = field(default_factory=list)


@dataclass
class _List:
    style: str  # Empty for bullets.
    number: int
    step: int


class _Writer:
    """Collects a page's text. Unclosed rows, cells and items nest, so each ends the one before."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._tables: list[_Table] = []
        self._lists: list[_List] = []

    def write(self, text: str) -> None:
        self.pieces.append(text)

    def open(self, tag: Tag) -> Callable[[], object]:
        """Start an element, and return what ends it."""
        if tag.name == "table":
            for outer in self._tables[-1:]:
                outer.for_layout = True
            self._tables.append(_Table(self.pieces, tag.get("role") == "presentation"))
            return self._close_table
        if tag.name in {"tr", "td", "th"} and self._tables:
            self._open_in_table(tag, self._tables[-1])
            return lambda: None
        if tag.name in {"ol", "ul"}:
            self._lists.append(_read_list(tag))
            self.write("\n\n" if len(self._lists) == 1 else "")
            return self._close_list
        if tag.name == "li":
            self.write(f"\n{'  ' * min(len(self._lists) - 1, 8)}{self._count(tag)} {_MARKER}")
            return lambda: None
        before, after = _get_marks(tag)
        struck = tag.name in STRUCK or "line-through" in str(tag.get("style"))
        if struck and _peek(tag).strip():
            before, after = f"{before}{_GAP}~~", f"~~{_GAP}{after}"
        self.write(before)
        return partial(self.write, after)

    def _count(self, item: Tag) -> str:
        if not self._lists or not self._lists[-1].style:
            return "-"
        current = self._lists[-1]
        number = _get_number(item, "value", current.number)
        current.number = number + current.step
        return f"{numbering.format_number(number, current.style)}."

    def _close_list(self) -> None:
        self._lists.pop()
        self.write("" if self._lists else "\n\n")

    def _open_in_table(self, tag: Tag, table: _Table) -> None:
        if tag.name == "tr" or not table.rows:
            table.rows.append([])
        if tag.name != "tr":
            self.pieces = []
            heads = (
                tag.name == "th" or getattr(tag.parent and tag.parent.parent, "name", "") == "thead"
            )
            spans = (min(max(_get_number(tag, n, 1), 1), MAX_SPAN) for n in ("colspan", "rowspan"))
            table.rows[-1].append(_Cell(self.pieces, heads, *spans))

    def _close_table(self) -> None:
        table = self._tables.pop()
        self.pieces = table.around
        self.write(f"\n\n{_format_table(table)}\n\n")


def read(page: str) -> Content:
    notes = [
        count_unread(noun, len(re.findall(rf"<{tag}\s", page, re.IGNORECASE)))
        for tag, noun in (("img", "picture"), ("i?frame", "frame"))
    ]
    return Content([Text("", convert_to_markdown(page))], notes)


def convert_to_markdown(page: str, title: bool = True) -> str:
    writer, soup = _Writer(), BeautifulSoup(page, "html.parser")
    if not title and soup.title:
        soup.title.decompose()
    # A stack, not recursion: unclosed tags nest thousands deep.
    waiting: list[object] = [soup]
    while waiting:
        node = waiting.pop()
        if isinstance(node, NavigableString):
            if not node.PREFIX or node.PREFIX == "<![CDATA[":  # Not a comment or the like.
                writer.write(re.sub(r"[\s\x01-\x03]+", " ", node).replace("\xad", ""))
        elif not isinstance(node, Tag):
            assert callable(node)
            node()
        elif (whole := _read_whole(node)) is not None:
            writer.write(whole)
        else:
            waiting += [writer.open(node), *reversed(node.contents)]
    return _join(writer.pieces)


def _read_whole(tag: Tag) -> str | None:
    """Return the text of an element whose children are not walked, or None for any other."""
    if tag.name in UNSEEN or (tag.name == "title" and tag.find_parent("svg")):
        return ""
    if tag.name == "pre":
        for each in tag.find_all("br"):
            each.replace_with("\n")
        return f"\n\n```\n{tag.get_text()}\n```\n\n"
    if tag.name == "math":
        return f"{_GAP}{formulas.format_mathml(_make_element(tag)).strip()}{_GAP}"
    if tag.name == "select" and (chosen := tag.find_all("option", selected=True)):
        return f" {', '.join(str(each.find(string=True) or '').strip() for each in chosen)} "
    if tag.name == "input":
        kind = str(tag.get("type", "text")).lower()
        if kind in {"checkbox", "radio"}:
            return " [x] " if tag.has_attr("checked") else " [ ] "
        return "" if kind in {"hidden", "password"} else f" {tag.get('value', '')} "
    return None


def _get_marks(tag: Tag) -> tuple[str, str]:
    if re.fullmatch("h[1-6]", tag.name):
        mark = f"{'#' * int(tag.name[1])} {_MARKER}" if _peek(tag).strip() else ""
        return f"\n\n{mark}", "\n\n"
    if tag.name in LINES or tag.name == "tr":
        return "\n", ""
    if tag.name in PARAGRAPHS:
        return "\n\n", "\n\n"
    if tag.name in {"sup", "sub"}:
        return _mark_script(tag)
    if "noteref" in f"{tag.get('epub:type')} {tag.get('role')}" and not tag.sup:
        return "" if getattr(tag.parent, "name", "") == "sup" else "^", _GAP
    if tag.name == "rt":
        return "(", ")"
    if tag.name == "img" and tag.get("alt"):
        return f" {tag['alt']} ", ""
    edge = _GAP if _stands_apart(tag) else _SEAM
    if tag.name == "a" and str(tag.get("href")).startswith("http") and "://" not in _peek(tag):
        return edge, f" ({tag['href']}){edge}"
    return edge, edge


def _mark_script(tag: Tag) -> tuple[str, str]:
    """Keep 10<sup>2</sup> from being 102, and leave 1<sup>st</sup> and H<sub>2</sub>O whole."""
    text, before = _peek(tag).strip(), tag.find_previous(string=True) or ""
    if tag.name == "sub" and not before[-1:].isdigit():
        return "", ""
    if not formulas.is_script(text):
        return "", ""
    return "^" if tag.name == "sup" else "_", _GAP


def _stands_apart(tag: Tag) -> bool:
    """Return whether an inline element holds words of its own, as styles often lay them out."""
    style = str(tag.get("style", ""))
    if tag.name in APART | {"td", "th"} or re.search("display|float|margin|padding", style):
        return not re.fullmatch(r"[^\W\d]", _peek(tag))  # Not a drop capital.
    if tag.name not in LABELS and "-" not in tag.name:
        before = tag.previous_sibling  # <b>40</b><i>45</i> is two numbers.
        ends = before.get_text()[-1:] + _peek(tag)[:1] if isinstance(before, Tag) else ""
        return len(ends) == 2 and ends.isdigit()
    # Word processors start a new span wherever the formatting changes, even within a word.
    classes = " ".join(tag.get_attribute_list("class"))
    if style or tag.has_attr("lang") or re.fullmatch(r"(?:(?:c|s|T|calibre)\d+ ?)+", classes):
        return False
    text = _peek(tag)
    if not text or (len(text) == 1 and text.isalpha()):
        return False
    beside = (tag.previous_sibling, tag.next_sibling)
    return text[0].isdigit() or any(isinstance(each, Tag) and each.name != "br" for each in beside)


def _peek(tag: Tag) -> str:
    """Return the start of its text. An unclosed tag holds all the rest of the page."""
    text, waiting = "", tag.contents[:PEEKED][::-1]
    for _ in range(PEEKED):
        node = waiting.pop() if waiting else ""
        if isinstance(node, Tag):
            waiting += node.contents[:PEEKED][::-1]
        else:
            text += str(node)[:100]
    return text


def _format_table(table: _Table) -> str:
    rows = [[(cell, _join(cell.pieces)) for cell in row] for row in table.rows if row]
    texts = [text for row in rows for _, text in row]
    heading = [all(cell.heads or not text for cell, text in row) for row in rows]
    has_sections = not any(heading) and any(re.search(r"^#+ .*\n", text, re.M) for text in texts)
    if table.for_layout or has_sections or all(len(row) == 1 for row in rows):
        return "\n\n".join(texts)
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        for cell, text in row:
            while column in grid[top]:
                column += 1
            for line in grid[top : top + cell.down]:
                line.update(dict.fromkeys(range(column, column + cell.across), text * cell.heads))
                line[column] = re.sub(r"^#+ ", "", text)
    cells = [[line.get(at, "") for at in range(max(line) + 1)] for line in grid]
    marked = heading.index(False) if False in heading else 0
    return tables.format_table(cells, sum(any(line) for line in cells[:marked]))


def _join(pieces: list[str]) -> str:
    def part(match: re.Match[str]) -> str:
        before, after = match.string[match.start() - 1], match.string[match.end()]
        word = match.string[max(match.start() - 4, 0) : match.start()]
        labels = after in "0123456789$€£" and len(word) == 4 and word.isalpha()  # Not "CO2".
        return " " if _GAP in match[0] or labels or (before.islower() and after.isupper()) else ""

    text = re.sub(rf"{_MARKER}[\s{_GAP}{_SEAM}]*(?!\s|[-\d]+\.? {_MARKER})", "", "".join(pieces))
    text = re.sub(rf"~~[{_GAP}{_SEAM}]+~~", "", text)
    text = re.sub(rf"(?<=[\w~%€])[{_GAP}{_SEAM}]+(?=[\w~$€£])", part, text)
    text = re.sub(rf"(?<=:)[{_GAP}]+(?=[^\W\d])|(?<=[^\W\d]:)[{_GAP}{_SEAM}]+(?=\w)", " ", text)
    text = re.sub(f"[{_GAP}{_SEAM}{_MARKER}]", "", text)
    lines = (line[1:] if re.match(r" \S", line) else line for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()


def _read_list(tag: Tag) -> _List:
    if tag.name == "ul":
        return _List("", 0, 0)
    down = tag.has_attr("reversed")
    start = _get_number(tag, "start", len(tag.find_all("li", recursive=False)) if down else 1)
    return _List(str(tag.get("type") or "1"), start, -1 if down else 1)


def _get_number(tag: Tag, attribute: str, usual: int) -> int:
    written = str(tag.get(attribute, "")).strip()
    return int(written) if re.fullmatch(r"-?\d{1,9}", written) else usual


def _make_element(tag: Tag) -> Element:
    element = Element(tag.name)
    element.extend([_make_element(child) for child in tag.children if isinstance(child, Tag)])
    element.text = None if len(element) else tag.get_text()
    return element
