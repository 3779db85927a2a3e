"""Tables as text in which every passage says what its columns are."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from memory.documents import splitting
from memory.documents.readers import headers
from memory.documents.readers.content import Content, Rows
from memory.documents.readers.headers import Row
from memory.errors import Unreadable
from memory.formats.secrets import redact
from memory.model import estimate_tokens

MAX_LABELLED_CHARS = 40_000_000


def read_sheet(place: str, numbered: Iterable[tuple[int, Row]]) -> Content:
    """Write each row of a sheet with its columns' names."""
    tidied = ((number, _tidy(row)) for number, row in numbered)
    filled = [(number, row) for number, row in tidied if row]
    numbers, rows = [number for number, _ in filled], [row for _, row in filled]
    header = headers.find(rows)
    lines: list[tuple[int | str, str]] = []
    names: Row = []
    size = 0
    flags = list(_flag_headers(numbers, rows, header.at if header else -1))
    for at, starts in enumerate(flags):
        second = (
            at > 0 and flags[at - 1] and headers.continues(rows[at - 1], *_get_with_below(rows, at))
        )
        alone = sum(map(bool, rows[at])) == 1 and at > 0 and numbers[at] > numbers[at - 1] + 1
        title = (
            alone
            and at + 1 < len(rows)
            and headers.starts_table(*_get_with_below(rows, at + 1), True)
        )
        lines.append((numbers[at], label(rows[at], [] if starts or second or title else names)))
        if starts or second:
            grouped = second or (at > 0 and _needs_groups(rows[at], rows[at - 1]))
            names = _add_groups(rows[at], rows[at - 1]) if grouped else rows[at]
        size += len(lines[-1][1])
        if size > MAX_LABELLED_CHARS:
            raise Unreadable(
                f"With its columns' names it has over {MAX_LABELLED_CHARS:,} characters, "
                "the most for a table."
            )
    note = ""
    if header and not header.sure:
        where = f" of {place}" if place else ""
        note = f"Row {numbers[header.at]}{where} was taken to name the columns."
    return Content([Rows(place, "row", lines)], [note])


def format_table(rows: Iterable[Row], marked: int = 0) -> str:
    """Write a document's table in Markdown. Its first `marked` rows are known to be its header."""
    table = [row for row in map(_tidy, rows) if row]
    if not table:
        return ""
    if 1 < marked < len(table):
        columns = zip_longest(*table[:marked], fillvalue="")
        table[:marked] = [[" ".join(filter(None, dict.fromkeys(each))) for each in columns]]
    found = headers.find(table)
    at = 0 if marked and len(table) > 1 else found.at if found else None
    if at is None:
        return "\n".join(map(_format_row, table))
    titles, names, body = table[:at], table[at], table[at + 1 :]
    labelled = [label(row, names) for row in body]
    # A long header would crowd out its rows, and a secret is known only by the name beside it.
    too_long = estimate_tokens(_format_row(names)) >= splitting.HEADER_TOKENS
    if too_long or any(redact(line) != line for line in labelled):
        return "\n".join([*map(_format_row, [*titles, names]), *labelled])
    rule = ["---"] * max(len(names), 2)
    return "\n".join(map(_format_row, [*titles, names, rule, *body]))


def label(row: Row, names: Row) -> str:
    pairs = zip_longest(names[: len(row)], row, fillvalue="")
    return "; ".join(
        f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in pairs if cell
    )


def _flag_headers(numbers: Sequence[int], rows: Sequence[Row], first: int) -> Iterator[bool]:
    """Yield whether each row is a header. Further tables may follow the first, after a gap."""
    for at, row in enumerate(rows):
        if at <= first or at == 0:
            yield at == first
            continue
        gap = numbers[at] > numbers[at - 1] + 1
        titled = at > 1 and sum(map(bool, rows[at - 1])) == 1
        titled = titled and numbers[at - 1] > numbers[at - 2] + 1
        repeated = first >= 0 and row == rows[first]
        yield repeated or (
            (gap or titled) and headers.starts_table(*_get_with_below(rows, at), titled)
        )


def _get_with_below(rows: Sequence[Row], at: int) -> tuple[Row, Sequence[Row]]:
    return rows[at], rows[at + 1 : at + 4]


def _needs_groups(names: Row, above: Row) -> bool:
    filled = list(filter(None, names))
    return len(set(filled)) < len(filled) and sum(map(bool, above)) > 1


def _add_groups(names: Row, above: Row) -> Row:
    """Tell apart columns of one name by the row above, which names each group at its start."""
    joined, group = [], ""
    for over, name in zip_longest(above, names, fillvalue=""):
        group = over or group
        joined.append(name if group == name else f"{group} {name}".strip())
    return joined


def _tidy(row: Row) -> list[str]:
    cells = [" ".join(cell.split()) if cell else "" for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _format_row(row: Row) -> str:
    # Markdown takes a pipe that opens a line for a border, so an empty first cell needs two.
    cells = " | ".join(cell.replace("|", "\\|") for cell in row)
    return cells if row[0] else f"|{cells}"
