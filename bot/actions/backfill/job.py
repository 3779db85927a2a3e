"""The job that reads a channel's pages, a slice at a time."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import connections
from django.db.models import F, QuerySet
from django.utils import timezone

from bot.access import platforms
from bot.access.directory import Unreachable
from bot.access.history import History, Page, RateLimited, Withheld
from bot.actions.backfill.control import UNFINISHED
from bot.actions.backfill.storing import Storer
from bot.actions.imports import overlaps
from bot.core import queue, services
from bot.core.queue import Outcome, Slice
from bot.events import Incoming
from bot.models import Backfill, BackfillState, JobKind
from memory import StoreError
from memory.importers.writer import Writer

BATCH_SECONDS = 0.3  # What has been read waits this long for more, before it is stored.
BATCH_MESSAGES = 5000
LONGEST_NAP = 3  # Seconds. A longer wait gives the worker back.
FIRST_RETRY_SECONDS = 5
MOST_FAILURES = 6  # In a row.


class _Superseded(Exception):
    """It was stopped, or another worker has gone on with it."""


@dataclass
class _Batch:
    messages: list[Incoming] = field(default_factory=list)
    read_at: datetime = field(default_factory=timezone.now)
    due: float = field(default_factory=lambda: time.monotonic() + BATCH_SECONDS)


def advance(work: Slice) -> Outcome:
    waiting = Backfill.objects.filter(channel=work.space.path, state__in=UNFINISHED)
    deadline = time.monotonic() + work.seconds
    # An undo comes first, and then the gaps, which are short.
    while backfill := waiting.select_related("channel").order_by("-state", "-gap").first():
        if time.monotonic() >= deadline:
            return Outcome(timezone.now())
        if backfill.state == BackfillState.UNDOING:
            _undo(backfill)
        elif again := _read(backfill, deadline):
            return Outcome(again)
    return Outcome()


def _undo(backfill: Backfill) -> None:
    space = backfill.channel.space
    queue.request_after_forgetting([space])
    count, _ = overlaps.undo_in_space(backfill.id, space)
    Backfill.objects.filter(pk=backfill.pk, state=BackfillState.UNDOING).update(
        state=BackfillState.UNDONE, read=count, added=0, problem="", untold=True
    )


def _read(backfill: Backfill, deadline: float) -> datetime | None:
    """Read until the deadline. Return when to go on, if it has to wait."""
    history, reading = platforms.get_history(backfill.channel.platform), _Reading(backfill)
    try:
        if history is None:
            raise Withheld(f"{backfill.channel.platform.title()} is not set up")
        reading.run(history, deadline)
    except _Superseded:
        pass
    except RateLimited as limit:
        return timezone.now() + timedelta(seconds=limit.seconds)
    except (Unreachable, StoreError) as error:
        failures = 1 if reading.pages else backfill.failures + 1
        problem = f"{str(error).rstrip('.')}."
        if isinstance(error, Withheld) or failures >= MOST_FAILURES:
            _query(backfill).update(state=BackfillState.FAILED, problem=problem, untold=True)
            return None
        _query(backfill).update(failures=failures, problem=f"{problem} I will try again.")
        return timezone.now() + timedelta(seconds=FIRST_RETRY_SECONDS * 3**backfill.failures)
    return None


def _query(backfill: Backfill) -> QuerySet[Backfill]:
    """Return its row, while that is as this worker left it."""
    return Backfill.objects.filter(
        pk=backfill.pk,
        state=BackfillState.READING,
        until=backfill.until,
        cursor=backfill.cursor,
        channel__listening=True,
    )


class _Reading:
    """One slice. The cursor is saved only at its end, when the files have reached the disk."""

    def __init__(self, backfill: Backfill) -> None:
        self.pages = 0
        self._backfill = backfill
        self._cursor = backfill.cursor
        self._batch = _Batch()
        self._read = backfill.read_to_cursor

    def run(self, history: History, deadline: float) -> None:
        self._check()
        failure = None
        # Pages are fetched in a thread, so that what has come is stored while the platform is slow.
        with ThreadPoolExecutor(1, "backfill") as pool:
            try:
                with Writer(services.get_catalog(), dry=False) as writer:
                    storer = Storer(writer, self._backfill)
                    failure = self._read_pages(history, pool, storer, deadline)
                    self._store(storer)
            finally:
                pool.submit(connections.close_all)
        self._save()
        if failure:
            raise failure

    def _read_pages(
        self, history: History, pool: ThreadPoolExecutor, storer: Storer, deadline: float
    ) -> Unreachable | None:
        place, since = self._backfill.channel.place, self._backfill.since
        while True:
            asked_at = timezone.now()
            coming = pool.submit(history.read_page, place, since, self._cursor)
            if not wait([coming], max(self._batch.due - time.monotonic(), 0)).done:
                self._store(storer)
            try:
                self._add(coming.result(), asked_at)
            except RateLimited as limit:
                if limit.seconds > max(deadline - time.monotonic(), LONGEST_NAP):
                    return limit
                self._store(storer)
                time.sleep(limit.seconds)
                if time.monotonic() >= deadline:
                    return None
                continue
            except Unreachable as error:
                return error
            if not self._cursor or time.monotonic() >= deadline:
                return None
            if len(self._batch.messages) >= BATCH_MESSAGES or time.monotonic() >= self._batch.due:
                self._store(storer)

    def _add(self, page: Page, asked_at: datetime) -> None:
        self._batch.messages += page.messages
        self._batch.read_at = min(self._batch.read_at, asked_at)
        self._cursor = page.cursor
        self.pages += 1

    def _store(self, storer: Storer) -> None:
        self._check()
        backfill, batch = self._backfill, self._batch
        if batch.messages:
            added = storer.store(batch.messages, batch.read_at)
            backfill.added += added
            self._read += len(batch.messages)
            row = Backfill.objects.filter(pk=backfill.pk, until=backfill.until)
            row.update(read=self._read, added=F("added") + added)
        self._batch = _Batch()

    def _check(self) -> None:
        if not _query(self._backfill).exists():
            row = Backfill.objects.filter(pk=self._backfill.pk, state=BackfillState.READING)
            row.filter(channel__listening=False).update(state=BackfillState.STOPPED)
            raise _Superseded

    def _save(self) -> None:
        backfill = self._backfill
        if not self.pages:
            return
        if backfill.gap:
            queue.request_after_writing(backfill.channel.space)
        else:
            queue.request([backfill.channel.space], [JobKind.RECORD, JobKind.EMBED])
        row = _query(backfill)
        if self._cursor:
            row.update(cursor=self._cursor, read_to_cursor=self._read, failures=0, problem="")
            backfill.cursor, backfill.failures = self._cursor, 0
        elif backfill.gap:
            row.delete()
        else:
            row.update(state=BackfillState.DONE, problem="", untold=True)
