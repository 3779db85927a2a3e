"""Reading Discord's messages, for the live conversation, backfill and catching up."""

import asyncio
import atexit
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar, cast

import discord

from bot.access.directory import Unreachable
from bot.access.history import Page, Surroundings, Withheld
from bot.events import Incoming, Place
from bot.platforms.discord import api, blocking, messages, missed, past, surroundings
from bot.platforms.discord.lookups import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE
from bot.platforms.discord.reader import NO_HISTORY, Reader, RestReader

T = TypeVar("T")

MOST_LINKS = 5
PAGE_SECONDS = 90  # Long enough for the SDK to sit out a rate limit.
MISSED_SECONDS = 600


def connect() -> "DiscordHistory":
    history = DiscordHistory(RestReader(), blocking.start_loop("discord-history"))
    atexit.register(history.close)
    return history


class DiscordHistory:
    """Called from worker threads. The requests run on the loop that owns their connection."""

    def __init__(self, reader: Reader, loop: asyncio.AbstractEventLoop) -> None:
        self._reader = reader
        self._loop = loop

    def close(self) -> None:
        with suppress(Unreachable):
            blocking.wait(self._loop, self._reader.client.http.close())

    def read_surroundings(self, message: Incoming) -> Surroundings:
        if message.place.private and not message.reply_to:
            return Surroundings([])
        _require_ids(message.id, message.reply_to or "0")
        if not message.place.private:
            _require_ids(message.place.team, message.place.channel, message.place.thread or "0")
        return self._wait(lambda: surroundings.read(self._reader, message))

    def find_links(self, text: str) -> Sequence[tuple[Place, str]]:
        addresses = [each for each in messages.find_addresses(text) if each.team][:MOST_LINKS]
        return self._wait(lambda: self._locate(addresses)) if addresses else []

    def read_linked(self, link: str) -> Incoming | None:
        address = messages.parse_link(link)
        return self._wait(lambda: self._read_linked(address)) if address else None

    def read_page(self, place: Place, since: datetime | None, cursor: str) -> Page:
        _require_ids(place.team, place.channel)
        return self._wait(lambda: past.read_page(self._reader, place, since, cursor), PAGE_SECONDS)

    def find_missed(self, since: datetime) -> Sequence[tuple[str, str]]:
        accounts = missed.list_accounts()
        return self._wait(lambda: missed.find(self._reader, accounts, since), MISSED_SECONDS)

    async def _locate(self, addresses: list[messages.Address]) -> list[tuple[Place, str]]:
        found = []
        for team, id, message in addresses:
            with suppress(Unreachable, discord.NotFound, discord.Forbidden):
                channel = await self._reader.get_channel(team, id)
                place = messages.make_place(team, id, channel)
                found.append((place, messages.make_link(team, id, message)))
        return found

    async def _read_linked(self, address: messages.Address) -> Incoming | None:
        try:
            channel = await self._reader.get_channel(address.team, address.channel)
            data = await self._reader.client.http.get_message(channel.id, address.message)
        except discord.NotFound as error:
            if error.code in (UNKNOWN_MESSAGE, UNKNOWN_CHANNEL):
                return None
            raise
        state = self._reader.client._connection
        message = state.create_message(channel=cast(Any, channel), data=data)
        return next(iter(self._reader.translate([message])), None)

    def _wait(
        self, read: Callable[[], Awaitable[T]], seconds: float = blocking.TIMEOUT_SECONDS
    ) -> T:
        async def run() -> T:
            await self._reader.prepare()
            try:
                return await read()
            except discord.Forbidden:
                raise Withheld(NO_HISTORY) from None

        return blocking.wait(self._loop, run(), seconds)


def _require_ids(*ids: str) -> None:
    if not api.are_ids(*ids):
        raise Unreachable("Discord has no such place or message")
