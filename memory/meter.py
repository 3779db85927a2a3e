"""Counts and timings in this process, until someone collects them."""

import os
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

BOUNDS = (0.0001, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, float("inf"))  # Seconds.

Series = tuple[str, ...]  # A name, and then its labels' values.

_BUCKETS = tuple(map(str, BOUNDS))
_lock = threading.Lock()
_counts: defaultdict[Series, float] = defaultdict(float)


def count(*series: str, by: float = 1) -> None:
    with _lock:
        _counts[series] += by


def observe(*series: str, seconds: float) -> None:
    with _lock:
        _counts[*series, _BUCKETS[bisect_left(BOUNDS, seconds)]] += 1
        _counts[*series, "sum"] += seconds


@contextmanager
def measure_time(*series: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        observe(*series, seconds=time.perf_counter() - started)


def collect() -> dict[Series, float]:
    """Return what has been counted since the last call."""
    with _lock:
        collected = dict(_counts)
        _counts.clear()
    return collected


def _reset() -> None:
    global _lock
    _lock = threading.Lock()
    _counts.clear()


os.register_at_fork(after_in_child=_reset)
