"""OpenDocument's texts, spreadsheets and presentations, whose XML holds the text as it is shown."""

import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from memory.documents.readers import formulas, numbering, package, spreadsheets, tables
from memory.documents.readers.content import Content, Cut, Text, count_unread, format_link
from memory.errors import Unreadable

MANIFEST = "META-INF/manifest.xml"
_SKIPPED = {"tracked-changes", "binary-data", "note-citation", "page-number", "number", "forms"}
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_ROW_GROUPS = {"table-header-rows", "table-rows", "table-row-group"}


class _Reader:
    def __init__(self, roots: list[Element], load: Callable[[str], Element | None]) -> None:
        self._load = load
        self._styles = {e.get("name"): e for root in roots for e in root.iter("style")}
        self._lists = {e.get("name"): e for root in roots for e in root.iter("list-style")}
        self._lists["outline"] = next(
            (each for root in roots for each in root.iter("outline-style")), Element("")
        )
        forms = (form for root in roots for form in root.iter("form"))
        self._controls = {each.get("id"): each for form in forms for each in form}
        self._counts: dict[str, dict[int, int]] = {}  # By list style and level.
        self._counts_by_id: dict[str, dict[int, int]] = {}
        self._cells = 0
        self.pictures = 0

    def read_children(self, element: Element) -> str:
        inside = (self.read(child) + _squeeze(child.tail) for child in element)
        return _squeeze(element.text) + "".join(inside)

    def read_blocks(self, element: Element) -> str:
        return "\n\n".join(filter(None, (self.read(child).strip() for child in element)))

    def read(self, element: Element) -> str:
        match element.tag:
            case tag if tag in _SKIPPED or tag.endswith(("-source", "-decls")):
                return ""
            case tag if tag in _SPACES:
                return _SPACES[tag]
            case "h":
                depth = int(element.get("outline-level", 1))
                label = "" if element.get("is-list-header") else self._count("outline", depth)
                words = self.read_children(element).strip()
                return words and f"{'#' * min(depth, 6)} {label} {words}".replace("  ", " ")
            case "span" | "p":
                return self._mark(element, self.read_children(element))
            case "control":
                return f" {_read_control(self._controls.get(element.get('control'), Element('')))} "
            case "a" if element.get("href", "").startswith("http"):
                return format_link(self.read_children(element), element.attrib["href"])
            case "list":
                return "\n".join(self._read_list(element, "", 1))
            case "table":
                return tables.format_table(row for _, row in self.read_rows(element))
            case "note" | "annotation":
                label = "Note" if element.tag == "note" else "Comment"
                words = " ".join(self.read_children(each) for each in element.iter("p"))
                return f" [{label}: {words.strip()}] "
            case "notes":
                return (words := self.read_blocks(element)) and f"Notes: {words}"
            case "frame":
                return f" {self._read_frame(element)} "
            case "math":
                return formulas.format_mathml(element)
            case "title" | "desc":
                return self.read_children(element)
        has_blocks = any(each.tag in {"p", "h", "list", "table", "frame"} for each in element)
        return self.read_blocks(element) if has_blocks else self.read_children(element)

    def read_rows(self, table: Element) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows that hold something, with their numbers."""
        number = 1
        spanning: dict[int, tuple[int, str]] = {}  # By column: its last row, and its text.
        for row in _list_rows(table):
            cells: list[str] = []
            column = 0
            for cell in row:
                text = self._mark(cell, self.read_blocks(cell))
                times = int(cell.get("number-columns-repeated", 1))
                if text:
                    spanning[column] = (number + int(cell.get("number-rows-spanned", 1)), text)
                elif spanning.get(column, (0, ""))[0] > number:
                    text, times, rest = spanning[column][1], 1, times - 1
                    cells += [""] * (column - len(cells)) + [text]
                    column += 1 + rest
                    continue
                if text:  # Empty cells are repeated to the edge of the sheet.
                    self._count_cells(column - len(cells) + times)
                    cells += [""] * (column - len(cells)) + [text] * times
                column += times
            times = int(row.get("number-rows-repeated", 1))
            if cells:
                self._count_cells(len(cells) * (times - 1))
                yield from ((number + at, cells) for at in range(times))
            number += times

    def _count_cells(self, cells: int) -> None:
        self._cells += cells
        spreadsheets.check_cells(self._cells)

    def _mark(self, element: Element, text: str) -> str:
        """Mark the text if the element's style strikes it out or raises it."""
        style = self._styles.get(element.get("style-name"), Element(""))
        settings = next((each.attrib for each in style.iter("text-properties")), {})
        if settings.get("text-line-through-style", "none") != "none" and text.strip():
            return f"~~{text.replace('~~', '').strip()}~~ "
        raised = re.match("super|[1-9]", settings.get("text-position", ""))
        return f"^{text}" if raised and formulas.is_script(text) else text

    def _read_frame(self, frame: Element) -> str:
        """Read a frame's words. An image beside a table or an object is only its preview."""
        blocks = []
        for child in frame:
            inner = self._load(child.get("href", "")) if child.tag == "object" else None
            if child.tag != "image":
                blocks.append(self.read(child if inner is None else _get_body(inner)).strip())
        self.pictures += len(frame) > 0 and frame[0].tag in {"image", "object-ole"}
        return "\n\n".join(filter(None, blocks))

    def _read_list(self, element: Element, style: str, depth: int) -> Iterator[str]:
        style = element.get("style-name", style)
        if depth == 1:
            if (earlier := element.get("continue-list")) in self._counts_by_id:
                self._counts[style] = self._counts_by_id[str(earlier)]
            elif element.find("*/*") in element.findall("*/list"):
                # Impress starts another list wherever the depth changes.
                self._counts[style] = self._counts_by_id.get("", {})
            elif element.get("continue-numbering") != "true":
                self._counts[style] = {}
            self._counts_by_id[element.get("id", "")] = self._counts.setdefault(style, {})
        for item in element:
            for at, child in enumerate(item):
                if child.tag == "list":
                    yield from self._read_list(child, style, depth + 1)
                    continue
                label = ""
                if at == 0 and item.tag == "list-item" and child.tag != "h":
                    label = self._count(style, depth, item.get("start-value")) or "-"
                yield f"{'  ' * (depth - 1)}{label} {self.read(child).strip()}".removeprefix(
                    " " * (not label)
                )

    def _count(self, style: str, depth: int, start: str | None = None) -> str:
        """Count an item, and return its number as it is shown, or "" if it has none."""
        levels = {int(each.get("level", 0)): each for each in self._lists.get(style, Element(""))}
        level, counts = levels.get(depth, Element("")), self._counts.setdefault(style, {})
        following = counts[depth] + 1 if depth in counts else level.get("start-value", 1)
        counts[depth] = int(start or following)
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if not level.get("num-format"):
            return ""
        shown = range(depth - int(level.get("display-levels", 1)) + 1, depth + 1)
        numbers = (
            numbering.format_number(counts.get(at, 1), levels.get(at, level).get("num-format", "1"))
            for at in shown
        )
        return level.get("num-prefix", "") + ".".join(numbers) + level.get("num-suffix", "")


