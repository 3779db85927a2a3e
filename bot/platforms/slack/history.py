"""Reading Slack's messages: around a mention, behind a link, and from a channel's past."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from bot.access.directory import Unreachable
from bot.access.history import Page, RateLimited, Surroundings, Withheld
from bot.core.options import SetupError
from bot.events import Incoming, Place, Trigger
from bot.platforms.slack import api, outlet, reading, setup
from bot.platforms.slack.api import PLATFORM, Json
from bot.platforms.slack.reading import CONVERSATIONS, HISTORY, REPLIES, Allowance, Batch
from bot.platforms.slack.translation import Translator, is_direct, is_spoken
from bot.platforms.slack.workspace import Workspace

log = logging.getLogger(__name__)

CHANNEL_MESSAGES = 30
THREAD_MESSAGES = 100
PAGE = 200  # What Slack recommends.
LONGEST_PAGE = 999
# Slack lists no replies by time, so recent ones are found through their threads' openings.
BACKFILL_THREAD_AGE = timedelta(days=90)
MISSED_THREAD_AGE = timedelta(days=14)
# Calls a minute, of Slack's 50. The check for edits takes 20 of the replies'.
SHARES = {HISTORY: 35, REPLIES: 22, CONVERSATIONS: 10}
# Never a DM's link: a place without a channel would be taken for the asker's own.
_LINK = re.compile(
    r"https://(?:[\w-]+\.)*slack(?:-gov)?\.com/archives/([CG][A-Z0-9]+)/p(\d{10})(\d{6})\b"
)


@dataclass(frozen=True)
class _Position:
    """How far a channel's past has been read. It goes by times, as Slack's cursors expire."""

    before: str = ""  # The oldest ts seen in the channel itself, or "end".
    threads: tuple[str, ...] = ()  # Seen there, and still to be read.
    cursor: str = ""  # Slack's, within the first of those threads, or else past an empty batch.

    @classmethod
    def parse(cls, text: str) -> "_Position":
        before, threads, cursor = (text or "||").split("|", 2)
        return cls(before, tuple(threads.split()), cursor)

    def format(self) -> str:
        if self.before == "end" and not self.threads:
            return ""
        return f"{self.before}|{' '.join(self.threads)}|{self.cursor}"


def connect() -> "SlackHistory":
    return SlackHistory()


class SlackHistory:
    def __init__(self, translator: Translator | None = None) -> None:
        self._given = translator
        self._closed = threading.Event()

    def close(self) -> None:
        """End a search that is waiting for its next call."""
        self._closed.set()

    def read_surroundings(self, message: Incoming) -> Surroundings:
        channel, _, ts = message.id.partition(":")
        thread = message.place.thread
        # One that isn't for the bot was pointed at afterwards, so what followed it counts too.
        whole = message.trigger == Trigger.OVERHEARD
        found, left_out = list[Json](), False
        if thread and (thread != ts or whole):
            found, left_out = self._read_thread(channel, thread, "" if whole else ts)
        elif not message.place.private:
            found = self._read_latest(channel, ts)
        others = self._translator.translate_all(channel, [m for m in found if m["ts"] != ts])
        about = None if message.place.private else self._translator.names.find_channel(channel)
        return Surroundings(others, topic=about.topic if about else "", left_out=left_out)

    def find_links(self, text: str) -> Sequence[tuple[Place, str]]:
        channels = {link[0]: link[1] for link in _LINK.finditer(text)}
        return [
            (Place(PLATFORM, self._workspace.installation.team, channel), link)
            for link, channel in channels.items()
        ]

    def read_linked(self, link: str) -> Incoming | None:
        if not (parts := _LINK.match(link)):
            return None
        found = reading.fetch_message(self._workspace.client, parts[1], f"{parts[2]}.{parts[3]}")
        if found is None or not is_spoken(found):
            return None
        return self._translator.translate(parts[1], found)

    def read_page(self, place: Place, since: datetime | None, cursor: str) -> Page:
        position, start = _Position.parse(cursor), since.timestamp() if since else 0
        thread = position.threads[0] if position.threads else ""
        try:
            if thread:
                found, following = self._page_thread(place.channel, position)
            else:
                found, following = self._page_channel(place.channel, position, start)
        except reading.CursorExpired:
            return Page([], replace(position, cursor="").format())
        wanted = [message for message in self._select(found) if float(message["ts"]) >= start]
        messages = self._translator.translate_all(place.channel, wanted, strict=True)
        placed = [replace(each, place=replace(each.place, thread=thread)) for each in messages]
        return Page(placed, following.format())

    def find_missed(self, since: datetime) -> Sequence[tuple[str, str]]:
        app, missed = self._workspace.installation, {}
        for channel in self._list_conversations():
            try:
                for message in self._read_since(channel, since.timestamp()):
                    called = is_direct(channel) or self._translator.mentions_bot(message)
                    if called and is_spoken(message) and self._translator.is_human(message):
                        ts, thread = message["ts"], message.get("thread_ts") or ""
                        missed[ts, channel] = app.make_permalink(channel, ts, thread)
            except Withheld as error:
                log.warning("A Slack conversation was not searched for missed messages: %s", error)
        return [
            (outlet.make_message_id(channel, ts), link)
            for (ts, channel), link in sorted(missed.items())
        ]

    @cached_property
    def _translator(self) -> Translator:
        """Opened on first use, so that a missing token breaks nothing else."""
        try:
            return self._given or Translator(Workspace(api.make_web_client()))
        except SetupError as error:
            raise Unreachable(str(error)) from None

    @property
    def _workspace(self) -> Workspace:
        return self._translator.workspace

    @cached_property
    def _allowances(self) -> dict[str, Allowance]:
        return {method: Allowance(calls, self._workspace.clock) for method, calls in SHARES.items()}

    def _select(self, messages: Sequence[Json]) -> list[Json]:
        """Return what was posted, once each and oldest first, without the bot's drafts."""
        app = self._workspace.installation
        kept = {
            message["ts"]: message
            for message in messages
            if is_spoken(message)
            if not (app.has_posted(message) and outlet.is_draft(message.get("text") or ""))
        }
        return [kept[ts] for ts in sorted(kept)]

    def _read_thread(self, channel: str, thread: str, latest: str) -> tuple[list[Json], bool]:
        """Return the thread's opening and its last messages, and whether it has others."""
        wanted = {"channel": channel, "ts": thread, "latest": latest}
        client = self._workspace.client
        batches = list(reading.fetch_batches(client, REPLIES, limit=LONGEST_PAGE, **wanted))
        found = self._select([message for batch in batches for message in batch.items])
        opening = [message for message in found if message["ts"] == thread]
        replies = found[len(opening) :]
        left_out = len(replies) > THREAD_MESSAGES or bool(batches[-1].cursor)
        return opening + replies[-THREAD_MESSAGES:], left_out

    def _read_latest(self, channel: str, latest: str) -> list[Json]:
        found: list[Json] = []
        for batch in reading.fetch_batches(
            self._workspace.client, HISTORY, channel=channel, latest=latest, limit=CHANNEL_MESSAGES
        ):
            found += batch.items
            if len(found) >= CHANNEL_MESSAGES:
                break
        return self._select(found)[-CHANNEL_MESSAGES:]

    def _page_channel(
        self, channel: str, position: _Position, start: float
    ) -> tuple[list[Json], _Position]:
        batch = self._fetch(
            HISTORY, channel=channel, latest=position.before, cursor=position.cursor
        )
        if batch.cursor and not batch.items:
            return [], replace(position, cursor=batch.cursor)
        before = min((message["ts"] for message in batch.items), default="")
        if not batch.cursor or float(before) < start - BACKFILL_THREAD_AGE.total_seconds():
            before = "end"
        threads = _list_threads(batch, start)
        # A thread's opening, and a reply that was also sent to the channel, come with the thread.
        alone = [m for m in batch.items if m["ts"] not in threads and not _is_reply(m)]
        return alone, _Position(before, threads)

    def _page_thread(self, channel: str, position: _Position) -> tuple[list[Json], _Position]:
        thread, *others = position.threads
        try:
            batch = self._fetch(REPLIES, channel=channel, ts=thread, cursor=position.cursor)
        except reading.Gone:
            batch = Batch([], "")
        if batch.cursor:
            return batch.items, replace(position, cursor=batch.cursor)
        return batch.items, _Position(position.before, tuple(others))

    def _list_conversations(self) -> list[str]:
        """Return the DMs and channels that the bot is in."""
        types = "public_channel,private_channel,mpim"
        if problem := setup.describe_limits(self._workspace.installation):
            log.warning("%s", problem)
        else:
            types += ",im"
        batches = self._fetch_patiently(CONVERSATIONS, types=types, exclude_archived="true")
        return [channel["id"] for batch in batches for channel in batch.items]

    def _read_since(self, channel: str, start: float) -> Iterator[Json]:
        """Yield the messages from then on, with the replies in threads that began lately."""
        horizon = start - MISSED_THREAD_AGE.total_seconds()
        for batch in self._fetch_patiently(HISTORY, channel=channel):
            found = list(batch.items)
            for thread in _list_threads(batch, start):
                for replies in self._fetch_patiently(REPLIES, channel=channel, ts=thread):
                    found += replies.items
            yield from (message for message in found if float(message["ts"]) >= start)
            if any(float(message["ts"]) < horizon for message in batch.items):
                return

    def _fetch(self, method: str, **arguments: str) -> Batch:
        """Make a call within the background's share, or raise `RateLimited`."""
        if seconds := self._allowances[method].claim():
            raise RateLimited(seconds)
        return reading.fetch_batch(self._workspace.client, method, limit=PAGE, **arguments)

    def _fetch_patiently(self, method: str, **arguments: str) -> Iterator[Batch]:
        """Yield every batch, waiting out the rate limits."""
        cursor = ""
        while not self._closed.is_set():
            try:
                batch = self._fetch(method, cursor=cursor, **arguments)
            except RateLimited as limit:
                self._closed.wait(limit.seconds)
                continue
            except reading.Gone:
                return
            yield batch
            if not (cursor := batch.cursor):
                return
        raise Unreachable("The connection to Slack was closed")


def _list_threads(batch: Batch, start: float) -> tuple[str, ...]:
    """Return the threads that open in the batch and may have a reply from `start` on."""
    return tuple(
        message["ts"]
        for message in batch.items
        if message.get("reply_count") and float(message.get("latest_reply") or start) >= start
    )


def _is_reply(message: Json) -> bool:
    return message.get("thread_ts") not in {None, message["ts"]}
