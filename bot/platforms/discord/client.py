"""The connection to Discord's gateway, and what is done with each event."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

import discord

from bot.access import platforms
from bot.actions import erasure
from bot.chat import dispatch, recovery, resync, scheduler
from bot.chat.triggers import CALLS
from bot.core import options, status
from bot.core.options import SetupError
from bot.core.states import ProcessState
from bot.events import Incoming, Place, Sender, Trigger
from bot.platforms.discord import api, changes, controls, intent, messages, setup, slash
from bot.platforms.discord.directory import DiscordDirectory
from bot.platforms.discord.history import DiscordHistory
from bot.platforms.discord.lookups import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, LiveLookups
from bot.platforms.discord.messages import PLATFORM
from bot.platforms.discord.outlet import MessageOutlet
from bot.platforms.discord.reader import Reader

log = logging.getLogger(__name__)

CLOSED_FOR_TOKEN = 4004
RECHECK_SECONDS = 0.5
ANSWER_EDITS_WITHIN = timedelta(days=1)  # Tidying an old message is not asking again.


async def run() -> None:
    token = api.configure()
    try:
        shards, flags = await _fetch_terms()
        content = intent.should_use(flags)
        await dispatch.call(status.note_overhearing, PLATFORM, content)
        # The SDK's sharded client is worse at resuming, so it is used only when it is needed.
        async with ShardedClient(content, shards) if shards > 1 else Client(content) as client:
            await client.login(token)
            async with (
                recovery.run_in_background(PLATFORM, client.replay),
                resync.run_in_background(PLATFORM, client.recheck, RECHECK_SECONDS, client.missed),
            ):
                with scheduler.run_in_background(
                    PLATFORM, scheduler.make_blocking(partial(controls.post, client))
                ):
                    await client.connect()
    except discord.LoginFailure:
        raise SetupError(api.BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        await dispatch.call(status.note_overhearing, PLATFORM, False)
        if options.get().discord_message_content is None:
            raise  # It was switched off in the portal, which the restart finds out.
        raise SetupError(setup.INTENT_REFUSED) from None
    except discord.ConnectionClosed as error:
        if error.code == CLOSED_FOR_TOKEN:
            raise SetupError(api.BAD_TOKEN) from None
        raise  # If it has outgrown its shards, the restart asks for their number again.
    finally:
        platforms.set_directory(PLATFORM, None)
        platforms.set_history(PLATFORM, None)


async def _fetch_terms() -> tuple[int, discord.ApplicationFlags]:
    """Return the number of shards that Discord asks for, and the application's flags."""
    http, _ = await api.sign_in()
    try:
        flags = intent.read_flags(await http.application_info())
        with suppress(discord.GatewayNotFound, discord.HTTPException):  # A proxy may lack it.
            return (await http.get_bot_gateway())[0], flags
        return 1, flags
    finally:
        await http.close()


