"""Discord's data package: its owner's own messages, with a folder for each channel."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from memory.formats import discord_text
from memory.formats.discord_text import ChannelKind
from memory.importers import history, json_stream
from memory.importers.bundle import MAX_WHOLE_CHARS, Bundle, DamagedFile, Entry
from memory.importers.fields import coerce_dict, coerce_str, derive_id, parse_time
from memory.importers.history import Channel, Message, Record, Skipped

NAME = "discord-package"


def matches(bundle: Bundle) -> bool:
    return any(_is_messages(entry) for entry in _find_candidates(bundle)[:200])


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    owner = _load_metadata(next(iter(bundle.find_all(r"user\.json")), None), skipped)
    indexes: dict[str, dict[str, Any]] = {}
    for entry in _find_candidates(bundle):
        if not (entry.name.startswith("messages") or _is_messages(entry)):
            continue
        above = entry.folder.rpartition("/")[0]
        if above not in indexes:
            indexes[above] = _load_metadata(bundle.find(above, "index.json"), skipped)
        described = _load_metadata(bundle.find(entry.folder, "channel.json"), skipped)
        channel = _make_channel(entry, described, indexes[above])
        unthreaded = (("", each) for each in _read_messages(entry, channel, owner, skipped))
        found = list(history.group_sessions(channel, unthreaded, personal=True))
        if not found:
            skipped[history.EMPTY] += 1
        yield from found


def _find_candidates(bundle: Bundle) -> list[Entry]:
    """Return the files that may hold messages.

    The names of files are translated in some packages, but a channel's folder is its id.
    """
    return [
        entry
        for entry in bundle.find_all(r"(?!channel\.).*\.(json|csv)")
        if entry.name.startswith("messages") or re.search(r"(^|/)[cC]?\d{15,20}$", entry.folder)
    ]


def _is_messages(entry: Entry) -> bool:
    head = entry.read_head().lower()
    if entry.name.endswith(".csv"):
        return any("timestamp" in line and "contents" in line for line in head.splitlines()[:10])
    return head.startswith("[") and '"contents"' in head and '"timestamp"' in head


def _load_metadata(entry: Entry | None, skipped: Skipped) -> dict[str, Any]:
    with history.skip_damaged(skipped):
        return coerce_dict(json_stream.load(entry))
    return {}


def _make_channel(entry: Entry, raw: dict[str, Any], index: dict[str, Any]) -> Channel:
    id = coerce_str(raw.get("id")) or entry.folder.rpartition("/")[2].lstrip("cC") or "messages"
    guild = coerce_dict(raw.get("guild"))
    kind = discord_text.parse_channel_kind(raw.get("type"))
    private = True if kind in {ChannelKind.DIRECT, ChannelKind.PRIVATE_THREAD} else None
    name = coerce_str(raw.get("name")) or coerce_str(index.get(id)) or id
    return Channel(
        "discord", id, name, private, (), coerce_str(guild.get("id")), coerce_str(guild.get("name"))
    )


def _read_messages(
    entry: Entry, channel: Channel, owner: dict[str, Any], skipped: Skipped
) -> Iterator[Message]:
    author = coerce_str(owner.get("global_name") or owner.get("username"))
    with history.skip_damaged(skipped):
        for row in (
            _read_rows(entry) if entry.name.endswith(".csv") else json_stream.read_objects(entry)
        ):
            fields = {str(name).strip().lower(): coerce_str(value) for name, value in row.items()}
            text, id, at = (fields.get(name, "") for name in ("contents", "id", "timestamp"))
            if not text.strip():
                skipped[history.NO_TEXT] += 1
                continue
            # A spreadsheet rounds long numbers, which would merge distinct messages.
            zeroed = entry.name.endswith(".csv") and len(id) > 15 and id.endswith("000")
            rounded = zeroed or not id.strip().isalnum()
            id = derive_id(at, text) if rounded else id.strip()
            written = parse_time(at) if re.match(r"\s*\d{4}-", at) else None
            yield Message(
                discord_text.make_message_id(channel.id, id),
                discord_text.convert_to_plain(text, lambda *_: ""),
                written or discord_text.parse_creation_time(id),
                author,
                coerce_str(owner.get("id")),
                link=discord_text.make_link(channel.team, channel.id, id),
            )


def _read_rows(entry: Entry) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(MAX_WHOLE_CHARS)
    with entry.open_text() as stream:
        header = next((line for line in stream if "contents" in line.lower()), "")
        delimiter = max(",;\t|", key=header.count)
        rows = csv.DictReader(
            chain([header], stream), delimiter=delimiter, skipinitialspace=f"{delimiter} " in header
        )
        try:
            yield from (
                row for row in rows if any(coerce_str(cell).strip() for cell in row.values())
            )
        except csv.Error:
            raise DamagedFile(f"{entry.path} is not valid CSV (line {rows.line_num:,}).") from None
    entry.position = entry.size
