"""Slack's features for agents, any of which a workspace may refuse: here, a thread's status."""

import asyncio
import logging
import warnings
from enum import Enum, auto

from cachetools import TTLCache
from slack_sdk.web.async_client import AsyncWebClient

from bot.platforms.slack import api
from bot.platforms.slack.api import Json
from bot.platforms.slack.reading import Allowance

log = logging.getLogger(__name__)

SESSION_STATUS = "agents.sessions.setStatus"
THREAD_STATUS = "assistant.threads.setStatus"
THINKING = "is thinking…"
RENEW_SECONDS = 90  # A thread's status lapses after two minutes.
REFUSED_SECONDS = 600
# These are about the app or the workspace, and not about one call.
_REFUSALS = {
    "access_denied",
    "deprecated_endpoint",
    "enterprise_is_restricted",
    "feature_disabled",
    "method_deprecated",
    "missing_scope",
    "not_allowed_token_type",
    "unknown_method",
}

# The SDK advises sessions instead, which only an app with the agent view may have.
warnings.filterwarnings("ignore", f"{THREAD_STATUS} is deprecated")


class Features:
    """Calls the methods that the bot can do without, and leaves a refused one alone for a while."""

    def __init__(self, client: AsyncWebClient) -> None:
        self._client = client
        self._refused: TTLCache[str, bool] = TTLCache(100, REFUSED_SECONDS)
        # Slack allows 20 and 100 a minute. A stream that was started must be able to stop.
        self.starts, self.appends = Allowance(16), Allowance(90)

    async def attempt(self, method: str, **arguments: object) -> Json | None:
        """Return Slack's answer, or None if the call failed."""
        if method in self._refused:
            return None
        try:
            data = (await self._client.api_call(method, json=arguments)).data
        except api.FAILURES as error:
            if (reason := api.get_reason(error)) in _REFUSALS:
                self._refused[method] = True
            log.info("Slack did not take %s (%s), so the bot goes without.", method, reason)
            return None
        return data if isinstance(data, dict) else None

    async def set_session(self, channel: str, thread: str, working: bool) -> bool:
        status = "processing" if working else "active"
        where = {"channel_id": channel, "thread_ts": thread}
        return await self.attempt(SESSION_STATUS, status=status, **where) is not None


class Indicator(Enum):
    SESSION = auto()  # An agent's: it has a stop button and no words, and stays until cleared.
    LINE = auto()  # Any app's: a line of text, which a reply clears.


class Status:
    """Shows in one thread that an answer is coming."""

    def __init__(self, features: Features, channel: str, thread: str, is_agent: bool) -> None:
        self._features = features
        self._channel, self._thread = channel, thread
        self._is_agent = is_agent
        self._shown: Indicator | None = None
        self._renewing: asyncio.Task[None] | None = None

    async def open_session(self) -> bool:
        """Tell whether the thread has an agent's session. In a DM, Slack then opens the thread."""
        may_open = self._is_agent and not self._shown
        if may_open and await self._features.set_session(self._channel, self._thread, True):
            self._shown = Indicator.SESSION
        return self._shown == Indicator.SESSION

    async def show(self, progress: str = "") -> bool:
        """Return False if it could not be shown."""
        if await self.open_session():
            return not progress  # A line would take the stop button's place.
        if not await self._set_line(progress or THINKING):
            return False
        self._stop_renewing()
        self._shown = Indicator.LINE
        self._renewing = asyncio.create_task(self._renew(progress or THINKING))
        return True

    async def give_way(self) -> None:
        """Drop a line, now that the answer has begun."""
        if self._shown == Indicator.LINE:
            await self.clear()

    async def clear(self) -> None:
        self._stop_renewing()
        shown, self._shown = self._shown, None
        if shown == Indicator.LINE:
            await self._set_line("")
        elif shown and not await self._features.set_session(self._channel, self._thread, False):
            self._shown = shown  # It would stay for an hour, so the turn's end tries again.

    async def _set_line(self, text: str) -> bool:
        where = {"channel_id": self._channel, "thread_ts": self._thread}
        return await self._features.attempt(THREAD_STATUS, status=text, **where) is not None

    async def _renew(self, text: str) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            await self._set_line(text)

    def _stop_renewing(self) -> None:
        if self._renewing:
            self._renewing.cancel()
