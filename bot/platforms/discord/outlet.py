"""Delivers the replies to one Discord message."""

import asyncio
import io
import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TypeVar

import aiohttp
import discord

from bot.events import Attachment, Button, Reply
from bot.platforms.discord import api, buttons, pages

log = logging.getLogger(__name__)
T = TypeVar("T")

TYPING_SECONDS = 8  # The indicator lasts ten.
REPLY_NEEDS_HISTORY, HAS_THREAD = 160002, 160004
THREAD_NAME = "Answered before"
DM_REFUSED = (
    "That answer is private, and I couldn't send you a DM. Allow direct messages from this"
    " server, or use `/memory`, whose answers only you can see."
)
FILE_REFUSED = "Discord would not take the file. Get it from the site: `/memory web` signs you in."
CANNOT_POST = (
    "I can't post in <#{}>. Ask a moderator to let me send messages there, or talk to me here."
)


def make_file(file: Attachment) -> discord.File:
    return discord.File(io.BytesIO(file.fetch()), file.name)


class Posting:
    """The messages that show one answer, kept in step with its text as that grows."""

    def __init__(
        self, channel: discord.PartialMessageable, reply_to: int | None = None, name: str = ""
    ) -> None:
        """Start a posting. One with a recent posting's `name` takes over its messages."""
        self._nonces = (f"{name or secrets.token_hex(9)}-{number:x}" for number in count())
        self._channel = channel
        self._reply_to = reply_to
        self._shown: list[tuple[int, str]] = []

    async def show(self, texts: Sequence[str], shown: Sequence[Button] = ()) -> list[str]:
        for index, text in enumerate(texts):
            if index == len(self._shown):
                self._shown.append((await self._post(text, first=index == 0), text))
            elif text != self._shown[index][1]:
                self._shown[index] = (await self._edit(self._shown[index][0], text), text)
        while len(self._shown) > len(texts):
            with suppress(discord.NotFound):
                await self._channel.get_partial_message(self._shown.pop()[0]).delete()
        if shown and self._shown:
            last = self._channel.get_partial_message(self._shown[-1][0])
            with suppress(*api.FAILURES):  # The text says how to do without them.
                await last.edit(view=buttons.build_view(shown))
        return [str(id) for id, _ in self._shown]

    async def _post(self, text: str, first: bool = False) -> int:
        posted = await self._send(text, first)
        if posted.content.strip() != text.strip():
            return await self._edit(posted.id, text)
        return posted.id

    async def _send(self, text: str, first: bool) -> discord.Message:
        nonce = next(self._nonces)  # Discord posts a repeated nonce only once.
        send = partial(self._channel.send, text, nonce=nonce, suppress_embeds=True)
        if first and self._reply_to:
            question = self._channel.get_partial_message(self._reply_to)
            reference = question.to_reference(fail_if_not_exists=False)
            try:
                return await _retry(lambda: send(reference=reference))
            except discord.HTTPException as error:
                if error.code != REPLY_NEEDS_HISTORY:
                    raise
        return await _retry(send)

    async def _edit(self, id: int, text: str) -> int:
        # A full message's `edit` would switch link previews back on.
        message = self._channel.get_partial_message(id)
        try:
            return (await _retry(lambda: message.edit(content=text))).id
        except discord.NotFound:
            return await self._post(text)


