"""Putting replies on Slack."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.core import markup
from bot.events import Button, Reply
from bot.platforms.slack import api, blocks, mrkdwn
from bot.platforms.slack.agent import Features

log = logging.getLogger(__name__)

WORKING = "_Thinking…_"
UNFINISHED = " …"
BURST = 3  # Posts in a row. After that, Slack's one a second applies.
RESPONSES = 5  # What one response_url takes.
UPLOAD_SECONDS = 600  # The SDK's timeout covers the whole transfer.
NOT_INVITED = "I can't hear this channel until someone invites me to it."


def make_message_id(channel: str, ts: str) -> str:
    return f"{channel}:{ts}"


def is_draft(text: str) -> bool:
    return text == WORKING or text.endswith(UNFINISHED)


async def render(reply: Reply) -> list[str]:
    """Convert a reply. The footer is done apart, as the text may end inside a code fence."""
    texts = await api.threads.call(mrkdwn.split_messages, reply.text)
    footer = mrkdwn.split_messages(markup.format_footer(reply))
    if texts and footer and len((texts[-1] + footer[0]).encode()) <= mrkdwn.LIMIT:
        texts[-1] += "\n\n" + footer.pop(0)
    return texts + footer


class Chat:
    """Writes to one workspace, within its rates, and never unfurls or links a name."""

    # Slack allows a workspace 50 edits a minute. Drafts take at most 40, and leave the rest
    # for finished answers.
    DRAFT_BURST = 10
    DRAFT_SECONDS = 2

    def __init__(self, token: str) -> None:
        self.client = AsyncWebClient(token, api.get_base_url(), timeout=api.TIMEOUT)
        self.client.retry_handlers.append(AsyncRateLimitErrorRetryHandler(max_retry_count=5))
        self._impatient = AsyncWebClient(token, api.get_base_url(), timeout=api.TIMEOUT)
        self._uploader = AsyncWebClient(token, api.get_base_url(), timeout=UPLOAD_SECONDS)
        self._uploader.retry_handlers = self.client.retry_handlers
        self.features = Features(self._impatient)
        self._drafts_paid_at = 0.0

    def may_draft(self) -> bool:
        now = time.monotonic()
        paid_at = max(self._drafts_paid_at, now) + self.DRAFT_SECONDS
        if paid_at - now > self.DRAFT_BURST * self.DRAFT_SECONDS:
            return False
        self._drafts_paid_at = paid_at
        return True

    async def post(
        self, channel: str, thread: str, texts: Sequence[str], buttons: Sequence[Button] = ()
    ) -> list[str]:
        """Post the texts, and return each message's ts."""
        posted = []
        for count, text in enumerate(texts):
            if count >= BURST:
                await asyncio.sleep(1)
            response = await self.client.chat_postMessage(
                channel=channel,
                thread_ts=thread or None,
                text=text,
                blocks=blocks.build_message(text, buttons if count == len(texts) - 1 else ()),
                parse="none",
                link_names=False,
                unfurl_links=False,
                unfurl_media=False,
            )
            posted.append(str(response["ts"]))
        return posted

    async def edit(
        self, channel: str, ts: str, text: str, shown: list[api.Json] | None = None
    ) -> bool:
        """Edit without waiting out a rate limit: a draft can be skipped, or an answer posted."""
        try:
            await self._impatient.chat_update(
                channel=channel,
                ts=ts,
                text=text,
                blocks=shown or [],
                parse="none",
                link_names=False,
            )
        except api.FAILURES as error:
            log.info("Could not edit a Slack message: %s", api.get_reason(error))
            return False
        return True

    async def delete(self, channel: str, ts: str) -> bool:
        try:
            await self.client.chat_delete(channel=channel, ts=ts)
        except api.FAILURES as error:
            log.warning("Could not remove a draft from Slack: %s", api.get_reason(error))
            return False
        return True

    async def whisper(
        self,
        channel: str,
        thread: str,
        user: str,
        texts: Sequence[str],
        buttons: Sequence[Button] = (),
    ) -> None:
        """Show the texts to one person: in the channel where Slack lets us, or else by DM."""
        if unsent := await self.post_ephemeral(channel, thread, user, texts, buttons):
            opened = await self.client.conversations_open(users=user)
            await self.post(opened["channel"]["id"], "", unsent, buttons)

    async def post_ephemeral(
        self, channel: str, thread: str, user: str, texts: Sequence[str], buttons: Sequence[Button]
    ) -> list[str]:
        """Show the texts to one person in the channel, and return those that Slack refused."""
        unsent = list(texts)
        with suppress(*api.FAILURES):
            while unsent:
                await self.client.chat_postEphemeral(
                    channel=channel,
                    thread_ts=thread or None,
                    user=user,
                    text=unsent[0],
                    blocks=blocks.build_message(unsent[0], () if unsent[1:] else buttons),
                    parse="none",
                    link_names=False,
                )
                del unsent[0]
        return unsent

    async def send_file(self, user: str, reply: Reply) -> Reply:
        """Send the reply's file by DM, as an ephemeral message can't hold one, and say so."""
        if reply.file is None:
            return reply
        try:
            opened = await self.client.conversations_open(users=user)
            await self._uploader.files_upload_v2(
                channel=opened["channel"]["id"], filename=reply.file.name, file=reply.file.fetch()
            )
        except api.FAILURES as error:
            refusal = (
                f"Slack would not take the file ({api.get_reason(error)}). Get it from the site."
            )
            return replace(reply, text=markup.escape(refusal))
        return replace(reply, text=f"{reply.text} It is in our direct messages.")


async def answer_command(chat: Chat, command: api.Json, reply: Reply) -> None:
    """Answer a command, through its response_url where the bot is not a member."""
    channel, url = command["channel_id"], command.get("response_url", "")
    user, thread = command["user_id"], command.get("thread_ts", "")
    reply = await chat.send_file(user, reply)
    if reply.private:
        unsent = await render(reply)
        if thread:  # A response_url answers outside it.
            unsent = await chat.post_ephemeral(channel, thread, user, unsent, reply.buttons)
        unsent = await _respond(url, "ephemeral", unsent, reply.buttons)
    else:
        try:
            await chat.post(channel, thread, await render(reply), reply.buttons)
            return
        except api.FAILURES as error:
            if api.get_reason(error) in {"not_in_channel", "channel_not_found"}:
                reply = replace(reply, notes=(*reply.notes, NOT_INVITED))
        unsent = await _respond(url, "in_channel", await render(reply), reply.buttons)
    await chat.whisper(channel, "", user, unsent, reply.buttons)


async def _respond(
    url: str, audience: str, texts: list[str], buttons: Sequence[Button]
) -> list[str]:
    """Send through a response_url, and return the texts that didn't get through."""
    hook = AsyncWebhookClient(url, timeout=api.TIMEOUT)
    sent = 0
    with suppress(*api.FAILURES):
        for text in texts[:RESPONSES]:
            response = await hook.send(
                text=text,
                blocks=blocks.build_message(text, () if texts[sent + 1 :] else buttons),
                replace_original=False,
                response_type=audience,
                unfurl_links=False,
                unfurl_media=False,
            )
            if response.status_code != 200:
                break
            sent += 1
    return texts[sent:]
