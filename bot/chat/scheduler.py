"""Looks every second for scheduled items that are due, in threads that no job can delay.

Each bot does so for its platform, and the site for the rest. Leases let several do it at once.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from queue import SimpleQueue
from typing import Any

from django.db import DatabaseError, close_old_connections, connection
from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import ValidationError

from bot.assistant.context import AnswerContext
from bot.assistant.for_others import schedules
from bot.assistant.scheduled import outbox, reminders, retractions, store
from bot.assistant.scheduled.payloads import Purpose, ReminderPayload
from bot.assistant.workflows import runs
from bot.core import polling, sql
from bot.events import LOCAL, Place, Reply
from bot.models import Identity, RunState, ScheduledItem, ScheduledKind
from memory import Item
from memory.errors import Conflict

log = logging.getLogger(__name__)

TICK_SECONDS = 1
SENDERS = 8
RUNNERS = 4
SEND_SECONDS = 120
DELIVERIES = 100  # About a day's worth. Then a post is left on the site.
FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(minutes=15)

# Given the place, the account of a DM, and a name that is the same for a retry. It may raise.
Send = Callable[[Place, str, Reply, str], None]
AsyncSend = Callable[[Place, str, Reply, str], Coroutine[Any, Any, None]]


def make_blocking(send: AsyncSend) -> Send:
    """Wrap a sender for the scheduler's threads. Call this on the client's event loop."""
    loop = asyncio.get_running_loop()

    def wait(place: Place, account: str, reply: Reply, name: str) -> None:
        sending = asyncio.run_coroutine_threadsafe(send(place, account, reply, name), loop)
        try:
            sending.result(SEND_SECONDS)
        finally:
            sending.cancel()  # Or one that is waiting out a rate limit would arrive with its retry.

    return wait


@contextmanager
def run_in_background(platform: str, send: Send | None = None) -> Iterator[None]:
    stop = threading.Event()
    threading.Thread(target=_poll, args=[platform, send, stop], name="clock", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def tick(platform: str, send: Send | None = None) -> None:
    """Do all that is due, and what that leads to, in this thread."""
    while found := list(_query_due(platform, timezone.now())):
        for scheduled in found:
            _process(scheduled, send)


def run_due_for(identity: Identity) -> None:
    """Do what is due for one person, for the terminal, which works with no server running."""
    for scheduled in _query_due(LOCAL, timezone.now()).filter(identity__person=identity.person_id):
        if not _needs_model(scheduled):
            _process(scheduled, None)


def _needs_model(scheduled: ScheduledItem) -> bool:
    if scheduled.lost:
        return False
    if scheduled.kind == ScheduledKind.REMINDER:
        with suppress(ValidationError):  # One damaged row must not stop the others.
            is_digest = schedules.get_purpose(scheduled) == Purpose.DIGEST
            return is_digest or ReminderPayload.read(scheduled).runs
    return scheduled.kind == ScheduledKind.RUN


def _poll(platform: str, send: Send | None, stop: threading.Event) -> None:
    quick = ThreadPoolExecutor(SENDERS, "sender")
    slow: SimpleQueue[ScheduledItem | None] = SimpleQueue()
    begun: set[str] = set()
    fetch_due = sql.prepare(lambda now: _query_due(platform, now).values("pk")[:1])

    def attend(scheduled: ScheduledItem) -> None:
        try:
            _process(scheduled, send)
        finally:
            begun.discard(scheduled.id)
            connection.close()  # This thread may now be idle for days.

    def run() -> None:
        while (scheduled := slow.get()) and not stop.is_set():
            try:
                attend(scheduled)
            except Exception:  # Nothing would replace this thread.
                log.exception("A run could not be attended to.")

    def hand_out() -> None:
        for scheduled in _query_due(platform, timezone.now()).exclude(id__in=set(begun))[:200]:
            begun.add(scheduled.id)
            if _needs_model(scheduled):
                slow.put(scheduled)
            else:
                quick.submit(attend, scheduled)

    for _ in range(RUNNERS):
        # Daemons, so that a shutdown doesn't wait for the model. A run is resumed later.
        threading.Thread(target=run, name="run", daemon=True).start()
    while not stop.wait(polling.compute_wait(TICK_SECONDS)):
        with suppress(DatabaseError):  # It is asked again in a second.
            if fetch_due():
                hand_out()
        close_old_connections()
    quick.shutdown(wait=False, cancel_futures=True)
    for _ in range(RUNNERS):
        slow.put(None)


def _query_due(platform: str, now: datetime) -> QuerySet[ScheduledItem]:
    found = ScheduledItem.objects.filter(
        Q(due__lte=now) | Q(lost=True), platform=platform, leased_until__lte=now
    )
    return found.select_related("identity__person").order_by("due")


def _process(scheduled: ScheduledItem, send: Send | None) -> None:
    try:
        if store.try_claim(scheduled):
            with store.hold(scheduled):
                _handle(scheduled, send)
    except outbox.Undeliverable:
        outbox.leave_on_site(scheduled)
    except Exception as error:  # Whatever the store or a platform's SDK raises.
        log.warning("A scheduled item will be tried again (%s).", type(error).__name__)
        with suppress(DatabaseError):
            _postpone(scheduled)


def _handle(scheduled: ScheduledItem, send: Send | None) -> None:
    handler = _HANDLERS.get(ScheduledKind(scheduled.kind))
    if scheduled.lost:
        outbox.report_loss(scheduled)
    elif scheduled.kind == ScheduledKind.RETRACTION:
        _retract(scheduled, send)
    elif handler is None or scheduled.state not in {"", RunState.RUNNING}:
        # A confirmation, or a run that has stopped, is due only when it expires.
        store.remove(scheduled)
    elif items := store.read(scheduled):
        handler(scheduled, items[0], send)


def _continue_run(run: ScheduledItem, content: Item, send: Send | None) -> None:
    runs.continue_unattended(run)


def _fire_reminder(reminder: ScheduledItem, content: Item, send: Send | None) -> None:
    with suppress(Conflict):  # Forgotten in this very moment.
        if ReminderPayload.read(reminder).runs:
            runs.start_scheduled(reminder, content)
        elif schedules.get_purpose(reminder) != Purpose.OWN:
            schedules.fire(reminder, content)
        else:
            reminders.fire(reminder, content)
    reminders.advance(reminder)


def _send_post(post: ScheduledItem, content: Item, send: Send | None) -> None:
    if outbox.is_early(post):
        raise Conflict("Its reminder is still due.")
    if send:
        reply = outbox.make_reply(post, content, AnswerContext.build(post.identity, post.place))
        name = f"{post.id[:10]}{int(post.created.timestamp()):x}"
        send(post.place, outbox.get_account(post), reply, name)
        store.remove(post)


def _retract(retraction: ScheduledItem, send: Send | None) -> None:
    if send:
        with suppress(outbox.Undeliverable):
            send(retraction.place, "", retractions.make_reply(retraction), "")
        store.remove(retraction)


_HANDLERS = {
    ScheduledKind.RUN: _continue_run,
    ScheduledKind.REMINDER: _fire_reminder,
    ScheduledKind.POST: _send_post,
}


def _postpone(scheduled: ScheduledItem) -> None:
    if scheduled.kind == ScheduledKind.POST and scheduled.attempts + 1 >= DELIVERIES:
        outbox.leave_on_site(scheduled)
    else:
        wait = min(FIRST_RETRY * 2 ** min(scheduled.attempts, 10), LONGEST_RETRY)
        store.query_row(scheduled).update(leased_until=timezone.now() + wait)