def read(archive: ZipFile) -> Content:
    names = set(archive.namelist())
    if MANIFEST in names and b":encryption-data" in archive.read(MANIFEST):
        raise Unreadable("It is locked with a password.")

    def load(path: str) -> Element | None:
        return package.parse_plain(archive.read(path)) if path in names else None

    roots = [package.parse_plain(archive.read("content.xml"))]
    if (styles := load("styles.xml")) is not None:
        roots.append(styles)
    return _read(roots, lambda folder: load(package.resolve("", f"{folder}/content.xml")))


def read_flat(data: bytes) -> Content:
    return _read([package.parse_plain(data)], lambda _: None)


def _read(roots: list[Element], load: Callable[[str], Element | None]) -> Content:
    reader, body = _Reader(roots[::-1], load), _get_body(roots[0])
    if body.tag == "spreadsheet":
        found = spreadsheets.join_sheets(
            tables.read_sheet(f"sheet {each.get('name', '')}", reader.read_rows(each))
            for each in body.iterfind("table")
        )
        reader.pictures += len(body.findall("table/shapes/frame/image"))
    elif pages := body.findall("page"):
        texts = enumerate(map(reader.read_blocks, pages), 1)
        found = Content([Text(f"slide {number}", text, Cut.PARAGRAPHS) for number, text in texts])
    else:
        margins = (each for root in roots for each in root.iterfind(".//master-page/*"))
        blocks = [*dict.fromkeys(map(reader.read_blocks, margins)), reader.read_blocks(body)]
        found = Content([Text("", "\n\n".join(filter(None, blocks)))])
    return Content(found.sections, [*found.notes, count_unread("picture", reader.pictures)])


def _read_control(field: Element) -> str:
    """Return what was typed, ticked or chosen in a form's field."""
    if field.tag in {"checkbox", "radio"}:
        ticked = field.get("current-state") == "checked" or field.get("current-selected") == "true"
        return f"[{'x' if ticked else ' '}] {field.get('label', '')}".strip()
    if chosen := field.findall("option[@current-selected='true']"):
        return ", ".join(each.get("label", "") for each in chosen)
    return "" if field.tag == "password" else field.get("current-value", field.get("value", ""))


def _get_body(root: Element) -> Element:
    return next(root.iterfind("body/*"), root)


def _list_rows(holder: Element) -> Iterator[Element]:
    for child in holder:
        if child.tag == "table-row":
            yield child
        elif child.tag in _ROW_GROUPS:
            yield from _list_rows(child)


def _squeeze(text: str | None) -> str:
    return (text or "").replace("\n", " ").replace("\xad", "")
