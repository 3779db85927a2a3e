"""CSV, spreadsheets, and the tables within documents."""

import io
import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
import xlwt
from openpyxl.comments import Comment
from openpyxl.styles import Font

from memory.documents import splitting
from memory.model import estimate_tokens
from tests.support.exports import zipped
from tests.support.papers import read, read_text

CLEAN = "Bird,Seen,Count\nWren,2026-04-02,3\nRook,2026-04-05,12\n"
ROWS = "Bird: Wren; Seen: 2026-04-02; Count: 3\nBird: Rook; Seen: 2026-04-05; Count: 12"


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "Spring survey\n\n" + CLEAN,
        "Details,,Values\n" + CLEAN,
        "Spring survey,,\nRecorder,Ida,\n,,\n" + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in CLEAN.split()),
        CLEAN.replace(",", ", "),
        '"Bird","Seen","Count"\n"Wren" ,"2026-04-02",="3"\nRook,2026-04-05,12',
    ],
)
def test_a_csv_gives_the_same_rows_however_it_was_saved(saved, separator):
    parts, note = read("a.csv", saved.replace(",", separator))
    assert parts[0].text.endswith("Bird; Seen; Count\n" + ROWS)
    assert not note


@pytest.mark.parametrize(
    ("name", "saved", "last"),
    [
        ("a.tsv", "Name, given\tTown\nRoe, Ida\tAyr, UK", "Name, given: Roe, Ida; Town: Ayr, UK"),
        ("a.csv", "Name, given;Town\nRoe, Ida;Ayr, UK", "Name, given: Roe, Ida; Town: Ayr, UK"),
        ("a.csv", "1,5;2,5\n3,5;4,5", "3,5; 4,5"),
        ("a.csv", "Item,Tags\nHat,a;b;c\nCap,d;e;f", "Item: Cap; Tags: d;e;f"),
        (
            "a.csv",
            "Name,Town,,\nIda,Ayr,tall,kind\nJo,Rye,shy,calm",
            "Name: Jo; Town: Rye; shy; calm",
        ),
        ("a.csv", "Bird,Ring,\nWren,A12,thin\nRook,B7,old", "Bird: Rook; Ring: B7; old"),
        ("a.csv", ",Wrens,Rooks\nApril,3,4\nMay,5,6", "May; Wrens: 5; Rooks: 6"),
        ("a.csv", "Wood,2024,2025\nOak,3,4\nAsh,5,6", "Wood: Ash; 2024: 5; 2025: 6"),
        ("a.csv", "Wren,3\nRook,12\nOwl,1", "Owl; 1"),
        ("a.csv", "Ida,ida@example.com\nJo,jo@example.com", "Jo; jo@example.com"),
        ("a.csv", "Ida,Ayr\nJo,Rye\nAl,Ayr", "Al; Ayr"),
        ("a.csv", "Name,Ida\nPhone,none\nCity,Ayr", "City; Ayr"),
        ("a.csv", CLEAN + "\nCosts\nFeed,Paid\nSeed,4\nSuet,6", "Feed: Suet; Paid: 6"),
        (
            "a.csv",
            "Item,Q1,,Q2,\n,In,Out,In,Out\nHat,1,2,3,4",
            "Item: Hat; Q1 In: 1; Q1 Out: 2; Q2 In: 3; Q2 Out: 4",
        ),
        ("a.csv", "Survey, April 2026\nWood,Total\nOak,3\nAsh,5", "Wood: Ash; Total: 5"),
        ("a.csv", "Made:,2026-04-02\nBy:,Ida\n\nWood,Nests\nOak,3\nAsh,5", "Wood: Ash; Nests: 5"),
        ("a.csv", "Ida,555-0101\nJo,none\nAl,unknown", "Al; unknown"),
        ("a.txt", "Item\tCost\nHat\t4\nCap\t5\n", "Item: Cap; Cost: 5"),
        ("a.txt", "1.\tOak\n2.\tAsh\n3.\tElm\n", "3.\tElm"),
        (
            "a.xls",
            '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Row>'
            "<Cell><Data>Item</Data></Cell><Cell><Data>Cost</Data></Cell></Row>"
            '<Row><Cell Index="2"><Data>4</Data></Cell></Row></Worksheet></Workbook>',
            "Cost: 4",
        ),
        ("a.xls", "Item\tCost\nHat\t4", "Item: Hat; Cost: 4"),
    ],
)
def test_columns_are_named_only_by_a_header(name, saved, last):
    assert read_text(name, saved).split("\n")[-1] == last


def test_a_doubtful_header_and_a_stray_quote_are_named():
    for saved in ("Ida,Ayr\nJo,Rye", "Ida,Shop owner\nJo,Vet", "Hat,unpaid\nCap,4\nTie,5"):
        assert read("a.csv", saved).note == "Row 1 was taken to name the columns."
    parts, note = read("a.csv", 'Item,Cost\n"Hat,4\nCap,5')
    assert parts[0].text.endswith("Item: Cap; Cost: 5")
    assert note.endswith("may be misread: 2.")


