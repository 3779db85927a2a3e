"""Excel workbooks: each sheet's rows, with values as they are shown, and its comments."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from html import unescape
from typing import Any
from zipfile import ZipFile

from memory.documents.readers import drawings, package, tables
from memory.documents.readers.content import (
    Content,
    Section,
    Text,
    count_unread,
    format_duration,
    format_link,
    list_places,
)
from memory.errors import Unreadable

MAX_CELLS = 2_000_000
Cells = dict[int, dict[int, str]]  # By row and column, from 1.
Range = tuple[int, int, int]  # A column, and the first and last rows merged in it.
Link = tuple[int, int, str]  # A row, a column and an address.

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb"(?:</f>|<f [^<>]*/>)(?:<v ?/>|<v></v>)?</c>")
_BLANK_RESULT = re.compile(rb'<c r="(\w+)"[^<>]* t="str"')  # Such as that of =IF(A1,"x","").
_LINK = re.compile(rb"<(?:\w+:)?hyperlink ([^<>]+)>")
_LINK_FORMULA = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>HYPERLINK\(([^<>]+)')
_CURRENCY = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$€£¥₹])")


def read_xlsx(data: bytes, archive: ZipFile) -> Content:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    warnings.filterwarnings("ignore", module="openpyxl")  # Of features that it would not save.
    links = package.read_links(archive, "xl/workbook.xml")
    listed = package.parse_plain(archive.read("xl/workbook.xml")).iter("sheet")
    paths = {each.get("name"): links[each.attrib["r:id"]].path for each in listed}
    check_cells(sum(archive.read(path).count(b"<c ") for path in paths.values()))
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    formulas = None
    sheets, uncalculated = [], []
    for sheet in book.worksheets:
        xml, cells = archive.read(paths[sheet.title]), defaultdict[int, dict[int, str]](dict)
        for cell in _list_cells(sheet):
            text = format_value(cell.value, cell.number_format or "")
            cells[cell.row][cell.column] = f"~~{text}~~" if cell.font.strike else text
        if _UNCALCULATED.search(xml):  # Programs other than spreadsheets save no results.
            formulas = formulas or load_workbook(io.BytesIO(data), read_only=True)
            blank = {each.decode() for each in _BLANK_RESULT.findall(xml)}
            if _add_formulas(cells, formulas[sheet.title], blank):
                uncalculated.append(sheet.title)
        _add_links(cells, _list_links(xml, package.read_addresses(archive, paths[sheet.title])))
        merged = (range_boundaries(each.decode()) for each in _MERGED.findall(xml))
        _fill_down(cells, ((left, top, bottom) for left, top, _, bottom in merged))
        sheets.append(_read_sheet(sheet.title, cells, _read_remarks(archive, paths[sheet.title])))
    pictures = sum(name.startswith("xl/media/") for name in archive.namelist())
    return join_sheets(
        sheets,
        list_places("Sheets with formulas whose results were not saved", uncalculated),
        count_unread("picture", pictures),
    )


def read_xls(data: bytes) -> Content:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Unreadable("The spreadsheet is locked with a password.") from None
        raise

    def format_cell(cell: Any) -> str:
        value, style = cell.value, book.format_map.get(book.xf_list[cell.xf_index].format_key)
        pattern = (style and style.format_str) or ""
        if cell.ctype == xlrd.XL_CELL_DATE and "[h" in pattern.lower():
            value = timedelta(days=value)
        elif cell.ctype == xlrd.XL_CELL_DATE and 0 <= value < 2_958_466:  # Up to the year 9999.
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = moment.time() if value < 1 else moment
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code.get(value, "#N/A")
        text = format_value(value, pattern)
        font = book.font_list[book.xf_list[cell.xf_index].font_index]
        return f"~~{text}~~" if font.struck_out else text

    sheets = []
    for sheet in book.sheets():
        cells = {
            number: {at: format_cell(cell) for at, cell in enumerate(row, 1) if cell.value != ""}
            for number, row in enumerate(sheet.get_rows(), 1)
        }
        links = sheet.hyperlink_map.items()
        _add_links(cells, ((n + 1, at + 1, each.url_or_path or "") for (n, at), each in links))
        _fill_down(cells, ((left + 1, top + 1, end) for top, end, left, _ in sheet.merged_cells))
        remarks = (
            f"Comment on {xlrd.cellname(*at)}: {note.text}"
            for at, note in sheet.cell_note_map.items()
        )
        sheets.append(_read_sheet(sheet.name, cells, remarks))
    return join_sheets(sheets)


def read_xml(data: bytes) -> Content:
    """Read Excel's XML of 2003, which many sites export as XLS."""
    sheets = []
    for sheet in package.parse_plain(data.lstrip()).iter("Worksheet"):
        cells: Cells = defaultdict(dict)
        number, remarks = 0, []
        for row in sheet.iter("Row"):
            number, column = int(row.get("Index", number + 1)), 0
            for cell in row.iterfind("Cell"):
                column = int(cell.get("Index", column + 1))
                text = "".join(part for each in cell.iterfind("Data") for part in each.itertext())
                text = text.removesuffix("T00:00:00.000")
                cells[number][column] = format_link(text, cell.get("HRef", ""))
                column += int(cell.get("MergeAcross", 0))
                for comment in cell.iterfind("Comment"):
                    remarks.append(f"Comment on row {number}: {''.join(comment.itertext())}")
        sheets.append(_read_sheet(sheet.get("Name", ""), cells, remarks))
    return join_sheets(sheets)


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"It has over {MAX_CELLS:,} cells, the most for a spreadsheet.")