class Client(discord.Client):
    def __init__(self, message_content: bool, **sharding: Any) -> None:
        super().__init__(
            **sharding,
            intents=discord.Intents(guilds=True, messages=True, message_content=message_content),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=0.2,  # Nothing waits for servers: REST covers a late one.
        )
        self.missed = asyncio.Event()  # Set when a session begins, as opposed to resuming.
        self._lookups = LiveLookups(self)
        self._tree = discord.app_commands.CommandTree(self)
        self._tree.add_command(slash.build_group(self._lookups))
        for action in controls.build_message_actions(self._lookups):
            self._tree.add_command(action)

    async def setup_hook(self) -> None:
        platforms.set_directory(PLATFORM, DiscordDirectory(self._lookups, self.loop))
        platforms.set_history(PLATFORM, DiscordHistory(Reader(self), self.loop))
        try:
            await self._tree.sync()
        except discord.HTTPException as error:
            log.warning("Discord did not register /memory; mentions still work: %s", error)

    async def on_connect(self) -> None:
        self._lookups.connected = True
        self.missed.set()

    async def on_disconnect(self) -> None:
        was_connected, self._lookups.connected = self._lookups.connected, False
        if was_connected and not self.is_closed():
            await self._report(ProcessState.CONNECTING, "the connection dropped")

    async def on_resumed(self) -> None:
        self._lookups.connected = True
        await self.on_ready()

    async def on_ready(self) -> None:
        assert self.user
        assert self.application_id
        standing = setup.describe_servers(
            self.user.name, len(self.guilds), str(self.application_id)
        )
        if self.guilds and not self.intents.message_content:
            standing += f". {setup.WITHOUT_INTENT}"
        await self._report(ProcessState.READY, standing)

    async def on_guild_join(self, _: discord.Guild) -> None:
        if self.is_ready():
            await self.on_ready()

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await dispatch.call(erasure.schedule_team_erasure, PLATFORM, str(guild.id))
        await self.on_guild_join(guild)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        team = channel.guild
        await _erase(team.id, channel.id)
        # No event tells of its archived private threads, and each has a space of its own.
        for id in await dispatch.call(erasure.list_channels, PLATFORM, str(team.id)):
            uncached = id.isdecimal() and not team.get_channel_or_thread(int(id))
            if uncached and await self._was_deleted_with(int(id), channel.id):
                await _erase(team.id, int(id))

    async def _was_deleted_with(self, thread: int, parent: int) -> bool:
        """Tell whether the thread went with its parent. Only a clear answer counts."""
        try:
            found = await self.fetch_channel(thread)
        except api.FAILURES as error:
            return isinstance(error, discord.NotFound) and error.code == UNKNOWN_CHANNEL
        return isinstance(found, discord.Thread) and found.parent_id == parent

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        if event.thread_type is discord.ChannelType.private_thread:
            await _erase(event.guild_id, event.thread_id)
        else:
            await _erase(event.guild_id, event.parent_id, str(event.thread_id))

    async def on_thread_update(self, before: discord.Thread, after: discord.Thread) -> None:
        if before.name != after.name:
            await changes.follow_rename(after)

    async def on_interaction(self, interaction: slash.Interaction) -> None:
        await controls.on_press(interaction, self._lookups)

    async def on_message(self, message: discord.Message) -> None:
        if incoming := await self._read(message):
            await self._handle_message(message, incoming)

    async def _read(self, message: discord.Message) -> Incoming | None:
        """Return None for the bot's own messages and Discord's notices."""
        if not messages.is_spoken(message) or messages.find_sender(self, message) == Sender.SELF:
            return None
        async with _get_arrival_lock(message.channel.id):
            return await messages.make_incoming(self, message)

    def _is_hidden(self, message: discord.Message) -> bool:
        if self.intents.message_content:
            return False
        return messages.is_blank(message) and intent.is_needed_for(self, message)

    async def _handle_message(self, message: discord.Message, incoming: Incoming) -> None:
        outlet = MessageOutlet(self, message, in_dm=incoming.place.private)
        if messages.is_blank(message) and not incoming.place.private:
            called = incoming.trigger in CALLS and self._is_hidden(message)
            if called and (reply := await dispatch.call(controls.explain_hidden_call, incoming)):
                await outlet.send(reply)
            return
        if incoming.trigger != Trigger.OVERHEARD:
            self._lookups.refresh(incoming.speaker.id)
        if incoming.place.team:
            guest = messages.is_guest(message.author)
            self._lookups.note_member(incoming.place.team, incoming.speaker.id, guest)
        try:
            await dispatch.handle_message(incoming, outlet)
            await outlet.withdraw_draft()
        finally:
            outlet.stop_typing()
        await dispatch.call(status.touch, PLATFORM)

    async def replay(self, id: str, link: str) -> bool:
        if message := await self._fetch(id, link):
            await changes.add_members(message)
            await self.on_message(message)
        return message is not None

    async def recheck(self, id: str, link: str) -> None:
        if (message := await self._fetch(id, link)) is None:
            await dispatch.handle_deletion(PLATFORM, id)
            return
        incoming = None if self._is_hidden(message) else await self._read(message)
        if incoming and await changes.has_changed(message, incoming):
            await changes.add_members(message)
            await self._handle_edit(message, await messages.make_incoming(self, message))

    async def _fetch(self, id: str, link: str) -> discord.Message | None:
        """Return None only if Discord clearly says that the message is gone."""
        await self.wait_until_ready()
        *_, team, channel, _ = link.split("/")
        guild = None if team == "@me" else int(team)
        where = self.get_partial_messageable(int(channel), guild_id=guild)
        try:
            return await where.fetch_message(int(id))
        except discord.NotFound as error:
            if error.code == UNKNOWN_MESSAGE:
                return None
            if guild and error.code == UNKNOWN_CHANNEL and self._is_unlisted(guild, int(channel)):
                await _erase(guild, int(channel))
                return None
            raise

    def _is_unlisted(self, team: int, channel: int) -> bool:
        """Tell whether the gateway, which lists even hidden channels, lacks this one too."""
        guild = self.get_guild(team)
        if guild is None or guild.unavailable or not self._lookups.connected:
            return False
        return guild.get_channel_or_thread(channel) is None

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if (incoming := await self._read(message)) is None:
            return
        if not self._is_hidden(message):
            # One with an edit time waits for nothing, so that edits stay in order.
            if message.edited_at or await changes.has_changed(message, incoming):
                await self._handle_edit(message, incoming)
        elif incoming.sender == Sender.PERSON and await changes.has_new_words(message):
            # With the mention edited out, Discord hides the new words. The old ones are withdrawn.
            await self._handle_edit(message, incoming)

    async def _handle_edit(self, message: discord.Message, incoming: Incoming) -> None:
        await dispatch.handle_edit(PLATFORM, incoming.id, incoming)
        # The core drops what it has handled, which leaves an added mention or a bot's late answer.
        mentions = message.edited_at is not None and incoming.trigger == Trigger.MENTION
        is_recent = discord.utils.utcnow() - message.created_at < ANSWER_EDITS_WITHIN
        if is_recent and (mentions or incoming.sender == Sender.BOT):
            await self._handle_message(message, incoming)
        await changes.note_followed(message)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await _delete(event.channel_id, {event.message_id})

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await _delete(event.channel_id, event.message_ids)

    async def _report(self, state: ProcessState, detail: str) -> None:
        async with dispatch.get_lock("status", PLATFORM):
            await dispatch.call(status.report, PLATFORM, state, detail)


