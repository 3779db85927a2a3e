"""DiscordChatExporter's JSON: one file for each channel or thread."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from memory.formats import discord_text
from memory.formats.discord_text import ChannelKind
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.history import (
    Channel,
    Record,
    Said,
    Skipped,
    label,
    mapping,
    moment,
    sequence,
    string,
)
from memory.importers.readers import assistants

NAME = "discord-chat-exporter"
SPOKEN = {"", "default", "reply", "threadstartermessage", "0", "19", "21"}


def matches(bundle: Bundle) -> bool:
    return any(_files(bundle))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    for entry in _files(bundle):
        with history.skipping_damage(skipped):
            yield from _file(entry, skipped)


def _files(bundle: Bundle) -> Iterator[Entry]:
    for entry in bundle.entries if len(bundle.entries) == 1 else bundle.named(r".*\.json"):
        head = entry.head()
        # One with something above its opening is damaged, and must be reported as such.
        starts = head.startswith("{") or (entry.name.endswith(".json") and head[:1] != "[")
        if starts and re.search(r'"(guild|channel)"\s*:\s*\{', head):
            yield entry


def _file(entry: Entry, skipped: Skipped) -> Iterator[Record]:
    header: dict[str, Any] = {}
    with json_stream.scanning(entry) as scanner:
        for key in scanner.read_keys():
            if key == "messages" and {"guild", "channel"} <= header.keys():
                yield from _conversations(header, scanner.elements(), entry, skipped)
            else:
                header[key] = scanner.value()
    if "messages" in header:  # A tool has sorted or dropped keys.
        yield from _conversations(header, sequence(header["messages"]), entry, skipped)


def _conversations(
    header: dict[str, Any], messages: Iterable[Any], entry: Entry, skipped: Skipped
) -> Iterator[Record]:
    guild, raw = mapping(header.get("guild")), mapping(header.get("channel"))
    id = string(raw.get("id")) or entry.name
    name, team = string(raw.get("name")) or id, string(guild.get("id"))
    kind = ChannelKind.DIRECT if team == "0" else discord_text.channel_kind(raw.get("type"))
    team = "" if kind == ChannelKind.DIRECT else team
    private = True if kind in {ChannelKind.DIRECT, ChannelKind.PRIVATE_THREAD} else None
    channel = Channel("discord", id, name, private, (), team, string(guild.get("name")))
    # For a thread, the category is the channel that it hangs from.
    parent = string(raw.get("categoryId")) if kind == ChannelKind.THREAD else ""
    home = replace(channel, id=parent, name=string(raw.get("category"))) if parent else channel
    said = (("", each) for each in _messages(messages, channel, skipped))
    empty = True
    for conversation in history.sessions_of(channel, said):
        empty = False
        yield replace(conversation, channel=home)
    if empty:
        skipped[history.EMPTY] += 1


def _messages(messages: Iterable[Any], channel: Channel, skipped: Skipped) -> Iterator[Said]:
    for raw in map(mapping, messages):
        author, content = mapping(raw.get("author")), string(raw.get("content"))
        if label(raw.get("type")) not in SPOKEN:
            skipped[history.EVENT] += 1
        elif author.get("isBot") or author.get("bot"):
            skipped[history.BOT] += 1
        elif not content.strip():
            skipped[history.NO_TEXT] += 1
        else:
            id = string(raw.get("id")) or assistants.identity(raw.get("timestamp"), content)
            account = string(author.get("id"))
            yield Said(
                discord_text.message_id(channel.id, id),
                _plain(content, raw),
                moment(raw.get("timestamp")) or discord_text.created(id),
                _name(author) or account or "unknown",
                account,
                link=discord_text.link(channel.team, channel.id, id),
                reply_to=string(mapping(raw.get("reference")).get("messageId")),
            )


def _plain(content: str, raw: dict[str, Any]) -> str:
    mentioned = map(mapping, sequence(raw.get("mentions")))
    names = {string(user.get("id")): f"@{_name(user)}" for user in mentioned}
    return discord_text.plain(content, lambda _, id: names.get(str(id), ""))


def _name(user: dict[str, Any]) -> str:
    return string(user.get("nickname") or user.get("name") or user.get("username"))
