"""Discord's markup as the words that people see, in exports and in live messages."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from enum import StrEnum

_MENTION = re.compile(r"<(@[!&]?|#)([0-9]{1,20})>")
_EMOJI = re.compile(r"<a?(:\w+:)[0-9]+>")
_TIME = re.compile(r"<t:([0-9]{1,11})(?::\w)?>")
EPOCH_MILLISECONDS = 1420070400000


class ChannelKind(StrEnum):
    DIRECT = "direct"
    PRIVATE_THREAD = "private thread"
    THREAD = "thread"
    OTHER = "other"


def convert_to_plain(text: str, name: Callable[[str, int], str]) -> str:
    """Convert markup to plain text.

    `name` is given a mention's mark and id. A mention that it has no name for stays as it is.
    """
    if "<" not in text:
        return text
    text = _EMOJI.sub(r"\1", text)
    text = _TIME.sub(lambda m: f"{datetime.fromtimestamp(int(m[1]), UTC):%F %R} UTC", text)
    return _MENTION.sub(lambda m: name(m[1], int(m[2])) or m[0], text)


def is_snowflake(id: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{15,20}", id))


def parse_creation_time(id: str) -> datetime | None:
    if not is_snowflake(id):
        return None
    return datetime.fromtimestamp(((int(id) >> 22) + EPOCH_MILLISECONDS) / 1000, UTC)


def make_message_id(channel: str, id: str) -> str:
    """Return an id that is unique everywhere, as those of anonymised exports may not be."""
    return id if is_snowflake(id) else f"{channel}:{id}"


def make_link(team: str, channel: str, id: str) -> str:
    if not all(map(is_snowflake, filter(None, [team, channel, id or "none"]))):
        return ""
    return f"https://discord.com/channels/{team or '@me'}/{channel}/{id}"


def parse_channel_kind(type: object) -> ChannelKind:
    """Read a channel's type, given as a name in any style or as a number."""
    name = re.sub(r"[^a-z0-9]", "", str(type).lower())
    if name in {"1", "3", "dm", "groupdm"} or name.startswith("direct"):
        return ChannelKind.DIRECT
    if name == "12" or "privatethread" in name:
        return ChannelKind.PRIVATE_THREAD
    if name in {"10", "11"} or "thread" in name:
        return ChannelKind.THREAD
    return ChannelKind.OTHER
