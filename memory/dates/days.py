"""The day that some words name. A question looks back for it, and a reminder ahead.

Date libraries that search free text take longer than the rest of a search, read words like "we"
and "may" as dates, and skip what they don't know without saying so.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, IntEnum, auto
from functools import cache

from dateutil.relativedelta import relativedelta, weekday

from memory.dates import holidays
from memory.dates.words import (
    COUNT,
    MONTH,
    MONTH_NAME,
    ORDINAL,
    WEEKDAY,
    YEAR,
    parse_month,
    parse_number,
    parse_weekday,
)

YEARS = 12  # "On 5 March" is that day of any year.


class Direction(IntEnum):
    BACK = -1
    AHEAD = 1


class Kind(Enum):
    """How much the words leave open."""

    DATE = auto()  # 5 March 2027
    OF_YEAR = auto()  # 5 March
    HOLIDAY = auto()
    OF_MONTH = auto()  # The 5th
    OF_WEEK = auto()  # Friday
    RELATIVE = auto()  # Tomorrow


@dataclass(frozen=True)
class Day:
    dates: list[date]  # Those that may be meant, the nearest first. None, if there is no such day.
    kind: Kind
    bare: bool = False  # With no "on" before them the words may mean something else, as "sun" does.
    swapped: list[date] | None = None  # 3/4 with its month first, if that is another day.
    weekday: int | None = None  # Given beside the date, and perhaps at odds with it.
    end: int = 0  # Of its words in the text.


Reader = Callable[[re.Match[str], date, Direction], Day]


def match(text: str, position: int, today: date, direction: Direction) -> Day | None:
    """Read the day whose words begin at that position of a lower-case text."""
    if (shift := _SHIFT.match(text, position)) and (
        anchor := _match_plain(text, shift.end(), today, direction)
    ):
        return _move(anchor, shift)
    return _match_plain(text, position, today, direction)


def find_all(text: str, today: date, direction: Direction) -> Iterator[tuple[int, Day]]:
    """Yield each day that a lower-case text names, and where its words begin."""
    end = 0
    for word in _OPENING.finditer(text):
        if word.start() >= end and (day := match(text, word.start(), today, direction)):
            yield word.start(), day
            end = day.end


def _match_plain(text: str, position: int, today: date, direction: Direction) -> Day | None:
    if named := _NAMED_TWICE.match(text, position):
        day = _match_form(text, named.end(), today, direction)
        if day and day.kind in {Kind.DATE, Kind.OF_YEAR, Kind.OF_MONTH}:
            return replace(day, weekday=parse_weekday(named[1]), bare=False)
    return _match_form(text, position, today, direction)


def _match_form(text: str, position: int, today: date, direction: Direction) -> Day | None:
    for pattern, read in _compile_forms():
        if found := pattern.match(text, position):
            return replace(read(found, today, direction), end=found.end())
    return None


def _move(anchor: Day, shift: re.Match[str]) -> Day:
    count = parse_number(shift["count"] or "") * (-1 if shift["way"] in _EARLIER else 1)
    step = _STEPS[shift["unit"]] * count

    def move(dates: list[date]) -> list[date]:
        return [day + step for day in dates if 1000 < day.year < 3000]

    if anchor.kind in {Kind.OF_WEEK, Kind.OF_MONTH}:
        anchor = replace(anchor, kind=Kind.RELATIVE)
    swapped = anchor.swapped and move(anchor.swapped)
    return Day(move(anchor.dates), anchor.kind, swapped=swapped, end=anchor.end)


def _keep_existing(days: Iterable[tuple[int, int, int]]) -> list[date]:
    found = []
    for each in days:
        with suppress(ValueError):
            found.append(date(*each))
    return found


def _list_years(written: str | None, today: date, direction: Direction) -> list[int]:
    if written:
        return [int(written) if len(written) == 4 else 2000 + int(written)]
    return [today.year + direction * n for n in range(YEARS)]


def _read_iso(found: re.Match[str], today: date, direction: Direction) -> Day:
    return Day(_keep_existing([(int(found[1]), int(found[2]), int(found[3]))]), Kind.DATE)


def _read_numeric(found: re.Match[str], today: date, direction: Direction) -> Day:
    """With dots the day comes first. With slashes it depends on the country."""
    first, second, year = int(found["first"]), int(found["second"]), found.groupdict().get("year")
    years = _list_years(year, today, direction)
    dates = _keep_existing((each, second, first) for each in years)
    swapped = _keep_existing((each, first, second) for each in years)
    is_open = bool(dates and swapped) and dates != swapped and found["mark"] != "."
    kind = Kind.DATE if year else Kind.OF_YEAR
    return Day(dates or swapped, kind, bare=not year, swapped=swapped if is_open else None)


def _read_named_month(found: re.Match[str], today: date, direction: Direction) -> Day:
    years = _list_years(found["year"], today, direction)
    if found["which"]:
        years = [today.year + _OFFSETS[found["which"]]]
    month, day = parse_month(found["month"]), parse_number(found["day"])
    kind = Kind.DATE if len(years) == 1 else Kind.OF_YEAR
    return Day(_keep_existing((year, month, day) for year in years), kind)


def _read_holiday(found: re.Match[str], today: date, direction: Direction) -> Day:
    years = _list_years(found["year"], today, direction)
    dates = [holidays.find_date(found["name"], year) for year in years]
    if found["which"] == "last":
        dates = [day for day in dates if day < today][:1]
    return Day(dates, Kind.HOLIDAY, bare=not (found["which"] or found["year"]))


def _list_months(found: re.Match[str], today: date, direction: Direction) -> list[date]:
    """Return the first days of the months that "of March" or "of next month" may mean."""
    if found["month"]:
        years = _list_years(found["year"], today, direction)
        return [date(year, parse_month(found["month"]), 1) for year in years]
    offsets = [_OFFSETS[found["which"]]] if found["which"] in _OFFSETS else [0, direction]
    return [today + relativedelta(months=offset, day=1) for offset in offsets]


def _read_place_in_month(found: re.Match[str], today: date, direction: Direction) -> Day:
    number = -1 if found["nth"] == "end" else parse_number(found["nth"])
    step = relativedelta(day=31 if number < 0 else 1)
    if found["weekday"]:
        step += relativedelta(weekday=weekday(parse_weekday(found["weekday"]), number or 9))
    elif number >= 0:
        step += relativedelta(days=number - 1)
    months = _list_months(found, today, direction)
    dates = [first + step for first in months if (first + step).month == first.month]
    # "The end of March" and "the 1st of the month" do for a reminder, but say less of the past.
    is_loose = found["nth"] == "end" or not (found["month"] or found["which"])
    return Day(dates, Kind.RELATIVE, bare=is_loose)


def _read_day_of_month(found: re.Match[str], today: date, direction: Direction) -> Day:
    which = found.groupdict().get("which")
    offsets = [_OFFSETS[which]] if which else [direction * n for n in range(3)]
    months = (today + relativedelta(months=offset) for offset in offsets)
    dates = _keep_existing((each.year, each.month, parse_number(found["day"])) for each in months)
    if which:
        return Day(dates, Kind.RELATIVE)
    dates = [day for day in dates if direction * (day - today).days >= 0]
    return Day(dates if direction == Direction.AHEAD else dates[:1], Kind.OF_MONTH, bare=True)


def _read_day_in_week(found: re.Match[str], today: date, direction: Direction) -> Day:
    days = parse_weekday(found["weekday"]) - today.weekday() + 7 * _OFFSETS[found["which"]]
    return Day([today + timedelta(days)], Kind.RELATIVE)


def _read_weekday(found: re.Match[str], today: date, direction: Direction) -> Day:
    which = (found["which"] or "").split()[-1:]
    way = _OFFSETS.get("".join(which), 0)
    step = way or direction
    days = (step * (parse_weekday(found["weekday"]) - today.weekday())) % 7 or 7 * abs(way)
    dates = [today + timedelta(step * days)]
    if not way and direction == Direction.AHEAD:
        dates.append(dates[0] + timedelta(7))  # Today's time may have passed.
    return Day(dates, Kind.OF_WEEK, bare=not which)


def _read_week_after(found: re.Match[str], today: date, direction: Direction) -> Day:
    days = (parse_weekday(found["weekday"]) - today.weekday()) % 7
    return Day([today + timedelta(days + 7)], Kind.RELATIVE)


def _read_near_day(found: re.Match[str], today: date, direction: Direction) -> Day:
    return Day([today + timedelta(-1 if found["back"] else bool(found["ahead"]))], Kind.RELATIVE)


_OFFSETS = {"last": -1, "past": -1, "this": 0, "next": 1, "coming": 1}
_EARLIER = {"before", "prior to", "ahead of", "ago"}
_STEPS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_SHIFT = re.compile(
    rf"(?:(?P<count>{COUNT}) |the |(?=day ))(?P<unit>{'|'.join(_STEPS)})s? "
    rf"(?:(?P<way>{'|'.join(_EARLIER)}|after|from|(?<=week )on|(?<=weeks )on) "
    r"|(?:(?<=week )|(?<=fortnight ))(?=today|tomorrow))"
)
# What a day's words can begin with. Digits may follow a script that puts no spaces between words.
_OPENING = re.compile(
    rf"(?<![\da-z])(?=\d|(?:the|this|last|next|past|coming|end|day|week|today|yesterday)\b|tom|tm"
    rf"|{COUNT} |{ORDINAL}|{MONTH_NAME}|{WEEKDAY}\b|{holidays.HOLIDAY})."
)
_NAMED_TWICE = re.compile(rf"(?:this |next |last )?({WEEKDAY})\b\.?,? ")

_WHICH = "(?P<which>last|this|next)"
_DAY = rf"(?P<day>{ORDINAL}|[0-3]?\d(?!(?!{MONTH})\w|[:.]\d| ?[ap]\.?m\b))"
_IN_YEAR = rf"(?:\.?,? ?(?:of )?(?P<year>{YEAR})|,? {_WHICH} year\b)?"
_READERS: dict[str, Reader] = {
    r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)日?": _read_iso,
    r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?P<year>(?:19|20)?\d\d)\b": (
        _read_numeric
    ),
    r"(?P<first>\d\d?)(?P<mark>/)(?P<second>\d\d?)(?![\w/])": _read_numeric,
    r"(?<=\bon )(?P<first>\d\d?)(?P<mark>[.-])(?P<second>\d\d?)\b(?![.-]\d| ?[ap]m)\.?": (
        _read_numeric
    ),
    rf"(?:the )?{_DAY}(?:\.? (?:of )?|-|(?<=\d))(?P<month>{MONTH})(?:-(?={YEAR}))?{_IN_YEAR}": (
        _read_named_month
    ),
    rf"(?P<month>{MONTH_NAME})(?:\.? (?:the )?|[.-]?(?=\d)){_DAY}{_IN_YEAR}": _read_named_month,
    rf"(?:{_WHICH} )?(?P<name>{holidays.HOLIDAY})\b(?: (?P<year>{YEAR}))?": _read_holiday,
    rf"(?:the )?(?P<nth>{ORDINAL}|last|end)(?: day| (?P<weekday>{WEEKDAY})|(?<!last)(?= of))"
    rf" (?:of|in) (?:(?P<month>{MONTH})(?:,? (?P<year>{YEAR}))?|(?:the |{_WHICH} )?month\b)": (
        _read_place_in_month
    ),
    rf"{_WHICH} month,? on the (?P<day>{ORDINAL})": _read_day_of_month,
    rf"the (?P<day>{ORDINAL}) {_WHICH} month\b": _read_day_of_month,
    rf"(?:the |(?=\d))(?P<day>{ORDINAL})": _read_day_of_month,
    rf"(?P<weekday>{WEEKDAY}),? (?:of )?{_WHICH} week\b": _read_day_in_week,
    rf"(?P<weekday>{WEEKDAY}) week\b": _read_week_after,
    rf"{_WHICH} week,? (?:on )?(?P<weekday>{WEEKDAY})\b": _read_day_in_week,
    rf"(?:(?P<which>(?:this |the )?(?:past|coming)|last|this|next) )?(?P<weekday>{WEEKDAY})\b": (
        _read_weekday
    ),
    r"(?:today|(?P<back>yesterday)|(?P<ahead>tomm?orr?ow|tmrw?|tmw|tomo|2mor?row))\b": (
        _read_near_day
    ),
}


@cache
def _compile_forms() -> list[tuple[re.Pattern[str], Reader]]:
    """Compile them on first use, as most commands read no date."""
    return [(re.compile(pattern), read) for pattern, read in _READERS.items()]
