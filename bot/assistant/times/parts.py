"""The parts that a time is made of, and the phrases of a text in which they follow each other."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, tzinfo
from functools import cache
from typing import TypedDict, cast

from dateutil.relativedelta import relativedelta

from bot.assistant.times import clocks, lengths
from bot.assistant.times.clocks import PERIODS, Clock
from bot.assistant.times.lengths import LENGTH, UNIT, Length
from bot.assistant.times.repeats import WORKDAYS
from memory.dates import days, zones
from memory.dates.days import Day, Direction, Kind
from memory.dates.words import COUNT, ORDINAL, WEEKDAY, parse_number, parse_weekday


class Parts(TypedDict, total=False):
    delay: Length  # "In 20 minutes"
    day: Day
    clocks: list[Clock]
    periods: list[str]  # "Evening"
    zone: tzinfo
    early: Length  # "10 minutes before"
    every: Length
    recurs: bool  # "Every" or a plural, with no step of its own.
    weekdays: tuple[int, ...]
    monthdays: tuple[int, ...]  # -1 is the last.
    nth: int  # Of the weekdays in a month.
    skipped: tuple[int, ...]  # Weekdays.
    window: tuple[Clock, Clock]
    daily: int  # "Twice a day"
    start: Day
    until: Day
    until_clock: Clock
    lasting: Length
    count: int


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    parts: Parts


Read = tuple[Parts, int] | None  # And where its words end.

TODAY = Day([], Kind.RELATIVE)  # Whichever day it is when the parts are resolved.

_GAP = re.compile(r"(?<=\d)t(?=\d)|[,.]? ?(?:- )?")
_WHOLE = r"(?![\w'/]|-\w|[:.]\d)"
_EVERY = "(?:every|each)(?: single)?"
_PERIOD = f"(?:{'|'.join(PERIODS)})"
_SET = "(?:week ?day|work(?:ing)? ?day|business day|weeknight|weekend)"
_NAME = rf"(?:{WEEKDAY}|{_SET})s?\b"
_THROUGH = r"(?: ?- ?| (?:to|through|thru|till?|until) )"
_AND = r"(?:,? (?:and|&) |, ?|/)"
_NAMES = rf"{_NAME}(?:(?:{_AND}(?:on |every )?|{_THROUGH}| ){_NAME}){{0,6}}"
_MONTHDAY = rf"(?:the )?(?:{ORDINAL}(?: day)?|last day|end|start|beginning)"
_MONTHDAYS = rf"{_MONTHDAY}(?:{_AND}{_MONTHDAY}){{0,5}}"
_OF_MONTHS = rf" (?:of|in) (?:{_EVERY}|the) month"
_NTH = rf"(?P<nth>first|second|third|fourth|last|1st|2nd|3rd|4th) (?P<names>{WEEKDAY}|{_SET})"
_ADVERBS = {"hourly": "hour", "daily": "day", "everyday": "day", "weekly": "week"} | {
    "fortnightly": "fortnight",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annually": "year",
}
_FOLLOWED = r"(?= (?:at|on|to|from|starting|until|for|in the|that|about|\d\S*)\b|[,:]|$)"


def scan(text: str, now: datetime) -> list[Phrase]:
    """Return every phrase of a lower-case text that reads as a time."""
    found: list[Phrase] = []
    for word in re.finditer(r"(?<![^ (,:])(?<!\d:)[^ ]|@", text):
        is_new = not found or word.start() >= found[-1].end
        if is_new and (phrase := _read_phrase(text, word.start(), now)):
            found.append(phrase)
    return found


def merge(parts: Parts, more: Parts) -> Parts | None:
    """Return both together, or None if they say the same thing twice."""
    shared = parts.keys() & more.keys() - {"recurs"}
    if any(parts.get(name) != more.get(name) for name in shared):
        return None
    both = cast(Parts, {**parts, **more})
    return None if "delay" in both and "day" in both else both


def _read_phrase(text: str, start: int, now: datetime) -> Phrase | None:
    parts, position, end = Parts(), start, start
    while found := next(_list_readings(text, position, now, parts), None):
        if (both := merge(parts, found[0])) is None:
            break
        parts, end = both, found[1]
        position = gap.end() if (gap := _GAP.match(text, end)) else end
    return Phrase(start, end, parts) if parts else None


def _list_readings(
    text: str, position: int, now: datetime, before: Parts
) -> Iterator[tuple[Parts, int]]:
    if reading := _read_days_of_week(text, position, now):
        yield reading
    for pattern, read in _compile_forms():
        if found := pattern.match(text, position):
            yield read(found), found.end()
    for reader in (_read_bound, _read_window, _read_day, _read_clocks, _read_zone):
        if reading := reader(text, position, now):
            yield reading
    # "Night" alone is no time, but "Friday night" is.
    if before and (found := _BARE_PERIODS.match(text, position)):
        yield _read_periods(found), found.end()


def _match_day(text: str, position: int, today: date) -> Day | None:
    if found := _LOOSE_DAY.match(text, position):
        saturday = today + timedelta(5 - today.weekday())
        dates = {
            "next week": [today + timedelta(7)],
            "next month": [today + relativedelta(months=1)],
        }.get(found[0], [saturday, saturday + timedelta(1)])
        day = days.match(text, position, today, Direction.AHEAD)  # "Next week on Friday"
        return day or Day(dates, Kind.RELATIVE, end=found.end())
    day = days.match(text, position, today, Direction.AHEAD)
    return day if day and not text.startswith("'", day.end) else None


def _read_day(text: str, position: int, now: datetime) -> Read:
    lead = _DAY_LEAD.match(text, position)
    day = _match_day(text, lead.end() if lead else position, now.date())
    if not day or (lead and lead[1] == "in" and day.kind != Kind.RELATIVE):
        return None
    if lead and lead[1] in {"every", "each"}:
        step = {Kind.OF_MONTH: Length(months=1), Kind.OF_YEAR: Length(months=12)}
        step[Kind.HOLIDAY] = step[Kind.OF_YEAR]
        return ({"day": day, "every": step[day.kind]}, day.end) if day.kind in step else None
    return {"day": replace(day, bare=False) if lead else day}, day.end


def _read_bound(text: str, position: int, now: datetime) -> Read:
    if not (lead := _BOUND.match(text, position)):
        return None
    if day := _match_day(text, lead.end(), now.date()):
        return ({"until": day} if lead["until"] else {"start": day}), day.end
    if lead["until"]:
        clock = clocks.match(text, lead.end())
        return ({"until_clock": clock}, clock.end) if clock else None
    if (delay := _IN_DAYS.match(text, lead.end())) and not (
        size := lengths.parse(delay[1])
    ).seconds:
        first = now.date() + relativedelta(months=int(size.months), days=int(size.days))
        return {"start": Day([first], Kind.RELATIVE)}, delay.end()
    return None


def _read_days_of_week(text: str, position: int, now: datetime) -> Read:
    """Read "every day this week", which is a repeat with both of its ends."""
    if not (found := _DAYS_OF_WEEK.match(text, position)):
        return None
    monday = now.date() + timedelta(7 * (found["which"] == "next") - now.weekday())
    first, last = max(monday, now.date()), monday + timedelta(6)
    parts: Parts = {"start": Day([first], Kind.DATE), "until": Day([last], Kind.DATE)}
    parts["recurs"] = True
    if found["period"]:
        parts["periods"] = [found["period"]]
    return parts, found.end()


def _read_window(text: str, position: int, now: datetime) -> Read:
    lead = _WINDOW.match(text, position)
    first = clocks.match(text, lead.end()) if lead else None
    between = _WINDOW_MIDDLE.match(text, first.end) if first else None
    last = clocks.match(text, between.end()) if between else None
    return ({"window": (first, last)}, last.end) if first and last else None


def _read_clocks(text: str, position: int, now: datetime) -> Read:
    lead = _CLOCK_LEAD.match(text, position)
    if not (clock := clocks.match(text, lead.end() if lead else position)):
        return None
    is_loose = lead and lead[0] == "by " and position and not text.endswith(_DAY_ENDS, 0, position)
    is_led = lead and not is_loose  # "Raise it by 5" is no time, but "Friday by 5" is.
    if clock.bare and not (is_led or _IN_PERIOD.match(text, clock.end)):
        return None
    found = [clock]
    while (joint := _CLOCK_JOINT.match(text, found[-1].end)) and (
        more := clocks.match(text, joint.end())
    ):
        if days.match(text, joint.end(), now.date(), Direction.AHEAD):  # "At 9, 5 March"
            break
        found.append(more)
    return {"clocks": found}, found[-1].end


def _read_zone(text: str, position: int, now: datetime) -> Read:
    for pattern in _ZONES:
        if not (found := pattern.match(text, position)):
            continue
        seasons = (now + timedelta(days) for days in (0, 120, 240))
        # CST and IST each name several zones, and their own is the likeliest.
        is_own = found[1] in {
            "my",
            "local",
            "our",
            *((at.tzname() or "").lower() for at in seasons),
        }
        if zone := now.tzinfo if is_own and found[1] != "utc" else zones.parse(found[1]):
            return {"zone": zone}, found.end()
    return None


def _parse_weekdays(names: str) -> tuple[int, ...]:
    found: list[int] = []
    for through, name in re.findall(rf"({_THROUGH})?({_NAME})", names):
        if re.match(_SET, name):
            found += (5, 6) if name.startswith("weekend") else WORKDAYS
        elif through and found:
            first = found[-1]
            found += [(first + n) % 7 for n in range((parse_weekday(name) - first) % 7 + 1)]
        else:
            found.append(parse_weekday(name))
    return tuple(sorted(set(found)))


def _read_weekdays(found: re.Match[str]) -> Parts:
    parts: Parts = {"weekdays": _parse_weekdays(found["names"])}
    if re.search(rf"{_EVERY}|(?:day|end|night)s\b|{_THROUGH}", found[0]):
        parts["recurs"] = True
    if found.groupdict().get("other"):
        parts["every"] = Length(days=14)
    if "night" in found[0]:
        parts["periods"] = ["night"]
    return parts


def _read_nth(found: re.Match[str]) -> Parts:
    weekdays = _parse_weekdays(found["names"])
    parts: Parts = {"nth": parse_number(found["nth"]), "weekdays": weekdays}
    if re.search(_EVERY, found[0]):
        parts["recurs"] = True
    return parts


def _read_monthdays(found: re.Match[str]) -> Parts:
    each = re.findall(_MONTHDAY, found["days"].replace("end", "last day"))
    parts: Parts = {"monthdays": tuple(map(parse_number, each))}
    if re.search(_EVERY, found[0]):
        parts["recurs"] = True
    return parts


def _read_step(found: re.Match[str]) -> Parts:
    times = parse_number(found["times"] or "")
    return {"every": Length(*(times * size for size in lengths.parse(found["length"])))}


def _read_periods(found: re.Match[str]) -> Parts:
    return {"periods": re.findall(_PERIOD, found[0].replace("nite", "night"))}


_READERS: dict[str, Callable[[re.Match[str]], Parts]] = {
    rf"(?:in|after) (?:about |around |another |exactly |like )?(?P<length>{LENGTH})"
    r"(?! (?:from (?!now)|before|after))(?:'?s?'? time| from now| or so)?": lambda found: {
        "delay": lengths.parse(found["length"])
    },
    rf"(?P<length>{LENGTH}) (?:from now|later)": lambda found: {
        "delay": lengths.parse(found["length"])
    },
    rf"(?:on )?(?:{_EVERY} |the )?{_NTH} (?:of|in) {_EVERY} month": _read_nth,
    rf"{_EVERY} {_NTH}{_OF_MONTHS}": _read_nth,
    rf"{_EVERY} (?!second|2nd){_NTH}": _read_nth,
    rf"on the {_NTH}(?! of| in)": _read_nth,
    rf"(?:on |at )?(?P<days>{_MONTHDAYS}) (?:of )?{_EVERY} month": _read_monthdays,
    rf"{_EVERY} (?P<days>{_MONTHDAYS}){_OF_MONTHS}": _read_monthdays,
    rf"on (?P<days>{_MONTHDAY}(?:{_AND}{_MONTHDAY}){{1,5}}|the last day)(?! of)": _read_monthdays,
    rf"(?:on )?(?:{_EVERY} (?P<other>other |second |2nd )?)(?P<names>{_NAMES})": _read_weekdays,
    rf"(?:on |from )?(?P<names>(?=\w+(?:day|end|night)s\b|{_NAME}(?:{_AND}|{_THROUGH}){_NAME})"
    rf"{_NAMES})": _read_weekdays,
    rf"(?:once )?{_EVERY} (?:(?P<times>other|second|third|2nd|3rd) )?(?P<length>{LENGTH}|{UNIT})": (
        _read_step
    ),
    r"(?:on |every )?(?P<days>m-f|m/?w/?f|t/?th)": lambda found: {
        "recurs": True,
        "weekdays": {"m-f": WORKDAYS, "mwf": (0, 2, 4), "tth": (1, 3)}[found[1].replace("/", "")],
    },
    rf"once (?:a|an|per) (?P<times>)(?P<length>{UNIT})": _read_step,
    rf"(?P<adverb>{'|'.join(_ADVERBS)}){_FOLLOWED}": lambda found: {
        "every": lengths.parse(_ADVERBS[found["adverb"]])
    },
    rf"(?:{_EVERY} {_PERIOD}(?: and {_PERIOD})?|nightly{_FOLLOWED})": lambda found: {
        "recurs": True,
        "periods": re.findall(_PERIOD, found[0]),
    },
    rf"(?:twice|(?P<count>{COUNT}) times) (?:a day|per day|daily)": lambda found: {
        "recurs": True,
        "daily": parse_number(found["count"] or "two"),
    },
    rf"(?:except|but(?: not)?|excluding|apart from)(?: on| for| at)? (?P<names>{_NAMES})": (
        lambda found: {"skipped": _parse_weekdays(found["names"])}
    ),
    rf"for the next (?P<length>{COUNT} days)(?= at)": lambda found: {
        "recurs": True,
        "lasting": lengths.parse(found["length"]),
    },
    rf"for (?:the next (?={UNIT})|the next )?(?P<length>{LENGTH}|(?<=next ){UNIT})": lambda found: {
        "lasting": lengths.parse(found["length"])
    },
    rf"(?:for )?(?P<count>{COUNT}) times": lambda found: {"count": parse_number(found["count"])},
    rf"(?P<length>{LENGTH}) before(?= \d\d?(?::\d\d| ?[ap]m)| noon| midnight)": lambda found: {
        "early": lengths.parse(found["length"])
    },
    rf"(?:later )?(?:toni(?:ght|te)|this {_PERIOD})": lambda found: {
        "day": TODAY,
        "periods": re.findall(_PERIOD, found[0].replace("nite", "night")),
    },
    rf"(?:in the {_PERIOD}s?|at night)": _read_periods,
    r"(?<=[\dmkn] )(?:sharp|on the dot)": lambda _: {},
}


@cache
def _compile_forms() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], Parts]]]:
    """Compile them on first use, as most commands read no time."""
    return [(re.compile(f"(?:{pattern}){_WHOLE}"), read) for pattern, read in _READERS.items()]


_BARE_PERIODS = re.compile(rf"{_PERIOD}s?(?: and {_PERIOD})?{_WHOLE}")
_LOOSE_DAY = re.compile(
    rf"(?:next (?:week|month)|(?:this|over the|(?<=(?:at|on) )the) weekend){_WHOLE}"
)
_DAY_LEAD = re.compile(r"(on|by|at(?= the| christmas| easter)|in|every|each|later(?= today)) ")
_BOUND = re.compile(
    r"(?:(?P<until>until|till?|through|thru|ending)|(?:start|beginn)ing(?: from)?|from)(?: on)? "
)
_IN_DAYS = re.compile(rf"in ({COUNT} {UNIT})")
_DAYS_OF_WEEK = re.compile(rf"{_EVERY} (?:day|(?P<period>{_PERIOD})) (?P<which>this|next) week\b")
_WINDOW = re.compile("(?:from|between) ")
_WINDOW_MIDDLE = re.compile(f"{_THROUGH}| and ")
_CLOCK_LEAD = re.compile(r"(?:starting )?(?:at (?:about |around |exactly )?|around |by |@ ?)")
_DAY_ENDS = ("day ", "morrow ", "night ")
_CLOCK_JOINT = re.compile(r"(?:,? (?:and|&) |, )(?:again )?(?:at )?")
_IN_PERIOD = re.compile(rf" (?:in the {_PERIOD}|at night|tonight|this {_PERIOD})")
_ZONES = [
    re.compile(rf"\(?(?:in )?{pattern}\)?(?![\w'/+-])")
    for pattern in (
        f"({zones.OFFSET})",
        r"([a-z]+/[a-z_/-]+)(?: time)?",
        *(rf"((?:[^\W\d]+ ){{{n}}}[^\W\d]+) time(?: ?zone)?" for n in (2, 1, 0)),
        f"((?:us )?(?:{zones.ABBREVIATION}))",
    )
]
