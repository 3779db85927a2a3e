"""The answer to one Slack message, from its first sign of life to its last word."""

from collections.abc import Sequence

from bot.chat import dispatch, leases
from bot.core import markup
from bot.events import Reply
from bot.platforms.slack import api, blocks, mrkdwn
from bot.platforms.slack.agent import Status
from bot.platforms.slack.outlet import UNFINISHED, WORKING, Chat, make_message_id, render
from bot.platforms.slack.streaming import Stream


class MessageOutlet:
    """Answers with a status and a stream where Slack takes them, and else by editing a draft."""

    def __init__(
        self, chat: Chat, app: api.Installation, channel: str, message: api.Json, direct: bool
    ) -> None:
        self._chat = chat
        self._direct = direct
        self.channel, self.user = channel, message.get("user") or ""
        self.asked = make_message_id(channel, message["ts"])
        self._asked_in = message.get("thread_ts") or ""
        self._root = self._asked_in or message["ts"]
        self.thread = self._asked_in if direct else self._root  # Where the answer goes.
        self.status = Status(chat.features, channel, self._root, app.is_agent)
        team = message.get("user_team") or app.team
        self._stream = Stream(chat.features, channel, self._root, self.user, team)
        self._draft = ""  # Its ts.
        self._shown = ""
        self.used = False  # The bot has begun to answer.

    async def open_thread(self) -> bool:
        """Start a thread on a DM if Slack shows the app as an agent, whose chats are threads."""
        if not self.thread and await self.status.open_session():
            self.thread = self._root
            return True
        return False

    async def show_progress(self, text: str) -> None:
        self._begin()
        line = markup.strip_markup(text)
        if self._draft or not (self.thread and await self.status.show(mrkdwn.escape(line))):
            await self._edit_draft(text)

    async def draft(self, text: str) -> None:
        self._begin()
        if not text:
            await self.show_progress("")
        elif not (self.thread and await self._stream.extend(text)):
            await self._edit_draft(text)
        elif self._stream.ts and not self._draft:
            await self._note_draft(self._stream.ts)

    async def send(self, reply: Reply) -> Sequence[str]:
        self.used = True
        try:
            posted = await self._deliver(await self._chat.send_file(self.user, reply))
        finally:
            await self.status.clear()  # Now, as the thread's next turn sets its own.
        return [make_message_id(self.channel, ts) for ts in posted]

    async def withdraw_draft(self) -> bool:
        """Leave no unfinished message or status behind."""
        await self._stream.close()
        await self.status.clear()
        draft, self._draft = self._draft, ""
        return not draft or await self._chat.delete(self.channel, draft)

    def _begin(self) -> None:
        first, self.used = not self.used, True
        earlier = leases.get_interrupted(api.PLATFORM, self.asked) if first else None
        if earlier and earlier.draft:
            self._draft = earlier.draft
            if self.thread:
                self._stream.take_over(earlier.draft)

    async def _edit_draft(self, text: str) -> None:
        await self._stream.close()
        start = await api.threads.call(mrkdwn.split_messages, text[: mrkdwn.LIMIT])
        shown = start[0] + UNFINISHED if start else WORKING
        if not self._draft:
            (ts,) = await self._chat.post(self.channel, self.thread, [shown])
            self._shown = shown
            await self._note_draft(ts)
        elif shown != self._shown and self._chat.may_draft():
            await self._chat.edit(self.channel, self._draft, shown)
            self._shown = shown

    async def _note_draft(self, ts: str) -> None:
        self._draft = ts
        await dispatch.call(leases.note_draft, api.PLATFORM, self.asked, ts)
        await self.status.give_way()

    async def _deliver(self, reply: Reply) -> list[str]:
        if reply.private and not self._direct:
            # An ephemeral message can't start a thread: nobody would see it there.
            texts = await render(reply)
            await self._chat.whisper(self.channel, self._asked_in, self.user, texts, reply.buttons)
            return []
        footer = mrkdwn.split_messages(markup.format_footer(reply))
        if await self._stream.finish(reply.text, blocks.build_ending(footer, reply.buttons)):
            self._draft = ""
            return [self._stream.ts]
        await self._stream.close()
        posted, texts = [], await render(reply)
        shown = blocks.build_message(texts[0], reply.buttons) if len(texts) == 1 else None
        if (
            texts
            and self._draft
            and await self._chat.edit(self.channel, self._draft, texts[0], shown)
        ):
            posted, texts, self._draft = [self._draft], texts[1:], ""
        posted += await self._chat.post(self.channel, self.thread, texts, reply.buttons)
        if (draft := self._draft) and not await self.withdraw_draft():
            posted.append(draft)
        return posted
