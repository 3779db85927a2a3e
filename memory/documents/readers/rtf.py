"""Rich Text. The library reads the body, once what it would drop or run together is marked."""

import codecs
import re
from dataclasses import dataclass
from itertools import groupby, zip_longest

from memory.documents.readers import formulas, tables
from memory.documents.readers.content import CUT_SHORT, Content, Text, count_unread

# Private characters, which stand for a paragraph in a table, and the end of a cell or a row.
_INSIDE, _CELL, _ROW = "\U000f0000", "\U000f0001", "\U000f0002"
_EDGES = "\U000f0003"  # Before where a row's cells end, with "^" for those merged with one above.
SAME_EDGE = 60  # Twips.
_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_ASIDES = {"footnote": "Note: ", "annotation": "Comment: ", "shptxt": ""}
_ASIDES |= {side + page: "" for side in ("header", "footer") for page in ("", "l", "r", "f")}
_REPLACED = {"intbl": _INSIDE, "cell": _CELL, "nestcell": " "}
_LINK = re.compile(r'HYPERLINK "(https?://[^"{}]+)"')


@dataclass
class _Style:
    sink: list[str]
    mark: str = ""  # "strike", "super" or "deleted".
    ending: str | None = None  # For a field, what to write after it: a link's address.


def read(data: bytes) -> Content:
    from striprtf.striprtf import remove_pict_groups, rtf_to_text

    # Some programs write letters as bytes, where the format wants them escaped.
    source = remove_pict_groups(data.removeprefix(codecs.BOM_UTF8).decode("latin-1")).strip()
    source = re.sub(r"[\x80-\xff]+", _escape, source)
    marked, complete = _mark(source)
    text = rtf_to_text(marked, errors="replace")
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins emoji.
    notes = [
        "" if complete else CUT_SHORT,
        count_unread("formula", len(re.findall(rb"\\mmath\b", data))),
        count_unread("picture", data.count(b"\\pict") - data.count(b"\\nonshppict")),
    ]
    return Content([Text("", _format_tables(re.sub("~~ ~~|\xad", "", text)))], notes)


def _escape(letters: re.Match[str]) -> str:
    raw = letters[0].encode("latin-1")
    try:
        units = raw.decode().encode("utf-16-be")
    except UnicodeDecodeError:
        return "".join(f"\\'{byte:02x}" for byte in raw)
    codes = (int.from_bytes(units[at : at + 2]) for at in range(0, len(units), 2))
    return "{\\uc0" + "".join(f"\\u{code} " for code in codes) + "}"


def _mark(source: str) -> tuple[str, bool]:
    """Move notes, margins and text boxes to the end. Return that, and whether the file is whole."""
    body: list[str] = []
    asides: list[list[str]] = []
    stack, edges = [_Style(body)], ""
    for token in _TOKEN.finditer(source):
        text, word, style = token[0], token[1], stack[-1]
        if text == "{":
            stack.append(_Style(style.sink, style.mark))
        elif text == "}":
            style.sink.append(style.ending or "")
            _set_mark(style, stack[-2].mark if len(stack) > 1 else "")
            if len(stack) <= 2:
                break
            stack.pop()
            if style.sink is not stack[-1].sink:
                stack[-1].sink.append("}")
        elif word in _ASIDES:
            style.sink = [f"\\par\\par {{{_ASIDES[word]}"]
            asides.append(style.sink)
            continue
        elif word in {"strike", "striked", "super", "deleted", "nosupersub", "plain"}:
            ends = token[2] == "0" or word in {"nosupersub", "plain"}
            if not ends or word == "plain" or style.mark[:5] == word.removeprefix("no")[:5]:
                _set_mark(style, "" if ends else word.replace("striked", "strike"))
        elif word in {"trowd", "clvmrg", "cellx"}:
            edges = {"trowd": "", "clvmrg": f"{edges}^"}.get(word, f"{edges}{token[2] or 0} ")
        elif word == "row":
            text = f"{{{_EDGES}{edges}{_ROW}}}"
        elif word in _REPLACED:
            text = f"{{{_REPLACED[word]}}}"
        elif word == "outlinelevel":
            text = f"{{{'#' * min(int(token[2] or 0) + 1, 6)} }}" if token[2] != "9" else ""
        elif word == "up" and token[2] != "0":
            _set_mark(style, "super")
        elif not word and (link := _LINK.search(text)):
            field = next((each for each in reversed(stack) if each.ending is not None), style)
            field.ending = f" ({link[1]})"
        elif word == "field":
            style.ending = ""
        elif word == "fldinst":  # The library's pattern for links swallows what lies between two.
            text = "\\fldinst\\* "
        elif style.mark == "deleted" and (not word or word == "u"):
            continue
        elif style.mark == "super" and not word and formulas.is_script(text.lstrip("\r\n")):
            text = f"^{text}"
        style.sink.append(text)
    else:
        return "".join(body), False
    return "".join([*body, *dict.fromkeys(map("".join, asides)), "}"]), True


def _set_mark(style: _Style, mark: str) -> None:
    if (style.mark == "strike") != (mark == "strike"):
        style.sink.append("{~~}" if mark == "strike" else "{~~ }")
    style.mark = mark


def _format_tables(text: str) -> str:
    lines = []
    for piece in text.split(_ROW):
        if _CELL not in piece:
            lines += piece.partition(_EDGES)[0].split("\n")
            continue
        # The row starts at its first paragraph that is in the table.
        first = min(at for mark in (_INSIDE, _CELL) if (at := piece.find(mark)) >= 0)
        start = piece.rfind("\n", 0, first) + 1
        lines += [*piece[:start].splitlines(), piece[start:]]
    blocks = []
    for is_table, group in groupby(lines, lambda line: _CELL in line):
        plain = [line.replace(_INSIDE, "") for line in group]
        blocks.append(f"\n{tables.format_table(_align(plain))}\n" if is_table else "\n".join(plain))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(blocks).replace("~~~~", "")).strip()


def _align(lines: list[str]) -> list[list[str]]:
    """Put each cell in its column. A merged cell is only a wider one, which shifts those after."""
    parted = [line.partition(_EDGES) for line in lines]
    grid = [int(e.lstrip("^")) for e in max((edges.split() for *_, edges in parted), key=len)]
    rows: list[list[str]] = []
    for text, _, edges in parted:
        row: list[str] = []
        for cell, edge in zip_longest(text.split(_CELL), edges.split(), fillvalue=""):
            above = rows[-1][len(row) : len(row) + 1] if rows and edge.startswith("^") else []
            row += above or [cell]
            right = int(edge.lstrip("^") or 0) + SAME_EDGE
            row += [""] * (sum(each <= right for each in grid) - len(row))
        rows.append(row)
    return rows
