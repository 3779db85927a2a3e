"""What the exports of ChatGPT and Claude share: an array of conversations, in one file or more."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from memory.importers import json_stream
from memory.importers.bundle import Bundle, DamagedFile, Entry

WRAPPERS = ("conversations", "items", "data")
LOOKED_AT = 50  # Folders and broken entries may come before the first conversation.


def find_files(bundle: Bundle, key: str) -> Iterator[Entry]:
    """Yield those whose conversations have the key, whatever they have been renamed to."""
    usual = bundle.find_all(r"conversations.*\.jsonl?")
    others = bundle.entries if len(bundle.entries) == 1 else bundle.find_all(r".*\.jsonl?")
    found = False
    for entry in usual or others:
        head = entry.read_head()
        if head[:1] not in {"[", "{"}:
            continue
        # A later part that is damaged must be reported, not passed over.
        plain = (found and usual) or re.search(rf'"{key}"\s*:\s*[\[{{]', head)
        if plain or ((usual or len(others) == 1) and _has_key(entry, key)):
            found = True
            yield entry


def read_conversations(bundle: Bundle, key: str) -> Iterator[dict[str, Any]]:
    for entry in list(find_files(bundle, key)):
        yield from json_stream.read_objects(entry, *WRAPPERS)


def _has_key(entry: Entry, key: str) -> bool:
    try:
        return any(
            key in each for each in islice(json_stream.read_objects(entry, *WRAPPERS), LOOKED_AT)
        )
    except DamagedFile:
        return False
