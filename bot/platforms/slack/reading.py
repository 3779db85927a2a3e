"""Slack's methods for reading messages: their pages, their refusals and their rates."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from slack_sdk import WebClient

from bot.access.directory import Unreachable
from bot.access.history import RateLimited, Withheld
from bot.platforms.slack import api
from bot.platforms.slack.api import Json

HISTORY = "conversations.history"
REPLIES = "conversations.replies"
CONVERSATIONS = "users.conversations"
MOST_PAGES = 5  # For one question that someone is waiting on.
MINUTE = 60

_NOT_INVITED = "I am not in that channel: invite me to it."
_WITHHELD = {
    "channel_not_found": _NOT_INVITED,
    "not_in_channel": _NOT_INVITED,
    "missing_scope": "The Slack app lacks a scope for reading it: `rosemary doctor` names it.",
}


class Gone(Unreachable):
    """Slack says that there is no such message."""


class CursorExpired(Unreachable):
    pass


@dataclass(frozen=True)
class Batch:
    items: list[Json]
    cursor: str  # Empty at the end. A short batch, or an empty one, is not the end.


class Allowance:
    """A share of a method's 50 calls a minute, so that work in the background leaves the rest."""

    def __init__(self, calls: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._made: deque[float] = deque(maxlen=calls)

    def claim(self) -> float:
        """Count a call and return 0, or return the seconds until one may be made."""
        with self._lock:
            now = self._clock()
            if len(self._made) == self._made.maxlen and now < self._made[0] + MINUTE:
                return self._made[0] + MINUTE - now
            self._made.append(now)
            return 0


def fetch_batch(client: WebClient, method: str, **arguments: str | int) -> Batch:
    """Make one call. Arguments that are empty are left out."""
    given = {name: value for name, value in arguments.items() if value}
    try:
        data = client.api_call(method, http_verb="GET", params=given).data
    except api.FAILURES as error:
        raise _translate_failure(method, error) from None
    field = "channels" if method == CONVERSATIONS else "messages"
    if not (isinstance(data, dict) and isinstance(data.get(field), list)):
        raise Unreachable(f"{method} gave no {field}")
    return Batch(data[field], (data.get("response_metadata") or {}).get("next_cursor") or "")


def fetch_batches(client: WebClient, method: str, **arguments: str | int) -> Iterator[Batch]:
    """Yield the first few batches. The last one has a cursor if there are more."""
    cursor = ""
    for _ in range(MOST_PAGES):
        batch = fetch_batch(client, method, cursor=cursor, **arguments)
        yield batch
        if not (cursor := batch.cursor):
            return


def fetch_message(client: WebClient, channel: str, ts: str) -> Json | None:
    """Return a message, or None only if Slack says that it is gone. In doubt, raise."""
    try:
        for batch in fetch_batches(client, REPLIES, channel=channel, ts=ts):
            for message in batch.items:
                if message.get("ts") == ts:
                    return None if message.get("subtype") == "tombstone" else message
    except Gone:
        return None
    raise Unreachable("Slack neither gave the message nor said that it is gone")


def _translate_failure(method: str, error: Exception) -> Unreachable:
    reason = api.get_reason(error)
    if (seconds := api.read_retry_after(error)) is not None:
        return RateLimited(seconds)
    if reason in _WITHHELD:
        return Withheld(_WITHHELD[reason])
    if reason in {"thread_not_found", "message_not_found"}:
        return Gone("That message is gone")
    if reason == "invalid_cursor":
        return CursorExpired(f"{method} no longer takes its cursor")
    return Unreachable(f"{method} failed ({reason})")
