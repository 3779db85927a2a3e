"""Which row of a table names its columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

Row = Sequence[str]

LOOKAHEAD = 30  # Rows that may be titles, and rows that show what a column holds.
MOST_REMARKS = 10
_WORDS, _NUMBER = "words", "number"
_COMMON_NAMES = frozenset(
    """account address age amount answer author category city code comment company contact cost
    count country customer date day department description details email id item key label location
    name note number owner person phone place price product qty quantity question role status
    subject surname task team time title topic total town type value what when where who year
    adresse betrag ciudad datum fecha nom nombre nome ort stadt ville имя""".split()  # noqa: SIM905
)
_NUMERIC = re.compile(
    r"[-−+(]?(?:[$€£¥₹]|[A-Z]{3} )? ?[-−]?[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)? ?(?:[%$€£)]|[A-Z]{3})?"
)
_CONTACT = re.compile(r"\S+@\S+\.\w+|\+[\d ()-]{7,}|(?:\(?\d{3}\)?[ -])+\d{4}")
_YEAR = re.compile(r"(?:19|20)\d\d")


class Header(NamedTuple):
    at: int
    sure: bool


def find(rows: Sequence[Row]) -> Header | None:
    """Find the header among a table's first rows, none of them empty. Titles may stand above it."""
    rows = rows[: 2 * LOOKAHEAD]
    wide = [at for at, row in enumerate(rows[:LOOKAHEAD]) if _count_filled(row) > 1]
    if not wide:
        return None
    first = wide[0]
    if (named := _find_named_below(rows, wide)) is not None:
        return Header(named, True)
    for at in wide[1:]:  # Remarks such as "Account,1234" are narrower than the header below them.
        if _count_filled(rows[at]) > max(map(_count_filled, rows[:at])) and _outranks(
            rows, at, first
        ):
            return Header(at, True)
    row, below = rows[first], rows[first + 1 :]
    if first and not rows[first - 1][0] and len(row) == 2 and _has_values(row, below):
        return Header(first - 1, True)  # One name, and none over the first column.
    if not below:
        return None
    # No header names a column by a phone number or an e-mail address.
    personal = any(_CONTACT.fullmatch(cell) for cell in row) and not _count_common(row)
    if personal or _has_values(row, below) or _is_list_of_fields(rows[first:]):
        return None
    # One sign may be chance, as in "Ida,Product owner,Ayr" or "Bakery,pending" above prices.
    common, contrasts = _count_common(row), _count_contrasts(row, below)
    if common or contrasts:
        unlike = len({cell[0].isupper() for cell in row if cell[:1].isalpha()}) > 1
        by_chance = common == 1 and not _count_common(row, words=1)
        doubtful = (unlike and not common) if contrasts else by_chance
        return Header(first, not doubtful)
    repeats = any(set(enumerate(row)) & set(enumerate(each)) - _list_blanks(row) for each in below)
    return None if repeats and row not in below else Header(first, False)


def starts_table(row: Row, below: Sequence[Row], titled: bool) -> bool:
    """Return whether a row that follows a gap is the header of another table."""
    if (
        _count_filled(row) < 2
        or not below
        or any(_get_shape(cell) != _WORDS for cell in row if cell)
    ):
        return False
    common = _count_common(row)
    return common > _count_filled(row) / 2 or bool(
        (common or titled) and _count_contrasts(row, below)
    )


def continues(above: Row, row: Row, below: Sequence[Row]) -> bool:
    """Return whether a row names the columns within the groups that the header above names."""
    in_gaps = any(cell and not any(above[column : column + 1]) for column, cell in enumerate(row))
    in_words = all(_get_shape(cell) == _WORDS for cell in row)
    return in_gaps and in_words and _count_contrasts(row, below) == _count_filled(row) > 1


def _find_named_below(rows: Sequence[Row], wide: Sequence[int]) -> int | None:
    """Find a header under remarks as wide as itself, such as a title with a comma in it."""
    for above, at in enumerate(wide[1:MOST_REMARKS], 1):
        row, below = rows[at], rows[at + 1 :]
        remarks = [rows[each] for each in wide[:above]]
        if not all(_is_remark(each, below) for each in remarks):
            return None
        in_words = all(_get_shape(cell) == _WORDS for cell in row if cell)
        is_field = next(filter(None, row)).endswith(":")
        if len(below) > 1 and in_words and not is_field and _count_contrasts(row, below):
            named = _count_common(row, words=1) or all(_is_field(each) for each in remarks)
            if named and _count_filled(row) >= max(map(_count_filled, below[:LOOKAHEAD])):
                return at
    return None