def save(book):
    book.save(packed := io.BytesIO())
    return packed.getvalue()


def test_a_workbook_shows_values_as_formatted_and_says_what_it_lacks():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Feed"
    sheet.append(["Item", "Cost", "Share", "Due", "Code"])
    sheet.append(["Seed", 4.5, 0.07, date(2026, 4, 2), 42])
    sheet.append([None, "=B2*2", None, datetime.fromisoformat("2026-04-03 09:30")])
    sheet.merge_cells("A2:A3")
    for cell, pattern in {"B2": '"£"0.00', "C2": "0%", "E2": "0000"}.items():
        sheet[cell].number_format = pattern
    sheet["A2"].comment = Comment("Ask Ida", "Jo")
    book.create_sheet("Far")["XFD5000"] = "corner"

    assert read("a.xlsx", save(book)) == (
        [
            (
                "sheet Feed, rows 1-3",
                "Item; Cost; Share; Due; Code\n"
                "Item: Seed; Cost: 4.50 £; Share: 7%; Due: 2026-04-02; Code: 0042\n"
                "Item: Seed; Cost: =B2*2; Due: 2026-04-03 09:30",
            ),
            ("sheet Feed", "Comment on A2: Ask Ida"),
            ("sheet Far, row 5000", "corner"),
        ],
        "Sheets with formulas whose results were not saved: Feed.",
    )


def test_a_cell_that_is_struck_scaled_or_blank_by_formula_keeps_its_meaning():
    book = openpyxl.Workbook()
    book.active.append([40, 2500, '=IF(A1,"","x")'])
    book.active["A1"].font, book.active["B1"].number_format = Font(strike=True), '0,"k"'
    with zipfile.ZipFile(io.BytesIO(save(book))) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    calculated = {name: xml.replace('r="C1"', 'r="C1" t="str"') for name, xml in files.items()}
    assert read("a.xlsx", zipped(calculated)) == ([("sheet Sheet, row 1", "~~40~~; 2500")], "")


def test_a_cell_keeps_its_links_address():
    book = openpyxl.Workbook()
    book.active.append(["Plan", "https://b.example", '=HYPERLINK("https://c.example?a&b","Map")'])
    book.active["A1"].hyperlink = "https://a.example/plan?x=1&y=2"
    book.active["B1"].hyperlink = "https://b.example"
    with zipfile.ZipFile(io.BytesIO(save(book))) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    calculated = {
        name: re.sub("</f><v.*?</c>", "</f><v>Map</v></c>", xml.replace('r="C1"', 'r="C1" t="str"'))
        for name, xml in files.items()
    }
    assert read_text("a.xlsx", zipped(calculated)) == (
        "Plan (https://a.example/plan?x=1&y=2); https://b.example; Map (https://c.example?a&b)"
    )


def test_an_older_workbook_gives_the_same_rows_as_a_csv():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Birds")
    rows = [
        ["Bird", "Seen", "Count"],
        ["Wren", date(2026, 4, 2), 3],
        ["Rook", date(2026, 4, 5), 12],
    ]
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            pattern = "DD/MM/YY" if isinstance(value, date) else "General"
            sheet.write(number, column, value, xlwt.easyxf(num_format_str=pattern))
    assert read("a.xls", save(book)).parts == [
        ("sheet Birds, rows 1-3", f"Bird; Seen; Count\n{ROWS}")
    ]


@pytest.mark.parametrize(
    ("name", "opening", "row", "ending"),
    [
        ("a.md", "Bird | Ring\n-|-\n", "Wren{0} | {0}\n", "\n"),
        ("a.html", "<table><tr><th>Bird<th>Ring", "<tr><td>Wren{0}<td>{0}", "</table>"),
        ("a.rtf", r"{\rtf1 Bird\cell Ring\cell\row ", r"Wren{0}\cell {0}\cell\row ", ""),
    ],
)
def test_each_passage_of_a_table_has_its_header_and_no_other_does(name, opening, row, ending):
    after = "Later words. " * 150 + "}" * name.endswith("rtf")
    parts, _ = read(name, opening + "".join(map(row.format, range(100))) + ending + after)
    assert all(("Wren" in text) == text.startswith("Bird | Ring\n") for _, text in parts)
    assert sum(text.count("Wren") for _, text in parts) == 100
    assert max(estimate_tokens(text) for _, text in parts) <= splitting.PART_TOKENS


def test_a_secret_in_a_column_is_redacted():
    page = "<table><tr><th>Site<th>Password<tr><td>Bank<td>hunter2x</table>"
    assert read_text("a.html", page).endswith("Site: Bank; Password: [redacted]")
