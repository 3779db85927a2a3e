"""Noticing how long a bot was away, and making up for what was said meanwhile."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import Exists, QuerySet, Value
from django.utils import timezone

from bot import errors
from bot.access import platforms
from bot.actions import receipts
from bot.actions.backfill import control
from bot.chat import dispatch, leases
from bot.chat.commands import channel
from bot.core import polling, queue, sql
from bot.core.states import ProcessState
from bot.models import JobKind, Presence, ProcessStatus

log = logging.getLogger(__name__)

LOOK_SECONDS = 2
SEEN_EVERY = timedelta(seconds=10)
UNNOTICED = timedelta(minutes=2)  # A connection may be dead this long before anyone knows.
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 600


async def watch(platform: str, connected: asyncio.Event, returned: Sequence[asyncio.Event]) -> None:
    """Keep noting that the bot is there. After each `connected`, set the `returned` events."""
    await connected.wait()
    while True:
        with suppress(*errors.EXPECTED):  # It is all done again shortly.
            if connected.is_set():
                await dispatch.call(_note_return, platform)
                connected.clear()
                for event in returned:
                    event.set()
            await dispatch.call(_look, platform)
        if connected.is_set():
            await asyncio.sleep(LOOK_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(connected.wait(), polling.compute_wait(LOOK_SECONDS))


async def answer_missed(platform: str, returned: asyncio.Event) -> None:
    """After each return, leave the missed DMs and mentions for `recovery` to answer."""
    pause = FIRST_RETRY_SECONDS
    while await returned.wait():
        returned.clear()
        try:
            await dispatch.call_slowly(_expect_missed, platform)
            pause = FIRST_RETRY_SECONDS
        except Exception as error:  # Whatever the SDK raises.
            log.warning("Missed messages will be looked for again (%s).", type(error).__name__)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_RETRY_SECONDS)
            returned.set()


def _note_return(platform: str) -> None:
    presence, new = Presence.objects.get_or_create(platform=platform)
    if new:
        return  # A first start or an upgrade: what came before is not known to have been missed.
    left = max(presence.seen - UNNOTICED, presence.first)
    control.fill_gaps(platform, left)
    presence.unanswered = min(presence.unanswered or left, left)
    presence.seen = presence.returned = timezone.now()
    presence.save()


@sql.prepare
def _fetch_stale(now: datetime, platform: str) -> QuerySet[Presence]:
    ready = ProcessStatus.objects.filter(name=platform, state=ProcessState.READY)
    stale = Presence.objects.filter(platform=platform, seen__lt=Value(now) - Value(SEEN_EVERY))
    return stale.filter(Exists(ready))


def _look(platform: str) -> None:
    if _fetch_stale(platform):
        Presence.objects.filter(platform=platform).update(seen=timezone.now())
    queue.wake_for(JobKind.BACKFILL)
    channel.announce_ended(platform)


def _expect_missed(platform: str) -> None:
    presence, history = Presence.objects.get(platform=platform), platforms.get_history(platform)
    if presence.unanswered and history:
        since = max(presence.unanswered, timezone.now() - receipts.ANSWERED_WITHIN)
        for message, link in history.find_missed(since):
            leases.expect_missed(platform, message, link, presence.returned)
        Presence.objects.filter(pk=platform, returned=presence.returned).update(unanswered=None)
