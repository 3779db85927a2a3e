"""The shortcuts in a message's menu."""

from dataclasses import replace

from cachetools import TTLCache
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.access.directory import Unreachable
from bot.chat import dispatch, pipeline
from bot.chat.commands import controls
from bot.events import Incoming, Reply, Trigger
from bot.platforms.slack import api, blocks, setup
from bot.platforms.slack.api import Json
from bot.platforms.slack.inbound import FAILED, Inbound
from bot.platforms.slack.outlet import Chat, answer_command, make_message_id, render

UNREADABLE = Reply("I can no longer read that message.", private=True)
FORM_SECONDS = 1800


class Shortcuts:
    def __init__(self, inbound: Inbound, chat: Chat) -> None:
        self._inbound = inbound
        self._chat = chat
        # Each open form's message, as the bot can't fetch one from a channel that it isn't in.
        self._chosen: TTLCache[str, Json] = TTLCache(1000, FORM_SECONDS)

    def listen(self, app: AsyncApp) -> None:
        async def on_remember(ack: AsyncAck, body: Json) -> None:
            await ack()
            await self._remember(body)

        async def on_ask(ack: AsyncAck, body: Json) -> None:
            await ack()
            await self._open_form(body)

        async def on_question(ack: AsyncAck, body: Json) -> None:
            await ack()
            await self._answer(body["user"]["id"], body["view"])

        app.shortcut(setup.REMEMBER_SHORTCUT)(on_remember)
        app.shortcut(setup.ASK_SHORTCUT)(on_ask)
        app.view(setup.ASK_SHORTCUT)(on_question)

    async def _remember(self, body: Json) -> None:
        channel, user = body["channel"]["id"], body["user"]["id"]
        speaker = await self._inbound.find_speaker(user)
        message = await self._translate(channel, body["message"])
        reply = await dispatch.call(controls.remember_message, speaker, message)
        command = {"channel_id": channel, "user_id": user, "response_url": body["response_url"]}
        command["thread_ts"] = message.place.thread
        await answer_command(self._chat, command, replace(reply, private=True))

    async def _open_form(self, body: Json) -> None:
        id = make_message_id(body["channel"]["id"], body["message"]["ts"])
        self._chosen[id] = body["message"]
        form = blocks.build_question_form(setup.ASK_SHORTCUT, id, controls.DEFAULT_QUESTION)
        await self._chat.client.views_open(trigger_id=body["trigger_id"], view=form)

    async def _answer(self, user: str, form: Json) -> None:
        id = form["private_metadata"]
        channel = id.partition(":")[0]
        try:
            message = await self._inbound.fetch(id)
        except Unreachable:
            message = self._chosen.get(id)
        if message is None:
            await self._show(channel, "", user, UNREADABLE)
            return
        thread, reply = message.get("thread_ts") or "", FAILED
        try:
            speaker = await self._inbound.find_speaker(user)
            chosen = await self._translate(channel, message)
            question = blocks.read_question(form) or controls.DEFAULT_QUESTION
            reply = await dispatch.call_slowly(pipeline.ask_about, speaker, chosen, question)
        finally:
            await self._show(channel, thread, user, reply)

    async def _show(self, channel: str, thread: str, user: str, reply: Reply) -> None:
        await self._chat.whisper(channel, thread, user, await render(reply), reply.buttons)

    async def _translate(self, channel: str, message: Json) -> Incoming:
        """Translate a message that someone has pointed at, which is then no call on the bot."""
        chosen = await api.threads.call(self._inbound.translator.translate, channel, message)
        place = replace(chosen.place, thread=message.get("thread_ts") or "")
        return replace(chosen, place=place, trigger=Trigger.OVERHEARD)
