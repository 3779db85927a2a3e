"""Lengths of time: "1h30m", "half an hour", "two and a half weeks"."""

import re
from typing import NamedTuple

from memory.dates.words import COUNT, parse_number


class Length(NamedTuple):
    """Kept apart, since neither a day nor a month always lasts as long."""

    seconds: float = 0
    days: float = 0
    months: float = 0


_UNITS = {
    r"sec(?:ond)?s?|(?<=[\d ])s": Length(seconds=1),
    r"min(?:ute)?s?|(?<=[\d ])m": Length(seconds=60),
    r"h(?:ou)?rs?|(?<=[\d ])h": Length(seconds=3600),
    r"days?|(?<=[\d ])d": Length(days=1),
    r"w(?:ee)?ks?|(?<=[\d ])w": Length(days=7),
    "fortnights?": Length(days=14),
    "months?|mos?": Length(months=1),
    "quarters?": Length(months=3),
    r"y(?:ea)?rs?|(?<=\d)y": Length(months=12),
}
_FRACTIONS = {
    "(?:(?:a )?half|1/2|½)(?: an?)?": 0.5,
    "(?:(?:a )?quarter|1/4)(?: of an)?": 0.25,
    "(?:three quarters|3/4)(?: of an)?": 0.75,
}
_HALF = "(?: and a half| 1/2| ?½)"
_NUMBER = rf"(?:{'|'.join(_FRACTIONS)})[ -]|\d{{1,6}}(?:\.\d+)?(?:{_HALF})? ?|{COUNT}(?:{_HALF})? "
UNIT = rf"(?:{'|'.join(_UNITS)})(?![a-z])"
_TERM = re.compile(rf"({_NUMBER})({UNIT})({_HALF})?")
_ONE = rf"(?:{_NUMBER}){UNIT}(?:{_HALF})?"
_MINUTES = r"(?:(?<=h)|(?<=hr)|(?<=hrs)|(?<=hour)|(?<=hours)) ?(?:and )?([0-5]\d)"  # "1 hr 30"
LENGTH = rf"{_ONE}(?:(?:,? and |,? )?{_ONE}){{0,3}}(?:{_MINUTES}(?= to | that |,|$))?"


def parse(words: str) -> Length:
    """Read what `LENGTH` or `UNIT` matched."""
    terms = _TERM.findall(words) or _TERM.findall(f"1 {words}")
    if minutes := re.search(f"{_MINUTES}$", words):
        terms.append((minutes[1], "min", ""))
    sizes = [
        [(_parse_amount(number) + 0.5 * bool(half)) * size for size in _parse_unit(unit)]
        for number, unit, half in terms
    ]
    return Length(*map(sum, zip(*sizes, strict=True)))


def _parse_unit(unit: str) -> Length:
    return next(size for names, size in _UNITS.items() if re.fullmatch(f"1(?:{names})", f"1{unit}"))


def _parse_amount(words: str) -> float:
    words = words.strip(" -")
    for pattern, fraction in _FRACTIONS.items():
        if re.fullmatch(pattern, words):
            return fraction
    whole = re.sub(f"{_HALF}$", "", words)
    return (float(whole) if whole[0].isdigit() else parse_number(whole)) + 0.5 * (whole != words)
