"""CSV and its relatives, whichever separator they use."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress

from memory.documents.readers import headers, tables
from memory.documents.readers.content import Content, Cut, Text, list_places

SEPARATORS = "\t;|,"  # The rarer in ordinary text, the earlier.
SAMPLE_CHARS = 50_000


def read(text: str, extension: str) -> Content:
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _choose_separator(text[:SAMPLE_CHARS], extension)
    try:
        rows, broken = _parse(text, separator)
    except csv.Error:
        note = "A cell is too long for a table, so it was read as lines."
        return Content([Text("", text, Cut.LINES)], [note])
    # Spreadsheets keep the zeros of ="007".
    plain = (
        [cell[2:-1] if cell[:2] + cell[-1:] == '=""' else cell for cell in row] for row in rows
    )
    sections, notes = tables.read_sheet("", enumerate(plain, 1))
    unclosed = list_places("Rows with a stray quote, whose columns may be misread", broken)
    return Content(sections, [*notes, unclosed])


def is_tabbed(text: str) -> bool:
    """Return whether every line has the same columns, parted by tabs and not just indented."""
    lines = [line for line in text[:SAMPLE_CHARS].split("\n")[:-1] if line.strip()]
    tabs = {line.count("\t") for line in lines}
    if len(lines) < 3 or len(tabs) > 1 or "\t" not in lines[0].strip():
        return False
    header = headers.find([line.split("\t") for line in lines])
    return bool(header and header.sure)


def _parse(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """Return the rows, and the numbers of those whose quotes don't pair up."""
    lines = io.StringIO(text).readlines()
    rows: list[list[str]] = []
    broken: list[int] = []
    at = 0
    while at < len(lines):
        start, rest = at, (lines[n] for n in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                rows.append(row)
                at = start + reader.line_num
        except csv.Error:  # Read that line alone, or its quote would swallow the rows after it.
            rows += csv.reader([lines[at]], delimiter=separator, skipinitialspace=True)
            if lines[at].count('"') % 2:
                broken.append(len(rows))
            at += 1
    return rows, broken


def _choose_separator(sample: str, extension: str) -> str:
    """Choose the one that splits the most rows, and most evenly."""
    if extension in {"tsv", "tab"} and "\t" in sample:
        return "\t"
    # Commas that are all decimal marks, or all followed by a space, are likely part of the text.
    bare_commas = bool(re.search(r",(?! )(?:(?<!\d,)|(?!\d))", re.sub(r'"[^"]*"', "x", sample)))

    def rate(separator: str) -> tuple[float, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
            widths.update(len(row) for row in rows if len(row) > 1)
        width, even = widths.most_common(1)[0] if widths else (0, 0)
        weight = 0.7 if separator == "," and not bare_commas else 1
        return weight * (widths.total() + even), width

    best = max(SEPARATORS, key=rate)
    return best if rate(best)[0] else ","
