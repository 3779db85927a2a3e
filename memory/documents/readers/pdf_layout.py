"""What a PDF says only by where it puts things: powers, struck-out words and tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, takewhile
from math import inf
from typing import Any, NamedTuple

from pypdf import PageObject, Transformation

from memory.documents.readers import formulas, headers, tables

# Lengths are in ems. The library gives no widths, so these bound a letter's.
NARROW, USUAL, WIDE = 0.25, 0.5, 0.8
SURE_WIDTH = 0.8  # The share of its usual width that a text is sure to take.
COLUMN_GAP = 0.8
LEADING = 1.6  # The most between two lines of one cell.
MARGIN_LINES = 3  # A page's own header or footer, across which a table may go on.
MAX_NAME_CHARS = 40  # A longer first line is prose, with the gaps of justified text.
MOST_RULES = 2000  # A page with more is a drawing.
_LIST_MARK = re.compile(
    r"[^\w#]{1,2}|\(?(?:\d+(?:\.\d+)*[.)]|\d+(?:\.\d+)+|[a-zA-Z][.)]|[ivx]+[.)])"
)


class Piece(NamedTuple):
    text: str
    x: float
    y: float
    size: float

    @property
    def width(self) -> float:
        return max(map(len, self.text.strip().split("\n"))) * USUAL * self.size


class Rule(NamedTuple):
    left: float
    right: float
    y: float


Line = list[Piece]
NOTHING = Piece("", 0, 0, 0)


class Layout:
    """Reads a document's pages, which it must be given in order, as a table may span them."""

    def __init__(self) -> None:
        self._header: Line = []  # Of the table that the last page ended in.

    def read_page(self, page: PageObject) -> str:
        drawn = _Drawing()
        plain = page.extract_text(visitor_text=drawn.add_text, visitor_operand_before=drawn.follow)
        carried, self._header = self._header, []
        if "".join(piece.text for piece in drawn.pieces) != plain:
            return plain
        rules = drawn.rules if len(drawn.rules) <= MOST_RULES else []
        lines = [_split_cells(_mark(line, rules)) for line in _split_lines(drawn.pieces)]
        blocks, at = [], 0
        while at < len(lines):
            header, (rows, end) = lines[at], _read_rows(lines[at], lines, at + 1)
            if not rows and at <= MARGIN_LINES:
                header, (rows, end) = carried, _read_rows(carried, lines, at)
            if rows:
                blocks.append(f"\n{tables.format_table(rows, 1)}\n")
                self._header = header if len(lines) - end <= MARGIN_LINES else []
            else:
                blocks.append("".join(cell.text for cell in lines[at]))
            at = end if rows else at + 1
        return "\n".join(blocks)


