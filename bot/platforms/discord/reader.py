"""Fetching channels and messages over REST, as the SDK's objects."""

import asyncio
from collections.abc import Iterable
from typing import Any, cast

import discord
from cachetools import TTLCache

from bot.access.directory import Unreachable
from bot.access.history import Withheld
from bot.events import Incoming
from bot.platforms.discord import api, intent, messages
from bot.platforms.discord.lookups import list_guilds

PAGE = 100  # The most that Discord gives at once.
FRESH_SECONDS = 60
LONGEST_WAIT_SECONDS = 30  # For a rate limit, in the SDK. Callers are told of a longer one.
NO_HISTORY = (
    "I may not read this channel's earlier messages. A moderator can allow it by giving me the"
    " Read Message History permission here, and Connect in a voice channel."
)

Channel = discord.abc.GuildChannel | discord.Thread


class Reader:
    """Reads through a client whose gateway keeps its servers and channels current."""

    def __init__(self, client: discord.Client) -> None:
        self.client = client
        self._threads: TTLCache[int, discord.Thread] = TTLCache(5000, FRESH_SECONDS)

    async def prepare(self) -> None:
        """Make the client ready for requests."""

    @property
    def sees_content(self) -> bool:
        return self.client.intents.message_content

    async def list_teams(self) -> list[int]:
        await self.client.wait_until_ready()
        return [guild.id for guild in self.client.guilds]

    async def get_guild(self, team: int) -> discord.Guild | None:
        return self.client.get_guild(team)

    async def list_active_threads(self, guild: discord.Guild) -> list[discord.Thread]:
        return list(guild.threads)

    def note_threads(self, threads: Iterable[discord.Thread]) -> None:
        self._threads.update({thread.id: thread for thread in threads})

    async def get_channel(self, team: int, id: int) -> Channel:
        guild = await self.get_guild(team)
        if guild is None:
            raise Unreachable("the bot is not in that server")
        found: Any = guild.get_channel_or_thread(id) or self._threads.get(id)
        found = found or await self.client.fetch_channel(id)
        if not isinstance(found, Channel) or found.guild.id != team:
            raise Unreachable("the channel is not in that server")
        return found

    async def fetch_page(
        self,
        channel: Channel | discord.PartialMessageable,
        limit: int = PAGE,
        before: int | None = None,
        after: int | None = None,
    ) -> list[discord.Message]:
        """Return messages, oldest first."""
        try:
            found = await self.client.http.logs_from(channel.id, limit, before, after)
        except discord.Forbidden:
            raise Withheld(NO_HISTORY) from None
        if not (found or isinstance(channel, discord.PartialMessageable)):
            require_history(channel)  # Without it, Discord answers as if there were no messages.
        create = self.client._connection.create_message
        page = (create(channel=cast(Any, channel), data=each) for each in found)
        return sorted(page, key=lambda message: message.id)

    def translate(self, found: Iterable[discord.Message]) -> list[Incoming]:
        """Return the messages that say something. Raise `Withheld` if any is hidden."""
        spoken = [message for message in found if messages.is_spoken(message)]
        if not self.sees_content and any(intent.is_needed_for(self.client, m) for m in spoken):
            raise Withheld(intent.AROUND_HIDDEN)
        translated = (messages.translate(self.client, m, m.channel) for m in spoken)
        return [incoming for incoming in translated if not incoming.empty]


class RestReader(Reader):
    """Reads in a process with no socket, so it fetches what the gateway would have told it."""

    def __init__(self) -> None:
        intents = discord.Intents(guilds=True)
        super().__init__(
            discord.Client(intents=intents, max_ratelimit_timeout=LONGEST_WAIT_SECONDS)
        )
        self._signing_in = asyncio.Lock()
        self._flags: TTLCache[str, discord.ApplicationFlags] = TTLCache(1, FRESH_SECONDS)
        self._guilds: TTLCache[int, discord.Guild] = TTLCache(1000, FRESH_SECONDS)
        self._sees_content = False

    async def prepare(self) -> None:
        async with self._signing_in:
            if self.client.application is None:
                await self.client.http.close()  # The session of an attempt that failed.
                self.client.http.connector = discord.utils.MISSING
                await self.client.login(api.configure())
                self._flags["flags"] = self.client.application_flags
            if (flags := self._flags.get("flags")) is None:
                flags = self._flags["flags"] = (await self.client.application_info()).flags
        self._sees_content = intent.is_granted(flags) and intent.should_use(flags)

    @property
    def sees_content(self) -> bool:
        return self._sees_content

    async def list_teams(self) -> list[int]:
        return [int(guild["id"]) for guild in await list_guilds(self.client.http)]

    async def get_guild(self, team: int) -> discord.Guild | None:
        if guild := self._guilds.get(team):
            return guild
        assert self.client.user
        http = self.client.http
        try:
            described = await http.get_guild(team, with_counts=False)
        except (discord.NotFound, discord.Forbidden):
            return None
        channels, me = await asyncio.gather(
            http.get_all_guild_channels(team), http.get_member(team, self.client.user.id)
        )
        whole: Any = {**described, "channels": channels, "members": [me]}
        guild = self._guilds[team] = self.client._connection._add_guild_from_data(whole)
        return guild

    async def list_active_threads(self, guild: discord.Guild) -> list[discord.Thread]:
        return await guild.active_threads()


def may_read_history(channel: Channel) -> bool:
    governing = channel.parent if isinstance(channel, discord.Thread) else channel
    me: discord.Member | None = channel.guild.me
    if governing is None or me is None:
        return False
    granted = governing.permissions_for(me)
    is_voice = isinstance(governing, discord.VoiceChannel | discord.StageChannel)
    return granted.read_message_history and (granted.connect or not is_voice)


def require_history(channel: Channel) -> None:
    if not may_read_history(channel):
        raise Withheld(NO_HISTORY)
