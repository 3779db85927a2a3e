"""Calling a function again and again, in a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Poller:
    thread: threading.Thread
    stopping: threading.Event

    def stop(self) -> None:
        """End the polling, and wait for a call that is under way."""
        self.stopping.set()
        self.thread.join()


def compute_wait(seconds: float) -> float:
    """Return the time until the clock next shows a multiple of so many seconds.

    Polls that wake together find the processor's caches warm, and cost much less.
    """
    return seconds - time.monotonic() % seconds


def call_every(
    seconds: float,
    function: Callable[[], object],
    name: str,
    *,
    at_once: bool = False,
    rest: float = 0,
) -> Poller:
    """Call the function every so many seconds, whatever it raises, until the process ends.

    After a slow call, wait `rest` times as long as that took.
    """
    stopping = threading.Event()

    def poll() -> None:
        database = connections[DEFAULT_DB_ALIAS]
        wait = 0 if at_once else seconds
        while not stopping.wait(wait):
            started = time.monotonic()
            try:
                with suppress(DatabaseError):  # An outage would fill the log.
                    function()
                database.close_if_unusable_or_obsolete()
            except Exception:
                log.exception("The %s thread failed, and will try again.", name)
            wait = max(compute_wait(seconds), rest * (time.monotonic() - started))
        database.close()

    thread = threading.Thread(target=poll, name=name, daemon=True)
    thread.start()
    return Poller(thread, stopping)
