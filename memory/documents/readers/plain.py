"""Text that is read as it stands: prose by its headings, and anything else by its lines."""

import json
import re

from memory.documents.readers.content import Content, Cut, Text

PROSE = {"", "txt", "text", "md", "markdown", "rst"}


def read(text: str, extension: str) -> Content:
    if extension in {"json", "jsonl", "ndjson"} and "\\u" in text:
        text = re.sub(r'"(?:[^"\\]|\\.)*"', _unescape, text)  # So that its letters can be found.
    prose = extension in PROSE or not extension.isalnum()
    return Content([Text("", text, Cut.HEADINGS if prose else Cut.LINES)])


def _unescape(string: re.Match[str]) -> str:
    try:
        return json.dumps(json.loads(string[0]), ensure_ascii=False)
    except ValueError:
        return string[0]