class MessageOutlet:
    """Answers in place, and by DM when the answer to a message in a server is private."""

    def __init__(self, client: discord.Client, message: discord.Message, in_dm: bool) -> None:
        self._client = client
        self._message = message
        self._in_dm = in_dm
        self._channel = client.get_partial_messageable(message.channel.id)
        self._posting = self._start_posting(f"{message.id:x}")
        self._typing: asyncio.Task[None] | None = None
        self._refused = False

    async def draft(self, text: str) -> None:
        if self._refused:
            return
        if not text.strip():
            self._typing = self._typing or asyncio.create_task(self._keep_typing())
            return
        self.stop_typing()
        try:
            await self._posting.show(pages.split_text(text))
        except discord.Forbidden:
            await self._explain_refusal()

    async def show_progress(self, text: str) -> None:
        await self.draft(text)

    async def send(self, reply: Reply) -> Sequence[str]:
        self.stop_typing()
        if reply.unasked:
            return await self._send_unasked(reply)
        if reply.file and not await self._send_file(reply.file):
            reply = replace(reply, text=FILE_REFUSED)
        if reply.private and not self._in_dm:
            posted = await self._send_dm(pages.split_reply(reply), reply.buttons)
            if posted is None:
                await self._send_here(self._start_posting(), [DM_REFUSED])
            return posted or []
        posting, self._posting = self._posting, self._start_posting()
        return await self._send_here(posting, pages.split_reply(reply), reply.buttons)

    async def withdraw_draft(self) -> None:
        """Delete a draft that no reply replaced, as when the question was deleted."""
        with suppress(*api.FAILURES):
            await self._posting.show([])

    def stop_typing(self) -> None:
        if self._typing:
            self._typing.cancel()
            self._typing = None

    def _start_posting(self, name: str = "") -> Posting:
        return Posting(self._channel, None if self._in_dm else self._message.id, name)

    async def _send_unasked(self, reply: Reply) -> list[str]:
        try:
            posting = await self._open_thread() or self._posting
            self._posting = self._start_posting()
            return await posting.show(pages.split_reply(reply), reply.buttons)
        except api.FAILURES as error:
            log.warning("Discord refused an automatic answer (%s).", type(error).__name__)
            return []

    async def _open_thread(self) -> Posting | None:
        """Return a posting in a thread under the message, unless it is in one or can have none."""
        if not isinstance(self._message.channel, discord.TextChannel):
            return None
        try:
            # Not the question's words, which its author could not take out of the name again.
            await self._client.http.start_thread_with_message(
                self._channel.id, self._message.id, name=THREAD_NAME, auto_archive_duration=1440
            )
        except discord.HTTPException as error:
            if error.code != HAS_THREAD:
                return None
        thread = self._client.get_partial_messageable(self._message.id)
        return Posting(thread, name=f"{self._message.id:x}")

    async def _send_here(
        self, posting: Posting, texts: list[str], shown: Sequence[Button] = ()
    ) -> list[str]:
        try:
            return await posting.show(texts, shown)
        except discord.Forbidden:
            await self._explain_refusal()
            return []

    async def _send_dm(self, texts: list[str], shown: Sequence[Button] = ()) -> list[str] | None:
        try:
            dm = await self._client.create_dm(self._message.author)
            return await Posting(self._client.get_partial_messageable(dm.id)).show(texts, shown)
        except discord.HTTPException as error:
            log.info("Discord refused a DM with code %s", error.code)
            return None

    async def _send_file(self, file: Attachment) -> bool:
        try:
            dm = await self._client.create_dm(self._message.author)
            await dm.send(file=make_file(file))
        except api.FAILURES as error:
            log.info("Discord refused a file (%s)", type(error).__name__)
            return False
        return True

    async def _explain_refusal(self) -> None:
        if self._refused:
            return
        self._refused = True
        log.warning("The bot may not post in Discord channel %s", self._channel.id)
        if not self._in_dm:
            await self._send_dm([CANNOT_POST.format(self._channel.id)])

    async def _keep_typing(self) -> None:
        with suppress(*api.FAILURES):
            while True:
                await self._channel.typing()
                await asyncio.sleep(TYPING_SECONDS)


async def _retry(request: Callable[[], Awaitable[T]]) -> T:
    """Retry after a 503 or a dropped connection, which the SDK does not."""
    for seconds in (0.5, 2):
        try:
            return await request()
        except (discord.DiscordServerError, aiohttp.ClientConnectionError):
            await asyncio.sleep(seconds)
    return await request()
