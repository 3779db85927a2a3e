"""When something is to happen, read from English with no model.

Days and weeks follow the wall clock across daylight saving. Minutes and hours are elapsed time.
"""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import count

from dateutil.relativedelta import relativedelta

from bot.errors import ErrorCode, Refused

EXAMPLES = "in 20 minutes, tomorrow at 9, on 5 March at 14:30, or every Monday at 9"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SHORTEST_REPEAT = 15 * 60
FURTHEST = timedelta(days=50 * 365)

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: float(n) for n, word in enumerate(_WORDS.split(), 1)} | {
    **{"a": 1, "an": 1, "half an": 0.5, "half a": 0.5, "a couple of": 2, "other": 2},
    **{"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "forty-five": 45, "ninety": 90},
}
_HOURS = {"morning": 9, "noon": 12, "midday": 12, "afternoon": 15, "evening": 18, "night": 20}
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_DAYS = {"d": 1, "w": 7}
_MONTHS_IN = {"mo": 1, "y": 12}
_SETS = {"weekday": (0, 1, 2, 3, 4), "workday": (0, 1, 2, 3, 4), "weekend": (5, 6)}
_ADVERBS = {
    "hourly": "hour",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "yearly": "year",
}

_COUNT = rf"\d{{1,6}}(?:\.\d+)? ?|(?:{'|'.join(sorted(_NUMBERS, key=len, reverse=True))}) "
_UNIT = "(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year)s?"
_SPAN = rf"({_COUNT})({_UNIT}|(?<=[\d ])[smhdw])(?![a-z])"
_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)\b"
)
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_NTH = "(?:st|nd|rd|th)"
_YEAR = r"(?:,? (?P<year>2\d{3}))?"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?:(?P<half>[ap])\.?m\.?|o'?clock)?"
_PARTS = [
    re.compile(rf"{pattern}(?![\w'’/-]|[:.]\d),? ?", re.IGNORECASE)
    for pattern in (
        rf"in (?P<span>{_SPAN}(?:(?:,? and |,? )?{_SPAN}){{0,3}})(?P<more> and a half)?",
        rf"(?:every|each) (?P<alternate>other )?(?P<days>(?:{_WEEKDAY}(?:(?:,? and |, ?){_WEEKDAY})"
        rf"{{0,6}})|{'|'.join(_SETS)})",
        rf"(?:every|each) (?P<every>{_COUNT})?(?P<unit>{_UNIT})",
        r"(?:every|each) (?P<daily>morning|afternoon|evening|night)",
        rf"(?P<adverb>{'|'.join(_ADVERBS)})(?= (?:at|on|to) |$)",
        r"(?P<near>(?:the )?day after tomorrow|tomorrow|today|tonight|next week|next month)",
        rf"(?:on |this |(?P<next>next ))?(?P<weekday>{_WEEKDAY})",
        r"(?:on )?(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"(?:on )?(?:the )?(?P<day>\d\d?){_NTH}? (?:of )?(?P<month>{_MONTH}){_YEAR}",
        rf"(?:on )?(?P<month>{_MONTH}) (?P<day>\d\d?){_NTH}?{_YEAR}",
        rf"on the (?P<day>\d\d?){_NTH}",
        rf"(?:at |(?=\d\d?(?::\d\d| ?[ap]\.?m))){_CLOCK}(?<! )",
        rf"(?:at |this |in the )?(?P<period>{'|'.join(_HOURS)}|midnight)",
    )
]
_RIVALS = {"span", "near", "weekday", "day"}  # Each names the day by itself.


