"""Catching up with edits and deletions made while the bot was away. No platform replays them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from django.utils import timezone

from bot.actions import attachments, live_uses, receipts, withdrawals
from bot.chat import dispatch, downtime, edits
from bot.models import Receipt
from memory.kinds import Role

log = logging.getLogger(__name__)

EDIT_SECONDS = 3
LONGEST_WAIT = 300

# Given a message's id and link, it fetches the message and follows any change to it.
Recheck = Callable[[str, str], Awaitable[None]]


@asynccontextmanager
async def run_in_background(
    platform: str, recheck: Recheck, pause: float, missed: asyncio.Event | None = None
) -> AsyncIterator[None]:
    """Catch up once, or whenever `missed` is set, leaving `pause` seconds between rechecks."""
    checking, answering = asyncio.Event(), asyncio.Event()
    if missed is None:
        missed = asyncio.Event()
        missed.set()

    async def check() -> None:
        while await checking.wait():
            checking.clear()
            await _check(platform, recheck, pause)

    tasks = [
        asyncio.create_task(downtime.watch(platform, missed, [checking, answering])),
        asyncio.create_task(downtime.answer_missed(platform, answering)),
        asyncio.create_task(check()),
        asyncio.create_task(_watch_edits(platform, recheck, pause)),
    ]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()


async def _watch_edits(platform: str, recheck: Recheck, pause: float) -> None:
    """Fetch the new words of edits that another process, or an earlier one, left unfinished."""
    wait = EDIT_SECONDS
    while True:
        await asyncio.sleep(wait)
        failed = False
        for change in await dispatch.call(edits.list_unworded, platform):
            try:
                if link := await dispatch.call(_find_link, platform, change.id):
                    await asyncio.sleep(pause)
                    await recheck(change.id, link)
                if change in await dispatch.call(edits.list_unworded, platform):
                    await dispatch.call(withdrawals.finish, change)  # Nothing differed.
            except Exception:  # Whatever the SDK raises. The old words stay hidden.
                failed = True
        wait = min(2 * wait, LONGEST_WAIT) if failed else EDIT_SECONDS


async def _check(platform: str, recheck: Recheck, pause: float) -> None:
    unchecked = 0
    for message in await dispatch.call(_list_recent, platform):
        try:
            if link := await dispatch.call(_find_link, platform, message):
                await asyncio.sleep(pause)
                await recheck(message, link)
        except Exception:  # Whatever the SDK raises. Only a clear "it is gone" deletes anything.
            unchecked += 1
    if unchecked:
        log.warning("%d recent messages on %s could not be checked.", unchecked, platform)


def _list_recent(platform: str) -> list[str]:
    since, most = timezone.now() - receipts.RECHECKED, receipts.MOST_RECHECKED
    stored = Receipt.objects.filter(platform=platform, at__gt=since).exclude(item="")
    recent = list(stored.order_by("-at").values_list("at", "message")[:most])
    recent += live_uses.list_recent(platform, since, most)
    latest = sorted(recent, reverse=True)[:most]
    return list(dict.fromkeys(name.partition("#")[0] for _, name in latest))


def _find_link(platform: str, message: str) -> str:
    """Return the message's link, or "" if nothing of it is stored and no reply used it."""
    item = receipts.find_item(platform, message)
    if item and item.role in {Role.USER, Role.TOOL}:
        return item.link
    for receipt in attachments.list_posted(platform, message):
        if document := attachments.get_document(receipt):
            return receipt.link or document.link
    return live_uses.find_link(platform, message)
