"""Slack's events and commands, translated and handed to the core."""

import asyncio
import logging
import re
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from cachetools import TTLCache

from bot import errors
from bot.access.directory import Unreachable
from bot.actions import erasure
from bot.chat import commands, dispatch, leases
from bot.core import redis
from bot.events import Incoming, Place, Reply, Speaker, Trigger
from bot.platforms.slack import api, files
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.outlet import Chat, MessageOutlet, answer_command, make_message_id
from bot.platforms.slack.workspace import CHANGES, Channel, User, Workspace
from memory.formats import slack_text

log = logging.getLogger(__name__)
T = TypeVar("T")

SPOKEN = {None, "file_share", "me_message", "thread_broadcast"}
SLACKBOT = "USLACKBOT"
NAME_SECONDS = 600  # Names decide nothing, and a busy workspace would use up the rate on them.
MOST_NAMES = 20
FAILED = Reply(errors.INTERNAL, private=True)


class Inbound:
    def __init__(self, workspace: Workspace, chat: Chat) -> None:
        self._workspace = workspace
        self._chat = chat
        self._app = workspace.installation
        self._users: TTLCache[str, User] = TTLCache(10_000, NAME_SECONDS)
        self._channels: TTLCache[str, Channel] = TTLCache(10_000, NAME_SECONDS)

    def invalidate(self, event: Json) -> None:
        """Drop what is cached about the person and the channel that an event names."""
        for subject in (event.get("user"), event.get("channel")):
            if id := subject.get("id") if isinstance(subject, dict) else subject:
                self._workspace.invalidate(id)
                redis.publish(CHANGES, id)
                self._users.pop(id, None)
                self._channels.pop(id, None)

    async def handle_message(self, event: Json) -> None:
        subtype, channel = event.get("subtype"), event["channel"]
        if subtype == "message_deleted":
            await self._revise(channel, event["deleted_ts"], None)
        elif subtype == "message_changed":
            await self._handle_change(event)
        elif subtype in SPOKEN:
            # Slack repeats `app_mention` when a mention is edited.
            if self._is_human(event) and not (event["type"] == "app_mention" and "edited" in event):
                await self._handle_spoken(event)
        elif str(subtype).startswith(("channel_", "group_")):
            self.invalidate(event)  # The only word we get of a channel turning private.

    async def expect(self, event: Json) -> None:
        """Note a DM or a mention before it is acked, as Slack won't send it again after that."""
        spoken = event.get("type") in {"message", "app_mention"} and event.get("subtype") in SPOKEN
        if not spoken or "edited" in event or not self._is_human(event):
            return
        channel = event["channel"]
        mentioned = self._app.user in slack_text.find_user_ids(event.get("text") or "")
        if mentioned or _is_direct(channel, event.get("channel_type")):
            await dispatch.call(leases.expect, PLATFORM, make_message_id(channel, event["ts"]))

    async def replay(self, id: str, link: str) -> bool:
        if message := await self._fetch(id):
            await self.handle_message({**message, "type": "message"})
        return message is not None

    async def recheck(self, id: str, link: str) -> None:
        if (message := await self._fetch(id)) is None:
            await dispatch.handle_deletion(PLATFORM, id)
        elif "edited" in message or "files" in message:
            await self._revise(message["channel"], message["ts"], message)

    async def handle_removal(self, event: Json) -> None:
        """Follow the deletion of a channel, or the app's removal from the workspace."""
        if event["type"] == "app_uninstalled":
            await dispatch.call(erasure.schedule_team_erasure, PLATFORM, self._app.team)
        elif event["type"] in {"channel_deleted", "group_deleted"}:
            place = Place(PLATFORM, self._app.team, event["channel"])
            await dispatch.call(erasure.erase_channel, place)

    async def _fetch(self, id: str) -> Json | None:
        channel, _, ts = id.partition(":")
        try:
            found = await self._chat.client.conversations_replies(
                channel=channel, ts=ts, oldest=ts, latest=ts, inclusive=True
            )
        except api.FAILURES as error:
            if api.get_reason(error) == "thread_not_found":
                return None
            raise
        for message in found["messages"]:
            if message["ts"] == ts and message.get("subtype") != "tombstone":
                return {**message, "channel": channel}
        return None

    async def handle_command(self, command: Json) -> Reply:
        channel = command["channel_id"]
        speaker = await self.find_speaker(command["user_id"], command.get("user_name", ""))
        direct = _is_direct(channel)
        place = await self._find_place(channel, command.get("thread_ts", ""), direct)
        text = await self._make_plain(command.get("text") or "", channel)
        try:
            reply = await dispatch.call_slowly(commands.run, speaker, place, text)
        except Exception:
            await answer_command(self._chat, command, FAILED)
            raise
        # This may be a DM between two people, where the other must not see the reply.
        await answer_command(self._chat, command, replace(reply, private=reply.private or direct))
        return reply

    async def read_chosen(self, channel: str, message: Json) -> Incoming:
        """Translate a message that someone has pointed at, which may be a bot's."""
        ts, name = message["ts"], message.get("username") or "A bot"
        user = message.get("user")
        return Incoming(
            await self.find_speaker(user, name) if user else Speaker(PLATFORM, "", name),
            await self._find_place(channel, "", _is_direct(channel)),
            await self._make_plain(message.get("text") or "", channel),
            make_message_id(channel, ts),
            link=self._app.make_permalink(channel, ts, message.get("thread_ts") or ""),
        )

    async def _handle_spoken(self, event: Json) -> None:
        channel, thread = event["channel"], event.get("thread_ts") or ""
        async with dispatch.get_lock(PLATFORM, channel):
            incoming = await self._make_incoming(event)
        if incoming is None:
            return
        # Nothing may be awaited before it is handed on, or a later message could overtake it.
        outlet = MessageOutlet(
            self._chat, channel, event["user"], event["ts"], thread, incoming.place.private
        )
        try:
            await dispatch.handle_message(incoming, outlet)
        except Exception:
            if outlet.used:
                with suppress(*api.FAILURES):
                    await outlet.send(FAILED)
            raise
        finally:
            await outlet.withdraw_draft()

    async def _make_incoming(self, event: Json) -> Incoming | None:
        channel, ts, thread = event["channel"], event["ts"], event.get("thread_ts") or ""
        text = event.get("text") or ""
        if (user := await self._find_user(event["user"])) and user.bot:
            return None
        direct = _is_direct(channel, event.get("channel_type"))
        mentioned = self._app.user in slack_text.find_user_ids(text)
        starts_thread = mentioned and not direct
        place = await self._find_place(channel, thread or (ts if starts_thread else ""), direct)
        return Incoming(
            speaker=await self.find_speaker(event["user"]),
            place=place,
            text=await self._make_plain(text, channel),
            id=make_message_id(channel, ts),
            at=datetime.fromtimestamp(float(ts), UTC),
            link=self._app.make_permalink(channel, ts, thread),
            trigger=_find_trigger(direct, mentioned, place),
            calls_other=bool(re.match(r"\s*<(@|!subteam)", text)),
            attachments=files.list_attachments(event),
        )

    async def _handle_change(self, event: Json) -> None:
        message, before = event["message"], event.get("previous_message") or {}
        if message.get("subtype") == "tombstone":  # A deleted message whose thread lives on.
            await self._revise(event["channel"], message["ts"], None)
        elif self._is_human(message) and any(
            message.get(part) != before.get(part) for part in ("text", "files")
        ):
            await self._revise(event["channel"], message["ts"], message)

    async def _revise(self, channel: str, ts: str, message: Json | None) -> None:
        """Follow an edit or a deletion, behind the message, which may still await its lookups."""
        async with dispatch.get_lock(PLATFORM, channel):
            incoming = None
            if message:
                incoming = await self._make_incoming({**message, "channel": channel})
        if message is None:
            await dispatch.handle_deletion(PLATFORM, make_message_id(channel, ts))
        elif incoming:
            await dispatch.handle_edit(PLATFORM, incoming.id, incoming)

    def _is_human(self, message: Json) -> bool:
        nobody = {None, self._app.user, SLACKBOT}
        return not message.get("bot_id") and message.get("user") not in nobody

    async def find_speaker(self, id: str, fallback: str = "") -> Speaker:
        user = await self._find_user(id)
        name, timezone = (user.name, user.timezone) if user else (fallback or id, "")
        return Speaker(PLATFORM, id, name, self._app.realm, timezone)

    async def _find_place(self, channel: str, thread: str, direct: bool) -> Place:
        if direct:
            return Place(PLATFORM, thread=thread)
        found = await _look_up(self._channels, self._workspace.get_channel, channel)
        return Place(PLATFORM, self._app.team, channel, thread, found.name if found else "")

    async def _make_plain(self, text: str, here: str) -> str:
        text = slack_text.remove_mention(text, self._app.user)
        names = {}
        for id in slack_text.find_user_ids(text)[:MOST_NAMES]:
            if user := await self._find_user(id):
                names[id] = user.name
        for id in slack_text.find_channel_ids(text)[:MOST_NAMES]:
            # Slack hides a private channel's name from those who aren't in it.
            channel = await _look_up({}, self._workspace.get_channel, id)
            if channel and (channel.public or id == here):
                names[id] = channel.name
        return slack_text.convert_to_plain(text, names)

    async def _find_user(self, id: str) -> User | None:
        return await _look_up(self._users, self._workspace.get_user, id)


async def _look_up(
    known: MutableMapping[str, T], fetch: Callable[[str], T | None], id: str
) -> T | None:
    """Look up a name, or return None: a message is worth keeping without it."""
    if found := known.get(id):
        return found
    try:
        found = await asyncio.to_thread(fetch, id)
    except Unreachable as error:
        log.warning("Could not look up a name on Slack: %s", error)
    if found:
        known[id] = found
    return found


def _find_trigger(direct: bool, mentioned: bool, place: Place) -> Trigger:
    if direct:
        return Trigger.DIRECT
    if mentioned:
        return Trigger.MENTION
    return Trigger.THREAD if place.thread else Trigger.OVERHEARD


def _is_direct(channel: str, channel_type: str | None = None) -> bool:
    """Tell whether it is a DM. Commands and `app_mention` events don't give the type."""
    return channel_type in {"im", "app_home"} if channel_type else channel.startswith("D")
