"""What sort of thing a message is, whatever it is about. Most of the cues are English."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memory.dates.words import MONTHS, WEEKDAYS
from memory.index.terms import TERM_BYTES

NAMES = ("asks", "ends_asking", "first_person", "second_person", "time", "number", "past", "name")
BITS = 3  # Each is a count,
MOST = (1 << BITS) - 1  # up to this.
OUTDATED = 1 << BITS * len(NAMES)  # A fact that a later one has replaced.
THANKS, POINTS, ADVISES, TROUBLED = (OUTDATED << shift for shift in range(1, 5))

FIRST_PERSON = frozenset("i i'm im i've ive i'd i'll me my mine myself we we're we've our".split())
SECOND_PERSON = frozenset("you you're you've your yours u ur".split())

_TIME = frozenset(
    """yesterday today tonight tomorrow tmrw ago last next recently just since day days week weeks
    weekend month months year years""".split()
).union(MONTHS, WEEKDAYS) - {"may"}
_NUMBERS = frozenset("two three four five six seven eight nine ten once twice".split())
_PAST = frozenset("was were had did went got took made met saw bought won came found".split())
_SORTS = {
    word: sort for sort in (FIRST_PERSON, SECOND_PERSON, _TIME, _NUMBERS, _PAST) for word in sort
}
_CUES = {
    word: flag
    for flag, words in {
        THANKS: "thanks thank thx ty cheers awesome perfect worked",
        POINTS: "http https www",
        ADVISES: "try use should need because probably yes no nope see check run just",
        TROUBLED: "anyone anybody someone somebody help problem trouble hi hello hey",
    }.items()
    for word in words.split()
}
_QUESTION_MARKS = "?？؟"
_ASKS = re.compile(f"[{_QUESTION_MARKS}]")
_OPENS_ASKING = re.compile(
    r"(?:what|how|where|who|why|which|wbu|hbu)'?s?\b|(?:do|did|are) (?:yo)?u\b"
)
_DIGITS = re.compile(r"\d+")
_ENDS_IN_ED = re.compile(r"[a-z]{2}[^e\W]ed\b")
# A capital in mid-sentence, unless it is someone being greeted, or the start of a quoted title.
_NAME = re.compile(r"[a-z](?<![Hh]ey)(?<![Hh]i)(?<!hanks) [A-Z][a-z]|[\"“]\w")

_GREETINGS = frozenset("hi hey heyy hello hiya thanks thx morning night goodnight bye dear".split())
_NAMING = _GREETINGS | {"call", "name"}


def compute(text: str, words: Sequence[str]) -> int:
    """Return a count for each of `NAMES`, and the flags of its cues, packed into one number."""
    # People leave the question mark out of short messages.
    unmarked = len(words) < 9 and text[-1:].isalnum() and bool(_OPENS_ASKING.match(text.lower()))
    sorts = [_SORTS[word] for word in words if word in _SORTS]
    counts = (
        unmarked or len(_ASKS.findall(text)),
        unmarked or text.rstrip().endswith(tuple(_QUESTION_MARKS)),
        sorts.count(FIRST_PERSON),
        sorts.count(SECOND_PERSON),
        sorts.count(_TIME),
        sorts.count(_NUMBERS) + len(_DIGITS.findall(text)),
        sorts.count(_PAST) + len(_ENDS_IN_ED.findall(text)),
        len(_NAME.findall(text)),
    )
    flags = sum({_CUES[word] for word in _CUES.keys() & words})
    return flags + sum(min(count, MOST) << BITS * at for at, count in enumerate(counts) if count)


def extract_name_terms(words: Sequence[str]) -> list[bytes]:
    """Return terms for "hi Kate" and "call me Kate", which tell who goes by that name."""
    found = []
    if not _NAMING.isdisjoint(words):
        for at, word in enumerate(words[1:], 1):
            lead = words[max(at - 3, 0) : at]
            hello = at > 1 and lead[-2] in _GREETINGS and lead[-1] in {"i'm", "im"}
            if hello or lead[-2:] == ["call", "me"] or lead == ["my", "name", "is"]:
                found.append(make_introduction_term(word))
            elif words[at - 1] in _GREETINGS:
                found.append(make_greeting_term(word))
    return found


def make_introduction_term(name: str) -> bytes:
    return f"={name}".encode()[:TERM_BYTES]


def make_greeting_term(name: str) -> bytes:
    return f"@{name}".encode()[:TERM_BYTES]


def count(packed: NDArray[np.int32], name: str) -> NDArray[np.int32]:
    """Return one of the counts that `compute` packed."""
    counts: NDArray[np.int32] = (packed >> BITS * NAMES.index(name)) & MOST
    return counts


def make_mask(name: str) -> int:
    """Return the flag with which `has` tells that a count is above 0."""
    return MOST << BITS * NAMES.index(name)


ASKS, ENDS_ASKING = make_mask("asks"), make_mask("ends_asking")


def has(packed: NDArray[np.int32], flag: int) -> NDArray[np.bool_]:
    return (packed & flag) > 0
