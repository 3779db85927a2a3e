"""The stretch of the past that a request names: "since Monday", "from March to May", "24h"."""

import re
from datetime import datetime
from typing import NamedTuple

from bot.assistant.times import time_parser
from bot.assistant.times.lengths import LENGTH
from memory.dates.words import MONTHS
from memory.index.terms import fold
from memory.search.parsing import dates

_AWAY = r"(?:away|off|gone|out|sick|offline|holidays?|vacation|leave)"
_LENGTH = re.compile(
    rf"(?:^\W*(?:for )?|\b(?:last|past|previous|{_AWAY}(?: for)?(?: about)?) )"
    rf"(?P<length>{LENGTH}|hour\b)(?! (?:ago|back|before|after))"
)
_LENGTH_AWAY = re.compile(rf"\b(?P<length>{LENGTH})'?(?: of| on)? {_AWAY}\b")
# Not those of "the day before yesterday" and "two weeks after 5 May".
_JOINT = re.compile(
    r"\b(since|until|till|between|from|through|to|and"
    r"|(?<!day )(?<!days )(?<!week )(?<!weeks )(?<!month )(?<!year )(?<!night )(?:before|after)) "
)
_ISO_MONTH = re.compile(r"\b(20\d\d)-(0[1-9]|1[0-2])\b(?!-)")
_ONWARD = re.compile(r"\b(?:onwards?|(?:to|until|till|and) now)\b")


class Span(NamedTuple):
    since: datetime | None
    until: datetime | None


class Times(NamedTuple):
    spans: list[Span]  # Any one of them may be meant. The latest is first.
    words: str  # Those that name them.


class _Date(NamedTuple):
    joint: str  # The word before it, such as "since".
    meanings: list[tuple[datetime, datetime]]  # The latest first.
    words: str


def find(words: str, now: datetime, *, bare: bool = False) -> Times:
    """Find the time in the words. With `bare`, they may begin with just "March" or "for Monday"."""
    text = re.sub(r"\b(?:a few|several)\b", "3", " ".join(fold(words).split()))
    text = re.sub(r"\bthe last (?=(?:day|week|month|year)\b(?! of))", "the past ", text)
    text = _ISO_MONTH.sub(lambda match: f"{MONTHS[int(match[2]) - 1]} {match[1]}", text)
    first, *rest = _JOINT.split(re.sub(r"^\W*(?:for )?", "", text) if bare else text)
    found: list[_Date] = []
    for joint, piece in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
        # "To May" and "and June" are dates only after another.
        is_expected = bool(found) if joint in {"to", "and"} else bool(joint) or bare
        found += filter(None, [_find_date(joint, piece, now, bare=is_expected)])
    if found:
        spans = _join(found[0], found[-1]) if found[1:] else _bound(found[0], text)
        months = [match[0] for match in _ISO_MONTH.finditer(words)]
        return Times(spans, " ".join([*months, *(date.words for date in found)]))
    match = _LENGTH.search(text) or _LENGTH_AWAY.search(text)
    if match and (length := time_parser.parse_period(match["length"])):
        return Times([Span(now - length, None)], match[0])
    return Times([], "")


def _find_date(joint: str, piece: str, now: datetime, *, bare: bool) -> _Date | None:
    """Return the date in a piece of text. Its joint counts only if the date follows at once."""
    for lead in ("", "in ", "on ", f"{joint} ") if bare else ("",):
        found = dates.find(lead + piece, now)
        if past := sorted((s for s in found.spans if s[0] <= now.timestamp()), reverse=True):
            meanings = [
                (datetime.fromtimestamp(start, now.tzinfo), datetime.fromtimestamp(end, now.tzinfo))
                for start, end in past
            ]
            words = found.named.removeprefix(lead)
            is_next = piece.removeprefix("the ").startswith(words.removeprefix("the ").split()[0])
            return _Date(joint if is_next else "", meanings, words)
    return None


def _bound(date: _Date, text: str) -> list[Span]:
    start, end = date.meanings[0]
    if date.joint == "since" or _ONWARD.search(text):
        return [Span(start, None)]
    if date.joint == "after":
        return [Span(end, None)]
    if date.joint == "before":
        return [Span(None, start)]
    if date.joint in {"until", "till"}:
        return [Span(None, end)]
    return [Span(*each) for each in date.meanings]


def _join(first: _Date, last: _Date) -> list[Span]:
    """Return the spans from one date to another, or the one that holds them both."""
    spans = []
    if first.joint or last.joint not in {"", "and"}:
        for start, end in last.meanings:
            if earlier := [each for each in first.meanings if each[0] <= start]:
                since = earlier[0][1] if first.joint == "after" else earlier[0][0]
                spans.append(Span(since, start if last.joint == "before" else end))
    both = [*first.meanings[0], *last.meanings[0]]
    return spans or [Span(min(both), max(both))]
