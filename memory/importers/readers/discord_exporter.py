"""DiscordChatExporter's JSON: one file for each channel or thread."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from memory.formats import discord_quotes, discord_text
from memory.formats.discord_text import ChannelKind
from memory.importers import history, json_stream
from memory.importers.bundle import Bundle, Entry
from memory.importers.fields import (
    coerce_dict,
    coerce_label,
    coerce_list,
    coerce_str,
    derive_id,
    parse_time,
)
from memory.importers.history import Channel, Message, Record, Skipped
from memory.kinds import Role

NAME = "discord-chat-exporter"
SPOKEN = {"", "default", "reply", "threadstartermessage", "0", "19", "21"}
SPOKEN |= {"chatinputcommand", "contextmenucommand", "20", "23"}  # A bot's answers to commands.


def matches(bundle: Bundle) -> bool:
    return any(_find_files(bundle))


def read(bundle: Bundle, skipped: Skipped) -> Iterator[Record]:
    for entry in _find_files(bundle):
        with history.skip_damaged(skipped):
            yield from _read_file(entry, skipped)


def _find_files(bundle: Bundle) -> Iterator[Entry]:
    for entry in bundle.entries if len(bundle.entries) == 1 else bundle.find_all(r".*\.json"):
        head = entry.read_head()
        # One with something above its opening is damaged, and must be reported as such.
        starts = head.startswith("{") or (entry.name.endswith(".json") and head[:1] != "[")
        if starts and re.search(r'"(guild|channel)"\s*:\s*\{', head):
            yield entry


def _read_file(entry: Entry, skipped: Skipped) -> Iterator[Record]:
    header: dict[str, Any] = {}
    with json_stream.open_scanner(entry) as scanner:
        for key in scanner.read_keys():
            if key == "messages" and {"guild", "channel"} <= header.keys():
                yield from _read_conversations(header, scanner.read_elements(), entry, skipped)
            else:
                header[key] = scanner.read_value()
    if "messages" in header:  # A tool has sorted or dropped keys.
        yield from _read_conversations(header, coerce_list(header["messages"]), entry, skipped)


def _read_conversations(
    header: dict[str, Any], messages: Iterable[Any], entry: Entry, skipped: Skipped
) -> Iterator[Record]:
    guild, raw = coerce_dict(header.get("guild")), coerce_dict(header.get("channel"))
    id = coerce_str(raw.get("id")) or entry.name
    name, team = coerce_str(raw.get("name")) or id, coerce_str(guild.get("id"))
    kind = ChannelKind.DIRECT if team == "0" else discord_text.parse_channel_kind(raw.get("type"))
    team = "" if kind == ChannelKind.DIRECT else team
    private = True if kind in {ChannelKind.DIRECT, ChannelKind.PRIVATE_THREAD} else None
    channel = Channel("discord", id, name, private, (), team, coerce_str(guild.get("name")))
    # For a thread, the category is the channel that it hangs from.
    parent = coerce_str(raw.get("categoryId")) if kind == ChannelKind.THREAD else ""
    home = replace(channel, id=parent, name=coerce_str(raw.get("category"))) if parent else channel
    unthreaded = (("", each) for each in _read_messages(messages, channel, skipped))
    empty = True
    for conversation in history.group_sessions(channel, unthreaded):
        empty = False
        yield replace(conversation, channel=home)
    if empty:
        skipped[history.EMPTY] += 1


def _read_messages(
    messages: Iterable[Any], channel: Channel, skipped: Skipped
) -> Iterator[Message]:
    for raw in map(coerce_dict, messages):
        if coerce_label(raw.get("type")) not in SPOKEN:
            skipped[history.EVENT] += 1
            continue
        message = _read_message(raw, channel)
        if not (message.text.strip() or message.quotes):
            skipped[history.NO_TEXT] += 1
        else:
            yield message


def _read_message(raw: dict[str, Any], channel: Channel) -> Message:
    author, content = coerce_dict(raw.get("author")), coerce_str(raw.get("content"))
    account, reference = coerce_str(author.get("id")), coerce_dict(raw.get("reference"))
    forwarded = raw.get("forwardedMessage")
    contents = {**raw, "message_snapshots": [{"message": forwarded}]} if forwarded else raw
    quotes = discord_quotes.read(contents, partial(_convert_to_plain, raw=raw))
    words = content or " ".join(quote.text for quote in quotes)
    id = coerce_str(raw.get("id")) or derive_id(raw.get("timestamp"), words)
    # A forward's reference names the original, which it doesn't reply to.
    target = "" if forwarded else coerce_str(reference.get("messageId"))
    return Message(
        discord_text.make_message_id(channel.id, id),
        _convert_to_plain(content, raw),
        parse_time(raw.get("timestamp")) or discord_text.parse_creation_time(id),
        _get_name(author) or account or "unknown",
        account,
        Role.TOOL if author.get("isBot") or author.get("bot") else Role.USER,
        discord_text.make_link(channel.team, channel.id, id),
        discord_text.make_message_id(channel.id, target) if target else "",
        quotes,
    )


def _convert_to_plain(content: str, raw: dict[str, Any]) -> str:
    mentioned = map(coerce_dict, coerce_list(raw.get("mentions")))
    names = {coerce_str(user.get("id")): f"@{_get_name(user)}" for user in mentioned}
    return discord_text.convert_to_plain(content, lambda _, id: names.get(str(id), ""))


def _get_name(user: dict[str, Any]) -> str:
    return coerce_str(user.get("nickname") or user.get("name") or user.get("username"))
