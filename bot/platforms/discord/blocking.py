"""Waiting in a worker thread for a request that runs on the loop which owns the connection."""

import asyncio
from collections.abc import Coroutine
from threading import Thread
from typing import Any, TypeVar

import discord

from bot.access.directory import Unreachable
from bot.access.history import RateLimited
from bot.core.options import SetupError
from bot.platforms.discord import api

T = TypeVar("T")

TIMEOUT_SECONDS = 10
RATE_LIMITED_SECONDS = 30  # To wait after a 429 that the SDK gave up on.


def start_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name=name, daemon=True).start()
    return loop


def wait(
    loop: asyncio.AbstractEventLoop,
    request: Coroutine[Any, Any, T],
    seconds: float = TIMEOUT_SECONDS,
) -> T:
    """Return the request's result, or raise `Unreachable`."""
    if loop.is_closed():
        request.close()
        raise Unreachable("the bot has stopped")
    answer = asyncio.run_coroutine_threadsafe(request, loop)
    try:
        return answer.result(seconds)
    except discord.RateLimited as error:
        raise RateLimited(error.retry_after) from error
    except (*api.FAILURES, SetupError) as error:  # A time-out is an OSError.
        answer.cancel()
        if isinstance(error, discord.HTTPException) and error.status == 429:
            raise RateLimited(RATE_LIMITED_SECONDS) from error
        raise Unreachable(f"Discord gave no answer ({type(error).__name__})") from error
