"""Finishing the messages that a process had received when it died.

SQL holds no text, so each is fetched from its platform and handled as if it had just come.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from django.db import DatabaseError

from bot.chat import dispatch, leases
from bot.core import polling
from bot.models import Receipt

log = logging.getLogger(__name__)

LOOK_SECONDS = 2

# Given a message's id and link, it handles the message again, or returns False if that is gone.
Replay = Callable[[str, str], Awaitable[bool]]


@asynccontextmanager
async def run_in_background(platform: str, replay: Replay) -> AsyncIterator[None]:
    task = asyncio.create_task(_watch(platform, replay))
    try:
        yield
    finally:
        task.cancel()


async def _watch(platform: str, replay: Replay) -> None:
    while True:
        await asyncio.sleep(polling.compute_wait(LOOK_SECONDS))
        with suppress(DatabaseError):
            found = await dispatch.call(leases.list_abandoned, platform)
            # One that is locked only waits for its turn in this process.
            idle = [receipt for receipt in found if not _is_in_hand(receipt)]
            async with asyncio.TaskGroup() as tasks:
                for receipt in idle:
                    task = tasks.create_task(_take_over(receipt, replay))
                    # Each joins the queue for its turn before the next is fetched, to keep order.
                    while not (task.done() or _is_in_hand(receipt)):
                        await asyncio.wait([task], timeout=0.02)


def _is_in_hand(receipt: Receipt) -> bool:
    return dispatch.get_lock("message", receipt.platform, receipt.message).locked()


async def _take_over(receipt: Receipt, replay: Replay) -> None:
    try:
        if not await replay(receipt.message, receipt.link):
            await dispatch.handle_deletion(receipt.platform, receipt.message)
    except Exception as error:  # Whatever the platform's SDK raises.
        log.warning("An interrupted message will be tried again (%s).", type(error).__name__)
        seen = False
    else:
        seen = True
    with suppress(DatabaseError):  # It stays due.
        await dispatch.call(leases.settle, receipt, seen=seen)
