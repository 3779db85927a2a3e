"""One chat platform's client."""

import asyncio
import signal
import threading
from contextlib import suppress

from bot.core import status
from bot.operations import readiness
from bot.platforms import adapters
from config.serving import parent_watch, refresh


def run(lifeline: int, platform: str) -> None:
    parent_watch.start(lifeline)
    refresh.start()
    status.keep_alive(platform)
    threading.Thread(target=readiness.warm_up, name="warm", daemon=True).start()
    asyncio.run(_serve(platform))


async def _serve(platform: str) -> None:
    client = asyncio.create_task(adapters.run(platform))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, client.cancel)
    with suppress(asyncio.CancelledError):
        await client