def join_sheets(sheets: Iterable[Content], *notes: str) -> Content:
    sections: list[Section] = []
    found: list[str] = []
    for sheet in sheets:
        sections += sheet.sections
        found += sheet.notes
    return Content(sections, [*notes, *found])


def format_value(value: object, pattern: str) -> str:
    """Write a cell's value with the meaning that its format gives it, and all its digits."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return f"{value.date()} {format_value(value.time(), '')}".removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("seconds").removesuffix(":00")
    if isinstance(value, timedelta):
        return "-" * (value.days < 0) + format_duration(round(abs(value.total_seconds())))
    if not isinstance(value, int | float):
        return str(value)
    pattern = pattern.partition(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", pattern):
        return f"{value * 100:.13g}%"
    digits = str(value) if isinstance(value, int) else f"{value:.15g}"
    if re.fullmatch("0+", pattern):  # Postcodes and the like.
        return digits.zfill(len(pattern))
    if re.search(r"[0#],+(?![0#?,])", pattern):  # Shown in thousands: its unit is not the value's.
        return digits
    if (fixed := re.search(r"0\.(0+)", pattern)) and round(value, len(fixed[1])) == value:
        digits = f"{value:.{len(fixed[1])}f}"
    if currency := _CURRENCY.search(pattern):
        return f"{digits} {currency[1] or currency[2]}"
    unit = re.search(r'[0#] ?(?:\\ )?"([^"]+)"', pattern)
    return f"{digits} {unit[1].strip()}" if unit else digits


def _list_cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare too few rows, or millions too many.
    return (cell for row in sheet.iter_rows() for cell in row if cell.value is not None)


def _add_formulas(cells: Cells, sheet: Any, blank: set[str]) -> bool:
    """Put each formula that has no result in its cell. Return whether there were any."""
    missing = [
        cell
        for cell in _list_cells(sheet)
        if cell.data_type == "f"
        and cell.column not in cells[cell.row]
        and cell.coordinate not in blank
    ]
    for cell in missing:
        cells[cell.row][cell.column] = str(getattr(cell.value, "text", cell.value))
    return bool(missing)


def _list_links(xml: bytes, addresses: dict[str, str]) -> Iterator[Link]:
    """Yield an XLSX sheet's links, which openpyxl skips when it streams a sheet."""
    from openpyxl.utils import coordinate_to_tuple

    for tag in _LINK.findall(xml):
        fields = dict(re.findall(r'(\w+)="([^"]*)"', tag.decode()))
        if address := addresses.get(fields.get("id", "")):
            anchor = f"#{unescape(fields['location'])}" if fields.get("location") else ""
            row, column = coordinate_to_tuple(fields["ref"].partition(":")[0])
            yield row, column, address + anchor
    for cell, arguments in _LINK_FORMULA.findall(xml):
        if literal := re.match(r'"([^"]+)" *[,)]', unescape(arguments.decode())):
            row, column = coordinate_to_tuple(cell.decode())
            yield row, column, literal[1]


def _add_links(cells: Cells, links: Iterable[Link]) -> None:
    for number, column, address in links:
        if text := cells.get(number, {}).get(column):
            cells[number][column] = format_link(text, address)


def _fill_down(cells: Cells, merged: Iterable[Range]) -> None:
    """Give a cell that spans several rows to each of them."""
    for column, top, bottom in merged:
        if value := cells.get(top, {}).get(column):
            for number in range(top + 1, bottom + 1):
                if cells.get(number):
                    cells[number][column] = value


def _read_remarks(archive: ZipFile, path: str) -> Iterator[str]:
    """Yield a sheet's comments and text boxes."""
    for link in package.read_links(archive, path).values():
        if link.kind == "comments":
            for comment in package.parse_plain(archive.read(link.path)).iter("comment"):
                words = "".join(each.text or "" for each in comment.iter("t"))
                yield f"Comment on {comment.get('ref')}: {words}"
        elif link.kind == "drawing":
            yield drawings.read_paragraphs(drawings.load(archive, link.path))


def _read_sheet(name: str, cells: Cells, remarks: Iterable[str]) -> Content:
    place, columns = f"sheet {name}", sorted({at for row in cells.values() for at in row})
    rows = ((n, [row.get(at, "") for at in columns]) for n, row in sorted(cells.items()))
    sections, notes = tables.read_sheet(place, rows)
    return Content([*sections, Text(place, "\n".join(remarks))], notes)
