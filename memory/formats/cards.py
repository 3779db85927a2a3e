"""The title on a session's card."""

import re

from memory.formats.escaping import unescape

TITLE = re.compile(r"^#(?: (.*))?$", re.MULTILINE)


def parse_title(card: str) -> str:
    heading = TITLE.search(card)
    return unescape(heading[1] or "").strip() if heading else ""