class _Drawing:
    """Collects a page's text and its level lines, as the library walks through it."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.rules: list[Rule] = []
        self._pen = (0.0, 0.0)

    def add_text(self, text: str, page: Any, line: Any, _font: Any, size: float) -> None:
        if text:
            _, _, _, scale, x, y = Transformation(line).transform(Transformation(page)).ctm
            self.pieces.append(Piece(text, x, y, abs(size * scale)))

    def follow(self, operator: bytes, operands: Any, page: Any, _line: Any) -> None:
        if operator not in {b"m", b"l", b"re"} or len(operands) != (4 if operator == b"re" else 2):
            return
        if not all(isinstance(each, int | float) for each in operands):
            return
        place, (x, y, *box) = Transformation(page).apply_on, map(float, operands)
        start, end = self._pen, place((x, y))
        if box:
            start, end = end, place((x + box[0], y + box[1]))
        self._pen = end
        if operator != b"m" and abs(start[1] - end[1]) < 2:
            left, right = sorted([start[0], end[0]])
            self.rules.append(Rule(left, right, (start[1] + end[1]) / 2))


def _split_lines(pieces: Sequence[Piece]) -> Iterator[Line]:
    line: Line = []
    for piece in pieces:
        for at, text in enumerate(piece.text.split("\n")):
            if at:
                yield line
                line = []
            if text:  # Only the piece's start has a known place.
                line.append(piece._replace(text=text, size=0 if at else piece.size))
    yield line


def _mark(line: Line, rules: Sequence[Rule]) -> Line:
    """Keep 10³ from being 103, and a struck 900 before 950 from being 900950."""
    marked = []
    for before, piece in pairwise([NOTHING, *line]):
        text, words = piece.text, piece.text.strip()
        is_small = 0 < piece.size < 0.9 * before.size and before.text[-1:].strip()
        rise = (piece.y - before.y) / (before.size or 1)
        if is_small and 0.15 < rise < 0.8 and formulas.is_script(text):
            text = f"^{text}"
        elif is_small and -0.5 < rise < -0.05 and (before.text[-1] + text[0]).isdigit():
            text = f"_{text}"
        elif words and any(_strikes(rule, piece) for rule in rules):
            text = text.replace(words, f"~~{words}~~") + " " * (text[-1] != " ")
        marked.append(piece._replace(text=text))
    return marked


def _strikes(rule: Rule, piece: Piece) -> bool:
    if not 0.15 * piece.size < rule.y - piece.y < 0.5 * piece.size:
        return False
    letters = len(piece.text.strip()) * piece.size
    starts = abs(rule.left - piece.x) < 0.2 * piece.size
    return starts and NARROW * letters < rule.right - rule.left < WIDE * letters


def _split_cells(line: Line) -> Line:
    """Join the pieces that no wide gap parts."""
    cells = line[:1]
    for before, piece in pairwise(line):
        gap = piece.x - before.x - before.width
        spaced = before.text[-1].isspace() or piece.text[0].isspace()
        if before.size and spaced and piece.text.strip() and gap > COLUMN_GAP * before.size:
            cells.append(piece)
        else:
            cells[-1] = cells[-1]._replace(text=cells[-1].text + piece.text)
    return cells


def _read_rows(header: Line, lines: Sequence[Line], start: int) -> tuple[list[list[str]], int]:
    """Return the table that starts at a line, if `header` names its columns, and where it ends."""
    names = [cell.text.strip() for cell in header]
    if len(names) < 2 or max(map(len, names)) > MAX_NAME_CHARS or _LIST_MARK.fullmatch(names[0]):
        return [], start
    rows = islice(_group_rows(lines, start), headers.LOOKAHEAD)
    # A row with no blanks shows where the columns are better than their names, often centred, do.
    model = next((row for row, _ in rows if len(row) == len(header)), header)
    placed = ((_place(row, header, model), end) for row, end in _group_rows(lines, start))
    found = takewhile(lambda each: each[0], placed)
    first = list(islice(found, headers.LOOKAHEAD))
    if headers.find([names, *(row for row, _ in first)]) != headers.Header(0, True):
        return [], start
    whole = [*first, *found]
    return [names, *(row for row, _ in whole)], whole[-1][1]


def _group_rows(lines: Sequence[Line], start: int) -> Iterator[tuple[Line, int]]:
    """Yield each row and the line after it, while they last. Cells come whole, left to right."""
    row: Line = []
    last = NOTHING
    for at in range(start, len(lines) + 1):
        line = lines[at] if at < len(lines) else []
        first = line[0] if line else NOTHING
        if 0 < last.y - first.y < LEADING * last.size and _measure(first, last) < last.size:
            row[-1] = row[-1]._replace(text=f"{row[-1].text.rstrip()}\n{first.text.strip()}")
            row += line[1:]
        elif not row or first.x > last.x + last.width / 2:
            row += line
        elif len(row) > 1:
            yield row, at
            row = list(line)
        else:
            return
        if not first.size:
            return
        last = line[-1]


def _place(row: Line, header: Line, model: Line) -> list[str]:
    """Return the text under each name, or nothing if a cell's column is in doubt."""
    columns = list(range(len(row)))
    if len(row) != len(header):
        nearest = [
            min(
                (_measure(cell, each[at]), at)
                for each in (header, model)
                for at in range(len(each))
            )
            for cell in row
        ]
        columns = [at for distance, at in nearest if distance < row[0].size]
    overlap = any(a.x + a.width * SURE_WIDTH > b.x for a, b in pairwise(row))
    if overlap or len(set(columns)) < len(row):
        return []
    lefts = [-inf, *(name.x for name in header)]
    rights = [*(max(a.x, b.x) for a, b in zip(header[1:], model[1:], strict=True)), inf]
    texts = [""] * len(header)
    for at, cell in zip(columns, row, strict=True):
        if not lefts[at] < cell.x < rights[at] - cell.width * SURE_WIDTH:
            return []
        texts[at] = cell.text.strip()
    return texts


def _measure(a: Piece, b: Piece) -> float:
    """Return how far two pieces are from lining up, whether at the left, centre or right."""
    return min(abs(a.x - b.x + (a.width - b.width) * at) for at in (0, 0.5, 1))
