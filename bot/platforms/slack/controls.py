"""Button presses, the Home tab, and posts that nobody asked for."""

import re

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.assistant.scheduled.outbox import Undeliverable
from bot.chat import commands, dispatch
from bot.chat.commands import controls
from bot.events import Place, Reply, Speaker
from bot.platforms.slack import api, blocks, mrkdwn, setup
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.inbound import Inbound
from bot.platforms.slack.outlet import Chat, render

HOME_BLOCKS = 100
CLOSED = {"channel_not_found", "is_archived", "not_in_channel", "user_disabled", "user_not_found"}


class Controls:
    def __init__(self, inbound: Inbound, chat: Chat) -> None:
        self._inbound = inbound
        self._chat = chat

    def listen(self, app: AsyncApp) -> None:
        async def on_press(ack: AsyncAck, body: Json) -> None:
            await ack()
            if body.get("channel"):
                await self._handle_press(body)
            else:
                await self._handle_home_press(body)

        async def on_home(event: Json) -> None:
            if event.get("tab") == "home":
                await self._show_home(await self._inbound.find_speaker(event["user"]))
            elif event.get("tab") == "messages":
                await self._suggest_prompts(event["channel"])

        app.action(re.compile(f"{blocks.ACTION}-"))(on_press)
        app.event(setup.HOME_EVENT)(on_home)

    async def post(self, place: Place, account: str, reply: Reply, name: str = "") -> None:
        channel = place.channel
        try:
            if reply.retracts:
                await self._retract(reply.retracts)
                return
            if place.private:
                opened = await self._chat.client.conversations_open(users=account)
                channel = opened["channel"]["id"]
            await self._chat.post(channel, place.thread, await render(reply), reply.buttons)
        except api.FAILURES as error:
            if api.get_reason(error) in CLOSED:
                raise Undeliverable from error
            raise

    async def _suggest_prompts(self, channel: str) -> None:
        """Set the manifest's prompts, for an app that was made an agent in Slack's settings."""
        if self._inbound.translator.workspace.installation.is_agent:
            await self._chat.features.attempt(
                "assistant.threads.setSuggestedPrompts", channel_id=channel, prompts=setup.PROMPTS
            )

    async def _retract(self, ids: tuple[str, ...]) -> None:
        for channel, _, ts in (id.partition(":") for id in ids):
            try:
                await self._chat.client.chat_delete(channel=channel, ts=ts)
            except api.FAILURES as error:
                if api.get_reason(error) not in {"message_not_found", "cant_delete_message"}:
                    raise

    async def _handle_press(self, body: Json) -> None:
        command = _make_command(body) | {"text": body["actions"][0]["value"]}
        reply, message = await self._inbound.handle_command(command), body.get("message", {})
        is_editable = bool(message.get("text"))  # An ephemeral message is not.
        if is_editable and not (reply.problem or reply.keeps_buttons):
            # The blocks are what people see: `text` is only what notifications show.
            text, shown = message["text"][: mrkdwn.LIMIT], blocks.drop_buttons(message)
            await self._chat.edit(command["channel_id"], message["ts"], text, shown)

    async def _handle_home_press(self, body: Json) -> None:
        speaker, place = await self._inbound.find_speaker(body["user"]["id"]), Place(PLATFORM)
        reply = await dispatch.call(commands.run, speaker, place, body["actions"][0]["value"])
        await self._show_home(speaker, reply)

    async def _show_home(self, speaker: Speaker, outcome: Reply | None = None) -> None:
        shown = [
            block
            for text in await render(outcome or Reply(""))
            for block in blocks.build_sections(text)
        ]
        for title, reply in (await dispatch.call(controls.build_home, speaker)).items():
            shown.append(blocks.build_header(title))
            shown += (
                block for text in await render(reply) for block in blocks.build_sections(text)
            )
            if reply.buttons:
                shown.append(blocks.build_actions(reply.buttons))
        view = {"type": "home", "blocks": shown[:HOME_BLOCKS]}
        await self._chat.client.views_publish(user_id=speaker.id, view=view)


def _make_command(body: Json) -> Json:
    thread = body.get("container", {}).get("thread_ts") or body.get("message", {}).get("thread_ts")
    return {
        "channel_id": body["channel"]["id"],
        "user_id": body["user"]["id"],
        "response_url": body.get("response_url", ""),
        "thread_ts": thread or "",
    }
