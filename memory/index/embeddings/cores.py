"""Spreading work over the cores that nothing else wants."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_CORES = 8
NICENESS = 10  # A tenth of a busy core. With less, waiting for a helper's last value takes long.
QUOTA = Path("/sys/fs/cgroup/cpu.max")


def count_usable() -> int:
    """Return how many cores to work on. A container's quota is shared with the live turns."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        allowed, period = map(int, QUOTA.read_text().split())
        count = min(count, allowed // period)
    return max(1, min(count, MOST_CORES))


def map_on_idle(function: Callable[[T], R], values: Sequence[T]) -> list[R]:
    """Apply the function to each value: in this thread, and at low priority on each other core."""
    waiting, results = enumerate(values), {}

    def work() -> None:
        for position, value in waiting:
            results[position] = function(value)

    count = count_usable()
    with ThreadPoolExecutor(count, "idle-core", _lower_priority) as pool:
        helpers = [pool.submit(work) for _ in range(count - 1)]
        work()
    for helper in helpers:
        helper.result()
    return [results[position] for position in range(len(values))]


def _lower_priority() -> None:
    if sys.platform == "linux":  # Elsewhere it would hold for the whole process.
        with suppress(OSError):
            os.nice(NICENESS)