class ShardedClient(Client, discord.AutoShardedClient):
    """What the sockets reported is trusted only while every one of them is connected."""

    def __init__(self, message_content: bool, shard_count: int) -> None:
        super().__init__(message_content, shard_count=shard_count)
        self._offline = set(range(shard_count))

    async def on_connect(self) -> None:
        self.missed.set()

    async def on_resumed(self) -> None:
        pass

    async def on_shard_disconnect(self, shard: int) -> None:
        self._offline.add(shard)

    async def on_shard_ready(self, shard: int) -> None:
        self._offline.discard(shard)
        if not self._offline:
            await super().on_resumed()

    on_shard_resumed = on_shard_ready


def _get_arrival_lock(channel: int) -> asyncio.Lock:
    """Return the lock that keeps a channel's events in order while one waits for Discord."""
    return dispatch.get_lock("arrival", PLATFORM, str(channel))


async def _delete(channel: int, ids: set[int]) -> None:
    async with _get_arrival_lock(channel):
        ordered = sorted(ids)
    for id in ordered:
        await dispatch.handle_deletion(PLATFORM, str(id))


async def _erase(team: int, channel: int, thread: str = "") -> None:
    await dispatch.call(erasure.erase_channel, Place(PLATFORM, str(team), str(channel), thread))
