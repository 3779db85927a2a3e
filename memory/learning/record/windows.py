"""Cutting a channel's messages into stretches of conversation that fit a prompt."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from memory.formats.items import Item
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import Role
from memory.model import estimate_tokens
from memory.model.tokens import clip

QUIET = timedelta(minutes=10)  # A conversation has settled after this long a pause.
MESSAGES = 40
TOKENS = 1200
MESSAGE_TOKENS = 250
FRAME_TOKENS = 14  # A message's number and its speaker.
CONTEXT = 5


def cut(messages: Iterator[Item]) -> Iterator[list[Item]]:
    """Yield each session's messages in stretches. One that is too long ends at a pause."""
    for _, said in groupby(messages, lambda message: message.session):
        window, tokens = list[Item](), 0
        for message in said:
            window.append(message)
            tokens += measure(message)
            if len(window) > 1 and (len(window) > MESSAGES or tokens > TOKENS):
                end = _find_pause(window)
                yield window[:end]
                window = window[end:]
                tokens = sum(map(measure, window))
        yield window


def split_settled(window: list[Item], now: datetime) -> tuple[list[Item], datetime | None]:
    """Return the part of a stretch that has settled, and when the rest will have."""
    times = [message.at or now - QUIET for message in window]
    if not now - QUIET < times[-1] <= now + QUIET:
        return window, None
    pauses = (at for at in range(1, len(window)) if times[at] - times[at - 1] >= QUIET)
    return window[: max(pauses, default=0)], times[-1] + QUIET


def read_around(catalog: Catalog, message: Item) -> list[Item]:
    """Return the message, with the few that people wrote before and after it in its session."""
    with catalog.open_index(message.space) as index:
        columns = index.table.rows
        own = columns.find("key", hash_text(message.id))
        rows = [int(row) for row in own[:1]]
        for _ in range(CONTEXT if rows else 0):
            before, after = int(columns["before"][rows[0]]), int(columns["after"][rows[-1]])
            rows = [row for row in (before, *rows, after) if row >= 0]
        found = index.read_items(row for row in rows if columns["audience"][row])
    said = (each for each in catalog.drop_hidden(found) if each.space == message.space)
    return [each for each in said if each.role == Role.USER and not each.drew_on and each.at]


def get_words(message: Item, tokens: int = MESSAGE_TOKENS) -> str:
    return clip(message.own_text[: tokens * 8], tokens)


def measure(message: Item) -> int:
    return estimate_tokens(get_words(message)) + FRAME_TOKENS


def _find_pause(window: Sequence[Item]) -> int:
    """Return the position after the longest pause in the later half."""
    times = [message.timestamp for message in window]
    later = range(len(window) - 1, max(len(window) // 2, 1) - 1, -1)
    return max(later, key=lambda at: times[at] - times[at - 1])
