"""A channel's past, a page at a time: its own messages, then its active and archived threads."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum, auto

import discord
from discord.utils import time_snowflake

from bot.access.history import Page, Withheld
from bot.access.platforms import CONTENT_HIDDEN
from bot.events import Incoming, Place
from bot.platforms.discord.lookups import UNKNOWN_CHANNEL
from bot.platforms.discord.reader import PAGE, Channel, Reader, require_history

THREADS_AT_ONCE = 50


class Listing(StrEnum):
    ACTIVE = auto()
    ARCHIVED = auto()
    NONE = auto()


@dataclass(frozen=True)
class Cursor:
    listing: Listing  # The threads to list once the queue is empty.
    listed_to: str = ""  # The last one listed: its id if active, or else when it was archived.
    queue: tuple[int, ...] = ()  # The channel or threads to read, the current one first.
    before: int = 0  # The oldest message read of the current one.

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        listing, listed_to, before, *queue = text.split()
        return cls(Listing(listing), listed_to.strip("-"), tuple(map(int, queue)), int(before))

    def format(self) -> str:
        if self.listing == Listing.NONE and not self.queue:
            return ""
        return " ".join(map(str, [self.listing, self.listed_to or "-", self.before, *self.queue]))


async def read_page(reader: Reader, place: Place, since: datetime | None, text: str) -> Page:
    if not reader.sees_content:
        raise Withheld(CONTENT_HIDDEN)
    channel = await reader.get_channel(int(place.team), int(place.channel))
    require_history(channel)
    cursor = Cursor.parse(text) if text else _start(channel)
    oldest = time_snowflake(since) if since else 0
    if not cursor.queue:
        list_threads = _list_active if cursor.listing == Listing.ACTIVE else _list_archived
        cursor = await list_threads(reader, channel, cursor.listed_to, oldest)
    if not cursor.queue:
        return Page([], cursor.format())
    found, cursor = await _read_current(reader, channel, cursor, oldest)
    return Page(found, cursor.format())


def _start(channel: Channel) -> Cursor:
    if isinstance(channel, discord.ForumChannel):  # It has no messages of its own.
        return Cursor(Listing.ACTIVE)
    has_threads = isinstance(channel, discord.TextChannel)
    return Cursor(Listing.ACTIVE if has_threads else Listing.NONE, queue=(channel.id,))


async def _read_current(
    reader: Reader, channel: Channel, cursor: Cursor, oldest: int
) -> tuple[list[Incoming], Cursor]:
    following = replace(cursor, queue=cursor.queue[1:], before=0)
    try:
        current = await reader.get_channel(channel.guild.id, cursor.queue[0])
        page = await reader.fetch_page(current, before=cursor.before or None)
    except discord.NotFound as error:
        if error.code != UNKNOWN_CHANNEL or cursor.queue[0] == channel.id:
            raise
        return [], following  # The thread was deleted since it was listed.
    wanted = [message for message in page if message.id >= oldest]
    if len(wanted) == PAGE:
        following = replace(cursor, before=wanted[0].id)
    return reader.translate(wanted), following


async def _list_active(reader: Reader, channel: Channel, listed_to: str, oldest: int) -> Cursor:
    threads = [
        thread
        for thread in await reader.list_active_threads(channel.guild)
        if thread.parent_id == channel.id and (not listed_to or thread.id < int(listed_to))
    ]
    threads.sort(key=lambda thread: thread.id, reverse=True)
    taken = threads[:THREADS_AT_ONCE]
    queue = _make_queue(reader, taken, oldest)
    if len(threads) > len(taken):
        return Cursor(Listing.ACTIVE, str(taken[-1].id), queue)
    return Cursor(Listing.ARCHIVED, queue=queue)


async def _list_archived(reader: Reader, channel: Channel, listed_to: str, oldest: int) -> Cursor:
    client = reader.client
    found = await client.http.get_public_archived_threads(channel.id, listed_to, THREADS_AT_ONCE)
    threads = [
        discord.Thread(guild=channel.guild, state=client._connection, data=each)
        for each in found["threads"]
    ]
    queue = _make_queue(reader, threads, oldest)
    if threads and found["has_more"]:
        last = threads[-1].archive_timestamp
        if time_snowflake(last, high=True) >= oldest:
            return Cursor(Listing.ARCHIVED, last.isoformat(), queue)
    return Cursor(Listing.NONE, queue=queue)


def _make_queue(reader: Reader, threads: list[discord.Thread], oldest: int) -> tuple[int, ...]:
    """Return those worth reading. A private thread is a space of its own, so is not among them."""
    wanted = [t for t in threads if not t.is_private() and (t.last_message_id or oldest) >= oldest]
    reader.note_threads(wanted)
    return tuple(thread.id for thread in wanted)
