"""An answer as a Slack stream, which takes standard Markdown and can only be added to."""

import re
import string

from bot.platforms.slack.agent import Features
from bot.platforms.slack.api import Json

LIMIT = 12_000  # Of one call. Slack states none for the message, so it keeps to this too.

# Slack acts on mentions in a stream, and documents no escape for them. So text that might hold
# one, as a tag, an entity or a link's address, is left to `mrkdwn` and an edit.
_UNSAFE = re.compile(
    r"<(?!\s|\Z|https?://)|&#?\w+;|\]\((?!https?://)|\]:|@\\?(?:here|channel|everyone)",
    re.IGNORECASE,
)
_WORD_CHARS = string.ascii_letters + string.digits + string.punctuation


class Stream:
    """Its methods return False when the answer must go on by edits, once it is closed."""

    def __init__(self, features: Features, channel: str, thread: str, user: str, team: str) -> None:
        self._features = features
        self._channel = channel
        self._address = {"thread_ts": thread, "recipient_user_id": user, "recipient_team_id": team}
        self._sent = ""
        self._closed = False
        self.ts = ""

    def take_over(self, ts: str) -> None:
        """Take on another process's draft, to close it in case it is a stream."""
        self.ts = ts

    async def extend(self, text: str) -> bool:
        # The last word may yet become a citation, which is taken out, or a link.
        settled = text[:LIMIT].rstrip(_WORD_CHARS).rstrip()
        if self._closed or not text.startswith(self._sent) or _UNSAFE.search(settled):
            return False
        added = settled[len(self._sent) :]
        if not added or (self.ts and self._features.appends.claim()):
            return True  # The next call carries it.
        if self.ts:
            answer = await self._call("chat.appendStream", ts=self.ts, markdown_text=added)
        elif self._features.starts.claim():
            return False
        else:
            answer = await self._call("chat.startStream", markdown_text=added, **self._address)
        if answer is not None:
            self.ts, self._sent = self.ts or str(answer.get("ts") or ""), settled
        return answer is not None and bool(self.ts)

    async def finish(self, text: str, below: list[Json]) -> bool:
        """Add the rest of the text, and the blocks under it."""
        continues = self._sent and text.startswith(self._sent) and len(text) <= LIMIT
        if self._closed or not continues or _UNSAFE.search(text):
            return False
        ending = {"markdown_text": text[len(self._sent) :], "blocks": below}
        given = {name: value for name, value in ending.items() if value}
        self._closed = await self._call("chat.stopStream", ts=self.ts, **given) is not None
        return self._closed

    async def close(self) -> None:
        """End it as it stands, since Slack lets nothing edit a live stream."""
        closed, self._closed = self._closed, True
        if self.ts and not closed:
            await self._call("chat.stopStream", ts=self.ts)

    async def _call(self, method: str, **arguments: object) -> Json | None:
        return await self._features.attempt(method, channel=self._channel, **arguments)
