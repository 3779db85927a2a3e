"""An OpenClaw workspace: notes that the agent wrote, in free Markdown."""

import re
from collections.abc import Iterator

from memory.importers import history
from memory.importers.bundle import Bundle, Entry
from memory.importers.fields import parse_time
from memory.importers.history import Note, Profile, Record, Skipped

NAME = "openclaw"
DATED = r"\d{4}-\d\d-\d\d.*\.md"
ABOUT_THE_AGENT = r"(soul|identity|agents|tools|heartbeat|bootstrap|boot)\.md"
_IN_MEMORY = re.compile(r"(?:^|/)(memory/.*)", re.IGNORECASE)


def matches(bundle: Bundle) -> bool:
    notes = bundle.find_all(rf"memory\.md|user\.md|soul\.md|{DATED}")
    return bool(notes) or any(_IN_MEMORY.search(each.path) for each in bundle.find_all(r".*\.md"))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    for entry in bundle.find_all(r".*\.md"):
        name = _get_name(entry)
        if "/" not in name and re.fullmatch(ABOUT_THE_AGENT, entry.name):
            skipped["files that describe the agent"] += 1
        elif "/" not in name and not re.fullmatch(rf"memory\.md|user\.md|{DATED}", entry.name):
            skipped["files outside the memory folder"] += 1
        else:
            with history.skip_damaged(skipped):
                text = entry.read_text()
                if name.lower() == "user.md":
                    yield Profile(text)
                else:
                    yield Note(
                        name, text, parse_time(entry.name[:10]) if "-" in entry.name else None
                    )


def _get_name(entry: Entry) -> str:
    inside = _IN_MEMORY.search(entry.path)
    name = inside[1] if inside else entry.path.rpartition("/")[2]
    while deeper := _IN_MEMORY.search(name[1:].partition("/")[2]):  # A wrapper called "memory".
        name = deeper[1]
    top = re.fullmatch(rf"memory/(user\.md|{ABOUT_THE_AGENT})", name, re.IGNORECASE)
    return top[1] if top else name
