"""Questions put to Discord, each shared by all who ask it within a moment.

Everything here runs on one event loop, so nothing needs a lock.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import discord
from cachetools import LRUCache, TTLCache
from discord.http import HTTPClient

from bot.access.directory import Member, Unreachable
from bot.platforms.discord import api
from bot.platforms.discord.permissions import Channel, Overwrite, Server

T = TypeVar("T")

FRESH_SECONDS = 2
GUILDS_PER_PAGE = 200
UNKNOWN_CHANNEL, UNKNOWN_MESSAGE = 10003, 10008
GUEST = discord.MemberFlags.guest.flag
GUEST_INVITES = "GUESTS_ENABLED"
MASKED = 1 << 17  # The flag of a channel hidden from the bot, whose overwrites are made up.
THREAD_TYPES = {10, 11, 12}

# Discord has no call for "which servers is this person in". Beyond a few servers, absence is
# remembered and the search is rationed. Both err toward closed.
FEW_SERVERS = 10
ABSENT_SECONDS = 600
SEARCHES, SEARCH_SECONDS = 25, 10


@dataclass(frozen=True)
class Thread:
    parent: str
    private: bool


class Lookups:
    """Answers over REST, for a process with no socket."""

    def __init__(self) -> None:
        self._session: tuple[HTTPClient, str] | None = None
        self._recent: TTLCache[tuple[str, ...], asyncio.Future[Any]] = TTLCache(
            10_000, FRESH_SECONDS
        )
        self._threads: LRUCache[str, Thread | None] = LRUCache(50_000)  # A thread never moves.
        self._present: LRUCache[tuple[str, str], bool] = LRUCache(100_000)
        self._absent: TTLCache[tuple[str, str], bool] = TTLCache(100_000, ABSENT_SECONDS)
        self._searches: TTLCache[str, list[str]] = TTLCache(10_000, SEARCH_SECONDS)
        self._met_guest: set[str] = set()  # Servers, whatever their features say now.

    async def close(self) -> None:
        if self._session:
            await self._session[0].close()

    async def list_teams(self) -> list[str]:
        async def fetch() -> list[str]:
            return [str(guild["id"]) for guild in await list_guilds(await self._get_http())]

        return await self._fetch_once(fetch, "teams")

    async def get_server(self, team: str) -> Server | None:
        async def fetch() -> Server | None:
            http, bot = await self._sign_in()
            with suppress(discord.NotFound, discord.Forbidden):
                guild, channels = await asyncio.gather(
                    http.get_guild(team, with_counts=False), http.get_all_guild_channels(team)
                )
                return _parse_server(guild, list(channels), bot, team in self._met_guest)
            return None

        return await self._fetch_once(fetch, "server", team)

    async def get_member(self, team: str, user: str) -> Member | None:
        async def fetch() -> Member | None:
            if (team, user) not in self._present and len(await self.list_teams()) > FEW_SERVERS:
                if (team, user) in self._absent:
                    return None
                self._ration_search(team, user)
            try:
                found = await (await self._get_http()).get_member(team, user)
            except discord.NotFound:
                self._present.pop((team, user), None)
                self._absent[team, user] = True
                return None
            guest = bool(found.get("flags", 0) & GUEST)
            self.note_member(team, user, guest)
            return Member(user, frozenset(map(str, found["roles"])), guest)

        return await self._fetch_once(fetch, "member", user, team)

    def note_member(self, team: str, user: str, guest: bool) -> None:
        self._present[team, user] = True
        if guest:
            self._met_guest.add(team)

    async def get_thread(self, channel: str) -> Thread | None:
        """Return None for what is gone, hidden from the bot, or not a thread."""

        async def fetch() -> Thread | None:
            try:
                found: Mapping[str, Any] = await (await self._get_http()).get_channel(channel)
            except discord.Forbidden:
                return None
            except discord.NotFound:
                found = {}
            thread = None
            if found.get("type") in THREAD_TYPES:
                private = found["type"] == discord.ChannelType.private_thread.value
                thread = Thread(str(found["parent_id"]), private)
            self._threads[channel] = thread
            return thread

        if channel in self._threads:
            return self._threads[channel]
        return await self._fetch_once(fetch, "thread", channel)

    def is_gone(self, channel: str) -> bool:
        return channel in self._threads and self._threads[channel] is None

    async def is_in_thread(self, thread: str, user: str) -> bool:
        async def fetch() -> bool:
            try:
                await (await self._get_http()).get_thread_member(thread, user)
            except (discord.NotFound, discord.Forbidden) as error:
                if error.code == UNKNOWN_CHANNEL:
                    self._threads[thread] = None
                return False
            return True

        return await self._fetch_once(fetch, "in thread", user, thread)

    def _ration_search(self, team: str, user: str) -> None:
        searched = self._searches.setdefault(user, [])
        if len(searched) >= SEARCHES:
            raise Unreachable("too many servers to search at once")
        searched.append(team)

    async def _fetch_once(self, fetch: Callable[[], Awaitable[T]], *key: str) -> T:
        # The answer's age counts from the question, and a caller's time-out spares the others.
        if (answer := self._recent.get(key)) is None:
            answer = self._recent[key] = asyncio.ensure_future(fetch())
        result: T = await asyncio.shield(answer)
        return result

    async def _get_http(self) -> HTTPClient:
        return (await self._sign_in())[0]

    async def _sign_in(self) -> tuple[HTTPClient, str]:
        if self._session is None:
            self._session = await self._fetch_once(api.sign_in, "sign in")
        return self._session


class LiveLookups(Lookups):
    """Answers from what the socket has reported, and over REST while the socket is down."""

    def __init__(self, client: discord.Client) -> None:
        super().__init__()
        self._client = client
        self.connected = False
        self._masked: set[int] = set()
        for event in ("GUILD_CREATE", "CHANNEL_CREATE", "CHANNEL_UPDATE"):
            self._watch_masks(event)

    def _watch_masks(self, event: str) -> None:
        """Read channels' flags from an event before the SDK does, as it drops them."""
        parsers = self._client._connection.parsers
        parse = parsers[event]

        def note(data: Mapping[str, Any]) -> None:
            for channel in data.get("channels", [data]):
                if _is_masked(channel):
                    self._masked.add(int(channel["id"]))
                else:
                    self._masked.discard(int(channel["id"]))
            parse(data)

        parsers[event] = note

    def refresh(self, user: str) -> None:
        """Make the next answers about this person newer than their message."""
        for key in [key for key in self._recent if key[1:2] == (user,)]:
            self._recent.pop(key, None)

    async def list_teams(self) -> list[str]:
        if not self.connected:
            return await super().list_teams()
        return [str(guild.id) for guild in self._client.guilds]

    async def get_server(self, team: str) -> Server | None:
        guild = self._client.get_guild(int(team))
        if not self.connected or (guild and guild.unavailable):
            return await super().get_server(team)
        if guild is None:
            return None
        bot = (await self._sign_in())[1]
        return _convert_guild(guild, bot, team in self._met_guest, self._masked)

    async def get_thread(self, channel: str) -> Thread | None:
        cached = self._client.get_channel(int(channel))
        if isinstance(cached, discord.Thread):
            return Thread(str(cached.parent_id), cached.is_private())
        return await super().get_thread(channel)

    async def _sign_in(self) -> tuple[HTTPClient, str]:
        assert self._client.user
        return self._client.http, str(self._client.user.id)


