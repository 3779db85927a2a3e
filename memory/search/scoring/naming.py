"""Signals by name. Several that are computed as one array go under a tuple of their names."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.search.scope import Floats

# An array's last axis is the candidate. A number is the same for all.
Signals = dict[str | tuple[str, ...], NDArray[Any] | float]


@cache
def combine(patterns: str | tuple[str, ...], words: tuple[str, ...]) -> tuple[str, ...]:
    """Return the first pattern filled in with each word, then the second, and so on."""
    every = [patterns] if isinstance(patterns, str) else patterns
    return tuple(pattern.format(word) for pattern in every for word in words)


def flatten(signals: Signals, count: int) -> tuple[list[str], Floats]:
    """Return the names, and the values as signals by candidates."""
    names: list[str] = []
    values = np.empty((sum(1 if isinstance(k, str) else len(k) for k in signals), count), "f4")
    for key, signal in signals.items():
        if isinstance(key, str):
            values[len(names)] = signal
            names.append(key)
        else:
            lines = signal.reshape(len(key), -1) if isinstance(signal, np.ndarray) else signal
            values[len(names) : len(names) + len(key)] = lines
            names += key
    return names, values
