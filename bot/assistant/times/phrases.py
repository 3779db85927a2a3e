"""The phrases of a text in which the parts of a time follow each other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from bot.assistant.times import clocks, lengths
from bot.assistant.times.clocks import PERIOD
from bot.assistant.times.forms import EVERY, THROUGH, WHOLE, compile_forms, read_periods
from bot.assistant.times.lengths import UNIT, Length
from bot.assistant.times.parts import Parts, merge
from memory.dates import days, zones
from memory.dates.days import Day, Direction, Kind
from memory.dates.words import COUNT

Read = tuple[Parts, int] | None  # And where its words end.

_GAP = re.compile(r"(?<=\d)t(?=\d)|[,.]? ?(?:- )?")
_BARE_PERIODS = re.compile(rf"{PERIOD}s?(?: and {PERIOD})?{WHOLE}")
_PERIOD_OF = re.compile(f"(?:on|in) the {PERIOD} of ")
_LOOSE_DAY = re.compile(
    rf"(?:next (?:week|month)|(?:this|over the|(?<=(?:at|on) )the) weekend){WHOLE}"
)
_DAY_LEAD = re.compile(r"(on|by|at(?= the| christmas| easter)|in|every|each|later(?= today)) ")
_BOUND = re.compile(
    r"(?:(?P<until>until|till?|through|thru|ending)|(?:start|beginn)ing(?: from)?|from)(?: on)? "
)
_IN_DAYS = re.compile(rf"in ({COUNT} {UNIT})")
_DAYS_OF_WEEK = re.compile(rf"{EVERY} (?:day|(?P<period>{PERIOD})) (?P<which>this|next) week\b")
_WINDOW = re.compile("(?:from|between) ")
_WINDOW_MIDDLE = re.compile(f"{THROUGH}| and ")
_CLOCK_LEAD = re.compile(r"(?:starting )?(?:at (?:about |around |exactly )?|around |by |@ ?)")
_DAY_ENDS = ("day ", "morrow ", "night ")
_CLOCK_JOINT = re.compile(r"(?:,? (?:and|&) |, )(?:again )?(?:at )?")
_IN_PERIOD = re.compile(rf" (?:in the {PERIOD}|at night|tonight|this {PERIOD})")
_ZONES = [
    re.compile(rf"\(?(?:in )?{pattern}\)?(?![\w'/+-])")
    for pattern in (
        f"({zones.OFFSET})",
        r"([a-z]+/[a-z_/-]+)(?: time)?",
        *(rf"((?:[^\W\d]+ ){{{n}}}[^\W\d]+) time(?: ?zone)?" for n in (2, 1, 0)),
        f"((?:us )?(?:{zones.ABBREVIATION}))",
    )
]


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    parts: Parts

    def cut(self, text: str) -> str:
        return text[self.start : self.end]


def scan(text: str, now: datetime) -> list[Phrase]:
    """Return every phrase of a lower-case text that reads as a time."""
    found: list[Phrase] = []
    for word in re.finditer(r"(?<![^ (,:])(?<!\d:)[^ ]|@", text):
        is_new = not found or word.start() >= found[-1].end
        if is_new and (phrase := _read_phrase(text, word.start(), now)):
            found.append(phrase)
    return found


def _read_phrase(text: str, start: int, now: datetime) -> Phrase | None:
    parts, position, end = Parts(), start, start
    clause = None
    while found := next(_list_readings(text, position, now, parts), None):
        if (both := merge(parts, found[0])) is None:
            # These are two times, and a comma parts them: "is at 10, tomorrow at 9".
            if clause and not text.startswith(",", end):
                return clause
            break
        if parts and text.startswith(",", end):
            clause = Phrase(start, end, parts)
        parts, end = both, found[1]
        position = gap.end() if (gap := _GAP.match(text, end)) else end
    return Phrase(start, end, parts) if parts else None


def _list_readings(
    text: str, position: int, now: datetime, before: Parts
) -> Iterator[tuple[Parts, int]]:
    if reading := _read_days_of_week(text, position, now):
        yield reading
    for pattern, read in compile_forms():
        if found := pattern.match(text, position):
            yield read(found), found.end()
    for reader in (_read_bound, _read_window, _read_day, _read_clocks, _read_zone):
        if reading := reader(text, position, now):
            yield reading
    if (found := _PERIOD_OF.match(text, position)) and _read_day(text, found.end(), now):
        yield read_periods(found), found.end()
    if "start" in before and text.startswith("to ", position):  # "From 4 May to 8 May"
        last = days.match(text, position + len("to "), now.date(), Direction.AHEAD)
        if last and not (last.bare and last.kind == Kind.HOLIDAY):
            yield {"until": last}, last.end
    # "Night" alone is no time, but "Friday night" is.
    if before and (found := _BARE_PERIODS.match(text, position)):
        yield read_periods(found), found.end()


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
        monday = now.date() + timedelta(7 - now.weekday())
        firsts = {"next week": monday, "next month": now.date() + relativedelta(months=1, day=1)}
        if first := firsts.get(text[lead.end() : day.end]):
            if lead["until"]:
                return None  # Its first day or its last.
            day = replace(day, dates=[first])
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
