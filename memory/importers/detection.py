"""Telling the format from the content."""

from collections.abc import Iterator
from typing import Protocol

from memory.errors import InvalidInput
from memory.importers import json_stream
from memory.importers.bundle import Bundle
from memory.importers.history import Record, Skipped
from memory.importers.readers import (
    always_on,
    assistants,
    chatgpt,
    claude,
    discord_exporter,
    discord_package,
    openclaw,
    orbit,
    slack,
)

KNOWN = (
    "ChatGPT, Claude, Slack, DiscordChatExporter (JSON), Discord's data package, OpenClaw, Orbit, "
    "the always-on memory agent and Rosemary"
)
OTHER_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ")


class Reader(Protocol):
    NAME: str

    def matches(self, bundle: Bundle) -> bool: ...

    def read(self, bundle: Bundle, skipped: Skipped) -> Iterator[Record]: ...


# Those known by their layout go first, as they need not open many files.
READERS: tuple[Reader, ...] = (
    discord_package,
    slack,
    orbit,
    claude,
    chatgpt,
    discord_exporter,
    always_on,
    openclaw,
)


def detect(bundle: Bundle) -> Reader:
    if bundle.find_all(r"000001\.md"):
        raise InvalidInput(
            "These are Rosemary's own files without an export's manifest: use `rosemary export` "
            "for one person, or `rosemary restore` for a backup."
        )
    for reader in READERS:
        if reader.matches(bundle):
            if reader is claude and _has_chatgpt_too(bundle):
                raise InvalidInput("This holds Claude's export and ChatGPT's: import each alone.")
            return reader
    raise InvalidInput(_explain_refusal(bundle))


def _has_chatgpt_too(bundle: Bundle) -> bool:
    """Return whether ChatGPT's export is there as well as Claude's.

    Both name their file conversations.json, so one would be passed over in silence.
    """
    first = [next(assistants.find_files(bundle, key), None) for key in ("mapping", "chat_messages")]
    return first[0] is not None and first[0] is not first[1]


def _explain_refusal(bundle: Bundle) -> str:
    if not any(entry.size for entry in bundle.entries):
        return "There is nothing to import: it is empty."
    if len(bundle.entries) == 1 and bundle.entries[0].read_start(8).startswith(OTHER_ARCHIVES):
        return "Only ZIP archives can be read: unpack this one, and import the folder."
    for entry in bundle.find_all(r".*\.json")[:3]:
        if '"export_url"' in entry.read_head():
            return (
                f"{entry.path} only lists the parts of Claude's export: download the ZIPs that it "
                "links to, and import each of them, or their folder."
            )
        # A damaged file raises here, which names the line.
        is_empty = next(json_stream.read_objects(entry), None) is None
        if is_empty and entry.name.startswith("conversat"):
            return f"There is nothing to import: {entry.path} holds no conversations."
    for entry in bundle.find_all(r".*\.html?")[:1]:
        return (
            f"{entry.path} is a page to read in a browser. For ChatGPT, import the export's ZIP or "
            "its conversations.json; in DiscordChatExporter, choose JSON."
        )
    return f"This is not an export that can be imported. The formats are those of {KNOWN}."
