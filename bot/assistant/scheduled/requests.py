"""Recognising a message that asks for a reminder."""

import re
from contextlib import suppress
from datetime import datetime

from bot.assistant.times import time_parser
from bot.assistant.times.time_parser import When
from bot.errors import Refused

POLITE = r"\s*(?:(?:hey|hi|ok|okay|please|pls|(?:can|could|would|will) you),? )*"
SETTING = "set|create|add|make"  # A reminder.

_ASKING = re.compile(
    rf"{POLITE}(?:remind (?:me[,:]? )?|(?:{SETTING})(?: me| up)? a reminder:? (?:for )?)"
    r"(.+)",
    re.IGNORECASE | re.DOTALL,
)
_TIME_FIRST = re.compile(rf"(.{{1,100}}?),? {POLITE}remind me (.+)", re.IGNORECASE | re.DOTALL)
# "Remind me what we decided on Friday" asks for a memory.
RECALLING = re.compile(r"(?:again|what|who|whom|whose|when|where|why|how|which|if|whether)\b", re.I)
ABOUT = re.compile(r"(?:of|about)\b", re.IGNORECASE)
_LOOKING_BACK = re.compile(r"\b(?:what|did|had|was|were|said|told|last|ago|\w{3,}ed)\b", re.I)
_LOOKING_AHEAD = re.compile(r"\b(?:tomorrow|tonight|every|next|in \w+ \w+|at \d|\d ?[ap]m)", re.I)
_ENGLISH = re.compile(r"\b(?:remind\w*|ping me|nudge me|tell me|wake me|forget|to the)\b", re.I)


def find_request(text: str, now: datetime) -> str | None:
    """Return the time and text of the reminder that a message may be asking for."""
    if asked := _ASKING.fullmatch(text):
        words = asked[1]
        if ABOUT.match(words):  # "Remind me about the trip" does too, unless it says when.
            is_ahead = _LOOKING_AHEAD.search(words) and not _LOOKING_BACK.search(words)
            return words if is_ahead and _read(words, now) else None
        return None if RECALLING.match(words) else words
    if (asked := _TIME_FIRST.fullmatch(text)) and not RECALLING.match(asked[2]):
        with suppress(Refused):
            if time_parser.parse(asked[1], now):
                return f"{asked[1]} {asked[2]}"
    return None


def is_time_meant(said: str, time: str, when: When, now: datetime) -> bool:
    """Tell whether the time that a model wrote, and `when` was read from, is what they said."""
    if own := _read(find_request(said, now) or said, now):
        return (own.at, own.repeat) == (when.at, when.repeat)
    if _ENGLISH.search(said) or time_parser.mentions_time(said, now):
        return False
    # Another language can't be read, but its digits can.
    return _find_numbers(said) <= _find_numbers(time)


def _read(words: str, now: datetime) -> When | None:
    with suppress(Refused):
        if found := time_parser.split(words, now):
            return found[0]
    return None


def _find_numbers(text: str) -> set[int]:
    """Return its numbers, with 17 and 5 as one, since they may be the same hour."""
    numbers = map(int, re.findall(r"\d{1,4}", text))
    return {number - 12 if 12 < number <= 24 else number for number in numbers if number}