@dataclass(frozen=True)
class Repeat:
    """One of `seconds`, `days` and `months` is set. With `weekdays`, `days` is whole weeks."""

    start: str  # In ISO 8601: on the wall clock, or with `seconds` in UTC.
    seconds: int = 0
    days: int = 0
    months: int = 0
    weekdays: tuple[int, ...] = ()
    day: int = 0  # Of the month. A shorter month has it on its last.

    def find_next(self, moment: datetime, zone: tzinfo) -> datetime:
        start = datetime.fromisoformat(self.start).replace(tzinfo=zone)
        if self.seconds:
            step, first = timedelta(seconds=self.seconds), start.replace(tzinfo=UTC)
            return first + max((moment - first) // step + 1, 1) * step
        times = (each.astimezone(UTC) for each in self._list_occurrences(start))
        return next(each for each in times if each > moment)

    def __str__(self) -> str:
        if self.weekdays:
            names = ", ".join(WEEKDAYS[day] for day in self.weekdays)
            return f"every other {names}" if self.days > 7 else f"every {names}"
        sizes = [(self.months, 12, "year"), (self.months, 1, "month"), (self.days, 7, "week")]
        sizes += [(self.days, 1, "day"), (self.seconds, 3600, "hour"), (self.seconds, 60, "minute")]
        sizes += [(self.seconds, 1, "second")]
        number, unit = next((n // size, unit) for n, size, unit in sizes if n and not n % size)
        return f"every {unit}" if number == 1 else f"every {number} {unit}s"

    def _list_occurrences(self, start: datetime) -> Iterator[datetime]:
        for turn in count():
            if self.months:
                yield start + relativedelta(months=turn * self.months, day=self.day or None)
            else:
                offsets = sorted((day - start.weekday()) % 7 for day in self.weekdays) or [0]
                yield from (start + timedelta(turn * self.days + days) for days in offsets)


@dataclass(frozen=True)
class When:
    at: datetime  # In UTC.
    repeat: Repeat | None = None

    def describe(self, zone: tzinfo) -> str:
        at = self.at.astimezone(zone)
        first = f"{WEEKDAYS[at.weekday()]} {at.day} {at:%B %Y at %H:%M %Z}"
        return f"{self.repeat}, next on {first}" if self.repeat else f"on {first}"


def split(text: str, now: datetime) -> tuple[When, str] | None:
    """Return the time that the text begins or ends with, and the rest. `now` gives the zone."""
    text = " ".join(text.split())
    parts, end = _read(text, 0)
    rest, ending = text[end:], text[end:].rstrip(".!?")
    for word in list(re.finditer(r"(?<= )\S", ending))[-14:]:
        # "Tomorrow to call Bo at 9" has some of its time at each end.
        more, stop = _read(ending, word.start())
        alone = more.keys() <= {"period"} and ending[word.start() :].lower() in _HOURS
        timed = not parts or ("span" not in parts and _fits(parts, more))
        if more and stop == len(ending) and timed and not alone:
            parts, rest = parts | more, ending[: word.start()]
            break
    if not parts:
        return None
    try:
        when = _resolve(parts, now)
    except (ValueError, OverflowError):
        raise Refused(ErrorCode.INVALID, "There is no such date or time.") from None
    if not timedelta() < when.at - now.astimezone(UTC) < FURTHEST:
        raise Refused(ErrorCode.INVALID, "That time has passed, or is too far off.")
    return when, rest.strip(" ,")


def parse_period(text: str) -> timedelta | None:
    """Read a length of time such as "3 days", "the last week" or "24h"."""
    words = re.sub(r"^(?:(?:for|in|the|last|past) )*", "", " ".join(text.lower().split()))
    if not (match := re.fullmatch(_SPAN, words) or re.fullmatch(_SPAN, f"1 {words}")):
        return None
    seconds, days, months = _parse_amount(match[1], match[2])
    return timedelta(min(days + 31 * months, FURTHEST.days), seconds)


def _read(text: str, position: int) -> tuple[dict[str, str], int]:
    parts: dict[str, str] = {}
    while match := next(filter(None, (part.match(text, position) for part in _PARTS)), None):
        more = {name: value.lower() for name, value in match.groupdict().items() if value}
        # "Monday 5 March" names one day twice.
        if not (_fits(parts, more) or (parts.keys() == {"weekday"} and "day" in more)):
            break
        parts, position = parts | more, match.end()
    return parts, position


def _fits(parts: dict[str, str], more: dict[str, str]) -> bool:
    return not (parts.keys() & more.keys() or (parts.keys() & _RIVALS and more.keys() & _RIVALS))


def _resolve(parts: dict[str, str], now: datetime) -> When:
    if parts.keys() & {"days", "unit", "daily", "adverb"}:
        return _resolve_repeat(parts, now)
    if "span" in parts:
        amounts = [_parse_amount(*each) for each in re.findall(_SPAN, parts["span"])]
        if "more" in parts:
            amounts.append(_parse_amount("0.5", re.findall(_SPAN, parts["span"])[-1][1]))
        seconds, days, months = map(sum, zip(*amounts, strict=True))
        # Adding even nothing would lose which of two repeated hours it is now.
        moved = now + relativedelta(months=int(months)) + timedelta(days + months % 1 * 30)
        day = moved if days or months else now
        if not seconds and parts.keys() & {"hour", "period"}:
            day = _combine(day.date(), parts, now)
        return When(day.astimezone(UTC) + timedelta(seconds=seconds))
    times = [_combine(day, parts, now).astimezone(UTC) for day in _list_days(parts, now.date())]
    if parts.keys() & _RIVALS <= {"near"} and parts.get("near", "today") == "today":
        times = sorted([*times, *_find_later_today(parts, now)])
    return When(next((at for at in times if at > now), times[-1]))


def _find_later_today(parts: dict[str, str], now: datetime) -> Iterator[datetime]:
    """Yield this evening for "at 9", which means that once nine in the morning has passed."""
    hour = parts.get("hour", "0")
    if not (parts.keys() & {"half", "period"} or hour.startswith("0")) and int(hour) < 12:
        yield _combine(now.date(), parts | {"half": "p"}, now).astimezone(UTC)


def _list_days(parts: dict[str, str], today: date) -> list[date]:
    """Return the days that may be meant. The first that is still to come is taken."""
    if "month" in parts:
        name = parts["month"]
        month = int(name) if name.isdigit() else _MONTHS.split().index(name[:3]) + 1
        years = [int(parts["year"])] if "year" in parts else range(today.year, today.year + 9)
        return _filter_existing([(year, month) for year in years], int(parts["day"]))
    if "day" in parts:
        months = (today + relativedelta(months=ahead) for ahead in range(3))
        return _filter_existing([(each.year, each.month) for each in months], int(parts["day"]))
    if "weekday" in parts:
        ahead = (_parse_weekday(parts["weekday"]) - today.weekday()) % 7
        if ahead == 0 and "next" in parts:
            ahead = 7
        return [today + timedelta(ahead), today + timedelta(ahead + 7)]
    near = parts.get("near", "")
    if near == "next month":
        return [today + relativedelta(months=1)]
    offsets = {"": [0, 1], "today": [0], "tonight": [0], "tomorrow": [1], "next week": [7]}
    return [today + timedelta(days) for days in offsets.get(near, [2])]


def _filter_existing(months: list[tuple[int, int]], day: int) -> list[date]:
    if found := [date(*each, day) for each in months if day <= calendar.monthrange(*each)[1]]:
        return found
    raise ValueError


def _combine(day: date, parts: dict[str, str], now: datetime) -> datetime:
    """Return the time of day that the parts give, on that day.

    A time that the clocks skip comes an hour later, and one that they repeat comes first.
    """
    hour = _parse_hour(parts)
    clock = time(hour % 24, int(parts.get("minute", 0)))
    return datetime.combine(day + timedelta(hour // 24), clock, now.tzinfo)


def _parse_hour(parts: dict[str, str]) -> int:
    """Return the hour, which is 24 or more in the night that follows the day."""
    named = parts.get("period") or parts.get("daily") or ""
    if not named and parts.get("near") == "tonight":
        named = "night"
    written, half = parts.get("hour", ""), parts.get("half", "")
    if not written:
        return 24 if named == "midnight" else _HOURS.get(named, 9)
    hour = int(written)
    if hour > 23 or (half and not 1 <= hour <= 12):
        raise ValueError
    if half:
        return hour % 12 + (12 if half == "p" else 0)
    if named in {"night", "midnight"} and (hour == 12 or hour < 5):
        return hour % 12 + 24
    ambiguous = hour < 12 and not written.startswith("0") and named != "morning"
    if ambiguous and (named or hour < 7):  # Nobody who says "at 3" means the night.
        return hour + 12
    return hour


def _resolve_repeat(parts: dict[str, str], now: datetime) -> When:
    named = parts.get("days", "")
    weekdays = _SETS.get(named) or tuple(
        sorted({*map(_parse_weekday, re.findall(_WEEKDAY, named))})
    )
    unit = parts.get("unit") or _ADVERBS.get(parts.get("adverb", ""), "week" if named else "day")
    amount = _parse_amount(parts.get("every") or parts.get("alternate", "1"), unit)
    seconds, days, months = map(int, amount)
    if not (days or months or seconds >= SHORTEST_REPEAT):
        raise Refused(
            ErrorCode.INVALID, f"Nothing repeats more often than every {SHORTEST_REPEAT // 60} min."
        )
    today = now.date()
    if months and "day" in parts and "month" not in parts:
        first, day = today.replace(day=1), int(parts["day"])
        if not 1 <= day <= 31:
            raise ValueError
    else:
        first = next((each for each in _list_days(parts, today) if each >= today), today)
        day = first.day
    start = now.astimezone(UTC) if seconds else _combine(first, parts, now)
    wall = start.replace(tzinfo=None).isoformat(timespec="seconds")
    repeat = Repeat(wall, seconds, days, months, weekdays, day if months else 0)
    return When(repeat.find_next(now.astimezone(UTC), now.tzinfo or UTC), repeat)


def _parse_amount(number: str, unit: str) -> tuple[float, float, float]:
    """Return a length of time as seconds, days and months."""
    size = _NUMBERS.get(number.strip()) or float(number)
    key = "mo" if unit.startswith("mo") else unit[0]
    return size * _SECONDS.get(key, 0), size * _DAYS.get(key, 0), size * _MONTHS_IN.get(key, 0)


def _parse_weekday(name: str) -> int:
    return [day[:3].lower() for day in WEEKDAYS].index(name[:3])