async def list_guilds(http: HTTPClient) -> list[Mapping[str, Any]]:
    guilds: list[Mapping[str, Any]] = []
    while True:
        after = guilds[-1]["id"] if guilds else None
        page = await http.get_guilds(GUILDS_PER_PAGE, after=after, with_counts=False)
        guilds += page
        if len(page) < GUILDS_PER_PAGE:
            return guilds


def _is_masked(channel: Mapping[str, Any]) -> bool:
    return bool((channel.get("flags") or 0) & MASKED)


def _parse_server(
    guild: Mapping[str, Any], channels: list[Mapping[str, Any]], bot: str, met_guest: bool
) -> Server:
    own_roles = [r["id"] for r in guild["roles"] if (r.get("tags") or {}).get("bot_id") == bot]
    return Server(
        id=guild["id"],
        owner=guild["owner_id"],
        roles={role["id"]: int(role["permissions"]) for role in guild["roles"]},
        channels={
            channel["id"]: Channel(
                channel["type"],
                bool(channel.get("nsfw")),
                [
                    Overwrite(o["id"], o["type"] == 1, int(o["allow"]), int(o["deny"]))
                    for o in channel.get("permission_overwrites") or ()
                ],
            )
            for channel in channels
            if not _is_masked(channel)
        },
        own=frozenset([bot, *own_roles]),
        allows_guests=met_guest or GUEST_INVITES in guild.get("features", ()),
    )


def _convert_guild(guild: discord.Guild, bot: str, met_guest: bool, masked: set[int]) -> Server:
    own_roles = [str(role.id)] if (role := guild.self_role) else []
    return Server(
        id=str(guild.id),
        owner=str(guild.owner_id),
        roles={str(role.id): role.permissions.value for role in guild.roles},
        # The public `overwrites` expands every permission of every entry, on each call.
        channels={
            str(channel.id): Channel(
                channel.type.value,
                channel.nsfw,
                [Overwrite(str(o.id), o.is_member(), o.allow, o.deny) for o in channel._overwrites],
            )
            for channel in guild.channels
            if channel.id not in masked
        },
        own=frozenset([bot, *own_roles]),
        allows_guests=met_guest or GUEST_INVITES in guild.features,
    )