def _is_remark(row: Row, below: Sequence[Row]) -> bool:
    """Return whether it is a field or a dated title, which neither names nor fills the columns."""
    dated = any(_YEAR.search(cell) and _get_shape(cell) != _NUMBER for cell in row)
    titled = dated and not _count_common(row, words=1) and not _has_values(row, below)
    return _count_filled(row) == 2 and (_is_field(row) or titled)


def _is_field(row: Row) -> bool:
    first, *_, last = filter(None, row)
    return first.endswith(":") and not last.endswith(":")


def _outranks(rows: Sequence[Row], at: int, first: int) -> bool:
    """Return whether a wider row further down is the header, rather than a row with more in it."""
    row, below = rows[at], rows[at + 1 :]
    if not below or _has_values(row, below):
        return False
    if _count_common(row) > max(_count_common(rows[first]), 1):
        return True
    widest_above = max(map(_count_filled, rows[:at]))
    wider = sum(_count_filled(each) > widest_above for each in below)
    named = _count_contrasts(row, below) or _count_common(row) > _count_common(rows[first])
    return wider > len(below) / 2 and bool(named)


def _has_values(row: Row, below: Sequence[Row]) -> bool:
    """Return whether it holds a number, a date or the like, as the rows below do in that column."""
    numbers = [cell for cell in row if _get_shape(cell) == _NUMBER]
    years = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    counted = len(numbers) > 2 and numbers == [str(n + 1) for n in range(len(numbers))]
    named = _count_common(row) >= _count_filled(row) / 2
    for column, cell in enumerate(row):
        shape = _get_shape(cell)
        if cell and shape != _WORDS and shape == _get_usual_shape(below, column):
            under = [each[column] for each in below if column < len(each)]
            period = (years or named) and _YEAR.fullmatch(cell)
            if not (counted and shape == _NUMBER) and (
                not period or all(map(_YEAR.fullmatch, under))
            ):
                return True
    return False


def _is_list_of_fields(rows: Sequence[Row]) -> bool:
    """Return whether the names run down the first of two columns, as on a form."""
    if any(_count_filled(row) > 2 for row in rows) or _count_common(rows[0]) == 2:
        return False
    labels = [next(filter(None, row)) for row in rows]
    return sum(each.endswith(":") or _count_common([each]) for each in labels) > len(rows) / 2


def _count_contrasts(row: Row, below: Sequence[Row]) -> int:
    """Count the cells that stand over a column of values unlike themselves."""
    return sum(
        _get_usual_shape(below, column) not in {"", _WORDS}
        for column, cell in enumerate(row)
        if cell
    )


def _count_common(row: Row, words: int = 2) -> int:
    """Count the cells of up to so many words that end in a usual name for a column."""
    names = (re.findall(r"[^\W_]+", cell.lower()) for cell in row)
    return sum(
        0 < len(name) <= words
        and not {name[-1], name[-1].removesuffix("s")}.isdisjoint(_COMMON_NAMES)
        for name in names
    )


def _get_usual_shape(rows: Sequence[Row], column: int) -> str:
    cells = (row[column] for row in rows[:LOOKAHEAD] if column < len(row) and row[column])
    return next((shape for shape, _ in Counter(map(_get_shape, cells)).most_common(1)), "")


def _get_shape(cell: str) -> str:
    """Return what sort of value it is. Dates, codes and phone numbers go by their patterns."""
    if _NUMERIC.fullmatch(cell):
        return _NUMBER
    if re.fullmatch(r"\S+@\S+|https?://\S+", cell):
        return "address"
    if cell.lower() in {"true", "false", "yes", "no"}:
        return "truth"
    if not re.search(r"\d", cell):
        return _WORDS
    return re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", re.sub(r"\d+", "9", cell))


def _list_blanks(row: Row) -> set[tuple[int, str]]:
    return {(column, "") for column in range(len(row))}


def _count_filled(row: Row) -> int:
    return sum(map(bool, row))
