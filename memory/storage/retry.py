"""Retrying conditional writes that lose a race."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from memory.errors import Conflict

T = TypeVar("T")

TIMEOUT_SECONDS = 30


def retry_on_conflict(attempt: Callable[[], T]) -> T:
    """Repeat a read-then-write until no other writer gets in between."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    pause = 0.002
    while True:
        try:
            return attempt()
        except Conflict:
            if time.monotonic() > deadline:
                raise
            time.sleep(random.uniform(0, pause))
            pause = min(pause * 2, 0.1)
