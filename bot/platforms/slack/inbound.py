"""Slack's events and commands, handed to the core in the order that they came."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from bot import errors
from bot.actions import attachments, channel_ids, erasure, forgetting, live_uses, receipts
from bot.chat import commands, dispatch, edits, leases
from bot.core import redis
from bot.events import Place, Reply, Sender, Speaker
from bot.platforms.slack import api, files, reading
from bot.platforms.slack.answers import MessageOutlet
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.outlet import Chat, answer_command, make_message_id
from bot.platforms.slack.translation import Translator, is_direct, is_spoken
from bot.platforms.slack.workspace import CHANGES
from memory.formats import slack_quotes

FAILED = Reply(errors.INTERNAL, private=True)
RECHECKS = 20  # A minute, of the 50 calls that they share with a backfill and with answers.


class Inbound:
    def __init__(self, translator: Translator, chat: Chat) -> None:
        self.translator = translator
        self._workspace = translator.workspace
        self._chat = chat
        self._app = self._workspace.installation
        self._rechecks = reading.Allowance(RECHECKS)
        self._outlets: set[MessageOutlet] = set()  # Of the messages in hand.

    def invalidate(self, event: Json) -> None:
        """Drop what is cached about the person and the channel that an event names."""
        for subject in (event.get("user"), event.get("channel")):
            if id := subject.get("id") if isinstance(subject, dict) else subject:
                self._workspace.invalidate(id)
                self.translator.names.invalidate(id)
                redis.publish(CHANGES, id)

    async def handle_message(self, event: Json) -> None:
        subtype, channel = event.get("subtype"), event["channel"]
        if subtype == "message_deleted":
            await self._follow_deletion(channel, event["deleted_ts"])
        elif subtype == "message_changed":
            await self._handle_change(event)
        elif is_spoken(event):
            # Slack repeats `app_mention` when a mention is edited.
            if not (event["type"] == "app_mention" and "edited" in event):
                await self._handle_spoken(channel, event)
        elif str(subtype).startswith(("channel_", "group_")):
            self.invalidate(event)  # The only word we get of a channel turning private.

    async def expect(self, event: Json) -> None:
        """Note a DM or a mention before it is acked, as Slack won't send it again after that."""
        spoken = event.get("type") in {"message", "app_mention"} and is_spoken(event)
        if not spoken or "edited" in event or not self.translator.is_human(event):
            return
        channel = event["channel"]
        if self.translator.mentions_bot(event) or is_direct(channel, event.get("channel_type")):
            await dispatch.call(leases.expect, PLATFORM, make_message_id(channel, event["ts"]))

    async def replay(self, id: str, link: str) -> bool:
        """Handle a message as if it had just come. Return False if Slack says that it is gone."""
        message = await self.fetch(id)
        if message and is_spoken(message):
            await self._handle_spoken(id.partition(":")[0], message)
        return message is not None

    async def recheck(self, id: str, link: str) -> None:
        """Follow what has happened to a stored message, leaving alone what has not changed."""
        while seconds := self._rechecks.claim():
            await asyncio.sleep(seconds)
        if (message := await self.fetch(id)) is None:
            await dispatch.handle_deletion(PLATFORM, id)
            return
        left = files.list_attachments(message)
        if removed := await dispatch.call(attachments.list_removed, PLATFORM, id, left):
            await dispatch.call(attachments.withdraw, removed)
        if stubs := await dispatch.call(live_uses.list_removed, PLATFORM, id, left):
            await dispatch.call(forgetting.remove, stubs)
        # Its words are not compared, as the people that they mention may have new names by now.
        if await dispatch.call(_has_unfollowed_edit, id, _get_edit(message)):
            channel = id.partition(":")[0]
            await self._follow_edit(channel, message, strict=True)
            await _note_edit(channel, message)

    async def fetch(self, id: str) -> Json | None:
        channel, _, ts = id.partition(":")
        return await api.threads.call(reading.fetch_message, self._workspace.client, channel, ts)

    async def handle_removal(self, event: Json) -> None:
        """Follow the deletion of a channel, or the app's removal from the workspace."""
        if event["type"] == "app_uninstalled":
            await dispatch.call(erasure.schedule_team_erasure, PLATFORM, self._app.team)
        elif event["type"] in {"channel_deleted", "group_deleted"}:
            place = Place(PLATFORM, self._app.team, event["channel"])
            await dispatch.call(erasure.erase_channel, place)

    async def handle_new_id(self, event: Json) -> None:
        old, new = event["old_channel_id"], event["new_channel_id"]
        async with dispatch.get_lock(PLATFORM, new):  # Ahead of its next message.
            await dispatch.call(
                channel_ids.follow_change, Place(PLATFORM, self._app.team, old), new
            )
        for id in (old, new):
            self.invalidate({"channel": id})

    async def handle_stop(self, event: Json) -> None:
        """Follow a press of the stop button. Nobody can stop another's answer."""
        where = (event["channel"], event["thread_ts"])
        begun = [
            each for each in self._outlets if each.used and (each.channel, each.thread) == where
        ]
        if not begun:
            await self._chat.features.set_session(*where, working=False)
        for outlet in begun:
            if outlet.user == event.get("user"):
                dispatch.stop(PLATFORM, outlet.asked)
                await outlet.status.clear()

    async def handle_command(self, command: Json) -> Reply:
        channel, thread = command["channel_id"], command.get("thread_ts", "")
        speaker = await self.find_speaker(command["user_id"], command.get("user_name", ""))
        direct = is_direct(channel)
        place = await api.threads.call(self.translator.find_place, channel, thread, direct)
        typed = command.get("text") or ""
        text = await api.threads.call(self.translator.make_plain, typed, channel)
        mentioned = await api.threads.call(self.translator.find_mentioned, typed)
        try:
            reply = await dispatch.call_slowly(commands.run, speaker, place, text, mentioned)
        except Exception:
            await answer_command(self._chat, command, FAILED)
            raise
        # This may be a DM between two people, where the other must not see the reply.
        await answer_command(self._chat, command, replace(reply, private=reply.private or direct))
        return reply

    async def find_speaker(self, id: str, fallback: str = "") -> Speaker:
        return await api.threads.call(self.translator.find_speaker, id, fallback)

    async def _handle_spoken(self, channel: str, message: Json) -> None:
        if self._app.has_posted(message):
            return
        async with dispatch.get_lock(PLATFORM, channel):
            incoming = await api.threads.call(self.translator.translate, channel, message)
            direct = incoming.place.private
            if incoming.sender == Sender.BOT and direct:
                return  # Nobody listens to a DM.
            outlet = MessageOutlet(self._chat, self._app, channel, message, direct)
            if await outlet.open_thread():
                incoming = replace(incoming, place=replace(incoming.place, thread=outlet.thread))
        # Nothing may be awaited before it is handed on, or a later message could overtake it.
        self._outlets.add(outlet)
        try:
            await dispatch.handle_message(incoming, outlet)
        except Exception:
            if outlet.used:
                with suppress(*api.FAILURES):
                    await outlet.send(FAILED)
            raise
        finally:
            self._outlets.discard(outlet)
            await outlet.withdraw_draft()

    async def _handle_change(self, event: Json) -> None:
        channel, before = event["channel"], event.get("previous_message") or {}
        message = {**event["message"], "channel_type": event.get("channel_type")}
        if message.get("subtype") == "tombstone":  # A deleted message whose thread lives on.
            await self._follow_deletion(channel, message["ts"])
            return
        if self._app.has_posted(message) or not is_spoken(message):
            return
        if _extract_content(message) != _extract_content(before):
            await self._follow_edit(channel, message)
            mentions = self.translator.mentions_bot
            if before and mentions(message) and not mentions(before):
                await self._handle_spoken(channel, message)
        await _note_edit(channel, message)

    async def _follow_edit(self, channel: str, message: Json, strict: bool = False) -> None:
        async with dispatch.get_lock(PLATFORM, channel):
            incoming = await api.threads.call(
                self.translator.translate, channel, message, strict=strict
            )
        await dispatch.handle_edit(PLATFORM, incoming.id, incoming)

    async def _follow_deletion(self, channel: str, ts: str) -> None:
        async with dispatch.get_lock(PLATFORM, channel):
            pass  # Behind the message, which may still await its lookups.
        await dispatch.handle_deletion(PLATFORM, make_message_id(channel, ts))


async def _note_edit(channel: str, message: Json) -> None:
    if edit := _get_edit(message):
        id = make_message_id(channel, message["ts"])
        await dispatch.call(receipts.note_edit, PLATFORM, id, edit)


def _has_unfollowed_edit(id: str, edit: str) -> bool:
    if any(change.id == id for change in edits.list_unworded(PLATFORM)):
        return True  # It was heard of, but could not be saved.
    return bool(edit) and not receipts.has_edit(PLATFORM, id, edit)


def _extract_content(message: Json) -> tuple[str, list[str]]:
    """Return what an edit may change in memory: the words, and which files there are."""
    return slack_quotes.extract_all(message), [each.id for each in files.list_attachments(message)]


def _get_edit(message: Json) -> str:
    """Return the ts of the message's last edit, if any."""
    return str((message.get("edited") or {}).get("ts") or "")
