"""A thread-safe LRU cache, bounded by bytes."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from cachetools import LRUCache

from memory import meter

T = TypeVar("T")


class ByteCache(Generic[T]):
    def __init__(self, limit: int, size: Callable[[T], int], name: str = "") -> None:
        """Hold up to `limit` bytes. With a name, hits and misses are metered."""
        # A value beyond the limit evicts all others; refusing it would mean reloading it each time.
        self._values: LRUCache[str, T] = LRUCache(limit, lambda value: min(size(value), limit))
        self._lock = threading.Lock()
        self._name = name
        self.hits = 0
        self.misses = 0

    @property
    def bytes(self) -> int:
        return int(self._values.currsize)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str, fresh: Callable[[T], bool] = lambda _: True) -> T | None:
        with self._lock:
            value = self._values.get(key)
        hit = value is not None and fresh(value)
        if hit:
            self.hits += 1
        else:
            self.misses += 1
        if self._name:
            meter.count("cache_requests", self._name, "hit" if hit else "miss")
        return value if hit else None

    def put(self, key: str, value: T) -> None:
        with self._lock:
            self._values[key] = value

    def drop(self, key: str) -> None:
        with self._lock:
            self._values.pop(key, None)

    def values(self) -> list[T]:
        """Return every value, without counting as a use of any."""
        with self._lock:
            return [super(LRUCache, self._values).__getitem__(key) for key in self._values]
