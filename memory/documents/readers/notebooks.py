"""A Jupyter notebook: each cell, with the output that is text."""

import json
import re
from typing import Any

from memory.documents.readers import html
from memory.documents.readers.content import Content, Cut, Text, list_places

_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def read(text: str) -> Content:
    notebook = json.loads(text)
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    sections, pictured, heading = [], [], ""
    for number, cell in enumerate(cells, 1):
        source = _join(cell.get("source") or cell.get("input"))
        outputs = cell.get("outputs") or []
        if cell.get("cell_type") == "code":
            source = f"```\n{source}\n```" if source.strip() else ""
        elif found := re.search(r"^#{1,6} +(\S.{0,59})", source, re.MULTILINE):
            heading = f" ({found[1].strip()})"
        if shown := "\n".join(filter(None, map(_read_output, outputs))):
            source += f"\nOutput:\n{_COLOURS.sub('', shown)}"
        sections.append(Text(f"cell {number}{heading}", source, Cut.PARAGRAPHS))
        kinds = (kind for output in outputs for kind in output.get("data", ()))
        if cell.get("attachments") or any(kind.startswith("image/") for kind in kinds):
            pictured.append(number)
    return Content(sections, [list_places("Cells whose pictures were not read", pictured)])


def _read_output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{output['ename']}: {output.get('evalue', '')}"
    data = output.get("data", {})
    plain, page = _join(output.get("text") or data.get("text/plain")), _join(data.get("text/html"))
    if "text/markdown" in data:
        return _join(data["text/markdown"])
    # The plain form of a rich output may be only its object's name, such as <Figure>.
    unhelpful = not plain or re.fullmatch(r"<.*>", plain)
    return html.convert_to_markdown(page) if unhelpful or "<table" in page else plain


def _join(lines: list[str] | str | None) -> str:
    return "".join(lines or "").rstrip()
