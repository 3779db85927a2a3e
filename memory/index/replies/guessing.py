"""Guessing what a message replies to. `python -m benchmarks.replies` fits the network."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.formats.items import ROLES
from memory.index import network, traits
from memory.index.replies import cues
from memory.index.rows import Names, Rows
from memory.kinds import Role

WEIGHTS = Path(__file__).with_name("weights.json")
REACH = 40  # Earlier messages that one may reply to.
OPENING = 12  # The first messages of a session stay together, as it may be a thread.
LONG_PAUSE = 6 * 3600  # It ends a conversation between two people, unless a question is open.
STACK = 32  # Messages scored at a time, so that BLAS starts no threads.
USER = ROLES.index(Role.USER)

Window = NDArray[np.intp]  # Rows by offsets: the row itself, then earlier ones or -1.


def guess_parents(
    rows: Rows, authors: Names, window: Window
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return the row that each replies to or -1, and whether more than two people are talking."""
    own, previous = window[:, 0], window[:, 1]
    paused = np.abs(rows["at"][own] - rows["at"][previous]) > LONG_PAUSE
    paused &= traits.count(rows["traits"][previous], "asks") == 0
    parents = np.where(paused, -1, previous)
    in_group = _count_speakers(rows, window) > 2
    crowded = np.flatnonzero(in_group)
    for start in range(0, len(crowded), 8 * STACK):
        part = crowded[start : start + 8 * STACK]
        choice = _choose(rows, authors, window[part])
        parents[part] = np.where(choice > 0, window[part, choice], -1)
    opening = (parents < 0) & (window[:, OPENING] < 0)
    return np.where(opening, previous, parents), in_group


def compute_signals(
    rows: Rows, authors: Names, window: Window
) -> tuple[list[str], NDArray[np.float32]]:
    """Return the signals' names, and their values by row and offset. Offset 0 is no reply."""
    present = window >= 0
    present[:, 0] = False
    window = np.where(present, window, window[:, :1])
    author, offset = rows["author"][window], np.arange(window.shape[1])
    distinct, places = np.unique(author, return_inverse=True)
    names = np.array([cues.hash_author(authors[number]) for number in distinct], np.uint32)
    whole, short = names[places.reshape(author.shape)].transpose(2, 0, 1)
    first, last = rows["first_word"][window], rows["last_word"][window]

    def flag_named(word: NDArray[Any]) -> NDArray[np.bool_]:
        named: NDArray[np.bool_] = ((word == whole) | (word == short)) & present
        return named

    def take_latest(values: NDArray[Any], flags: NDArray[np.bool_]) -> NDArray[Any]:
        return np.take_along_axis(values, flags.argmax(axis=1)[:, None], axis=1)

    same = (author == author[:, :1]) & present
    to_them = (flag_named(first[:, :1]) | flag_named(last[:, :1])) & ~same
    to_me = (first == whole[:, :1]) | (first == short[:, :1]) | (last == whole[:, :1])
    to_me &= present & ~same
    addressing = (first[:, :, None] == whole[:, None]).any(axis=2)
    spoke_since = (author[:, :, None] == author[:, None]) & (offset[:, None] > offset)
    latest = ~spoke_since[:, :, 1:].any(axis=2) & present
    shared = sum(
        np.bitwise_count(bits & bits[:, :1]).astype(np.float32)
        for bits in (rows["subject_low"][window], rows["subject_high"][window])
    )
    length = np.log1p(rows["length"][window], dtype=np.float32)
    gap = np.log1p(np.minimum(np.abs(rows["at"][window] - rows["at"][window[:, :1]]), 86400) / 60)
    asks = traits.count(rows["traits"][window], "asks") > 0
    own_traits = rows["traits"][window[:, :1]]
    signals = {
        "none": offset == 0,
        "previous": offset == 1,
        "distance": np.log1p(offset),
        "gap": gap,
        "same": same,
        "same_latest": same & latest,
        "latest": latest,
        "to_them": to_them,
        "to_them_latest": to_them & latest,
        "to_me": to_me,
        "to_me_latest": to_me & (to_me.cumsum(axis=1) == 1),
        "mutual": to_them & to_me,
        "to_another": addressing & present & ~to_me,
        "to_the_same": addressing & present & (first == first[:, :1]),
        "last_spoken_to": flag_named(take_latest(first, same)),
        "last_heard_from": (author == take_latest(author, to_me)) & present & ~same,
        "before_my_last": same.cumsum(axis=1) > same,
        "subject": np.log1p(shared) * present,
        "asks": asks & present,
        "length": length * present,
        "own.addresses": to_them.any(axis=1, keepdims=True),
        "own.addressed": to_me.any(axis=1, keepdims=True),
        "own.spoke": same.any(axis=1, keepdims=True),
        "own.silence": take_latest(gap, same),
        "own.pause": gap[:, 1:2],
        "own.asks": asks[:, :1],
        "own.length": length[:, :1],
        "own.first_person": traits.count(own_traits, "first_person") > 0,
        "own.second_person": traits.count(own_traits, "second_person") > 0,
    }
    values = np.empty((len(signals), *window.shape), np.float32)
    for line, signal in zip(values, signals.values(), strict=True):
        line[:] = signal
    return list(signals), values


@cache
def load_shipped() -> network.Network:
    return network.load(WEIGHTS)["replies"]


def _choose(rows: Rows, authors: Names, window: Window) -> NDArray[np.intp]:
    _, values = compute_signals(rows, authors, window)
    stacks = (values[:, at : at + STACK] for at in range(0, len(window), STACK))
    scores = np.concatenate([load_shipped().score(s.reshape(len(values), -1)) for s in stacks])
    # Rounded, as the last digits depend on how many were scored at once.
    scores = np.where(window >= 0, scores.reshape(window.shape).round(3), -np.inf)
    chosen: NDArray[np.intp] = scores.argmax(axis=1)
    return chosen


def _count_speakers(rows: Rows, window: Window) -> NDArray[np.intp]:
    people = (window >= 0) & (rows["role"][window] == USER)
    author = np.sort(np.where(people, rows["author"][window], 0), axis=1)
    counts: NDArray[np.intp] = np.count_nonzero(np.diff(author, axis=1, prepend=0), axis=1)
    return counts
