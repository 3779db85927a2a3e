"""Repeats, as RFC 5545 recurrence rules.

Days and weeks follow the wall clock across daylight saving. Minutes and hours are elapsed time.
A time that the clocks skip comes an hour later, and one that they repeat comes the first time.
"""

import calendar
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any

from dateutil.rrule import rrulebase, rrulestr

from memory.dates.words import WEEKDAYS

CODES = [name[:2].upper() for name in WEEKDAYS]
WORKDAYS = (0, 1, 2, 3, 4)
ELAPSED = {"HOURLY": 3600, "MINUTELY": 60, "SECONDLY": 1}
SHORTEST_MONTH = 28
_STEP_SECONDS = ELAPSED | {"DAILY": 86400, "WEEKLY": 7 * 86400}

Rule = dict[str, Any]


@dataclass(frozen=True)
class Repeat:
    start: str  # DTSTART, in ISO 8601 with no zone: on the wall clock, or in UTC for elapsed time.
    rules: tuple[str, ...]  # RRULEs. It takes two to say "at 9:00 and 17:30".

    def find_next(self, moment: datetime, zone: tzinfo) -> datetime | None:
        """Return its first time after that moment, in UTC, or None if it has ended."""
        found = (next(self._list_after(rule, moment, zone), None) for rule in self.rules)
        return min(filter(None, found), default=None)

    def describe(self, zone: tzinfo, clock: bool = True) -> str:
        """Say how it repeats. Without `clock`, a single time of day is left out."""
        rules, start = [*map(_parse_rule, self.rules)], datetime.fromisoformat(self.start)
        words, is_elapsed = _describe_days(rules, start), rules[0]["FREQ"] in ELAPSED
        clocks = sorted({each for rule in rules for each in _list_clocks(rule, start)})
        if not is_elapsed and (clock or len(clocks) > 1):
            words += f" at {_join(clocks)}"
        if until := rules[0].get("UNTIL"):
            last = datetime.fromisoformat(until)
            last = last.replace(tzinfo=UTC).astimezone(zone) if is_elapsed else last
            words += f" until {format_day(last)}" + (f" at {last:%H:%M}" if is_elapsed else "")
        return words

    def _list_after(self, rule: str, moment: datetime, zone: tzinfo) -> Iterator[datetime]:
        start, fields = datetime.fromisoformat(self.start), _parse_rule(rule)
        zone = UTC if fields["FREQ"] in ELAPSED else zone
        earliest = moment.astimezone(zone).replace(tzinfo=None) - timedelta(1)
        for each in _load(rule, start, earliest).xafter(earliest):
            if (at := each.replace(tzinfo=zone).astimezone(UTC)) > moment:
                yield at


def format_day(day: date) -> str:
    return f"{WEEKDAYS[day.weekday()].title()} {day.day} {day:%B %Y}"


def format_rule(rule: Rule) -> str:
    written = {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else value
        for name, value in rule.items()
    }
    return ";".join(f"{name}={value}" for name, value in written.items())


def make_frequency(seconds: int, days: int, months: int) -> Rule:
    """Return the rule for a step of that length, of which one part is given."""
    sizes = [(months, 12, "YEARLY"), (months, 1, "MONTHLY"), (days, 7, "WEEKLY")]
    sizes += [(days, 1, "DAILY"), *((seconds, size, name) for name, size in ELAPSED.items())]
    return next({"FREQ": f, "INTERVAL": n // size} for n, size, f in sizes if n and not n % size)


def select_day_of_month(day: int) -> Rule:
    """Return the parts of a rule for that day, which a shorter month has on its last."""
    if day <= SHORTEST_MONTH:
        return {"BYMONTHDAY": day}
    return {"BYMONTHDAY": [*range(SHORTEST_MONTH, day + 1)], "BYSETPOS": -1}


def add_end(repeat: Repeat, until: datetime) -> Repeat:
    """Return it with an UNTIL, which is its last time up to then, and so can be shown."""
    start = datetime.fromisoformat(repeat.start)
    if _parse_rule(repeat.rules[0])["FREQ"] not in ELAPSED:
        lasts = (_load(rule, start, until).before(until, inc=True) for rule in repeat.rules)
        until = max(filter(None, lasts), default=until)
    return Repeat(repeat.start, tuple(f"{r};UNTIL={until:%Y%m%dT%H%M%S}" for r in repeat.rules))


def upgrade(stored: Mapping[str, Any]) -> Repeat:
    """Return the repeat that the first release stored as a step of seconds, days or months."""
    start = datetime.fromisoformat(stored["start"])
    seconds, days, months = (stored.get(name, 0) for name in ("seconds", "days", "months"))
    if not (seconds or days or months):
        raise ValueError("A repeat needs a step.")
    rule = make_frequency(seconds, days, months)
    if months:
        rule |= select_day_of_month(stored.get("day") or start.day)
    if rule["FREQ"] == "YEARLY":
        rule["BYMONTH"] = start.month
    if rule["FREQ"] == "WEEKLY" and stored.get("weekdays"):  # Its weeks began on the day it did.
        rule |= {"BYDAY": [CODES[n] for n in stored["weekdays"]], "WKST": CODES[start.weekday()]}
    return Repeat(stored["start"], (format_rule(rule),))


def _load(rule: str, start: datetime, near: datetime) -> rrulebase:
    """Return the rule from shortly before `near`, as dateutil counts through every earlier time."""
    fields = _parse_rule(rule)
    if seconds := _STEP_SECONDS.get(fields["FREQ"]):
        step = timedelta(seconds=seconds * int(fields.get("INTERVAL", 1)))
        start += max((near - start) // step - 1, 0) * step
    return rrulestr(rule, dtstart=start)


def _parse_rule(rule: str) -> dict[str, str]:
    return dict(part.split("=") for part in rule.split(";"))


def _list_clocks(rule: Mapping[str, str], start: datetime) -> list[str]:
    hours, minute = rule.get("BYHOUR", str(start.hour)), int(rule.get("BYMINUTE", start.minute))
    return [f"{int(hour):02}:{minute:02}" for hour in hours.split(",")]


def _describe_days(rules: Sequence[Mapping[str, str]], start: datetime) -> str:
    rule = rules[0]
    interval, unit = int(rule.get("INTERVAL", 1)), rule["FREQ"].lower()[:-2].replace("dai", "day")
    every = f"every {unit}" if interval == 1 else f"every {interval} {unit}s"
    codes = rule["BYDAY"].split(",") if "BYDAY" in rule else []
    days = [CODES.index(code[-2:]) for code in codes]
    names = "weekday" if tuple(days) == WORKDAYS else _join(WEEKDAYS[n].title() for n in days)
    if unit == "week":
        names = names or WEEKDAYS[start.weekday()].title()
        return {1: f"every {names}", 2: f"every other {names}"}.get(interval, f"{every} on {names}")
    if unit not in {"month", "year"}:
        return every
    if codes:
        return f"{every} on the {_format_ordinal(int(rule['BYSETPOS']))} {names}"
    numbers = dict.fromkeys(int(each["BYMONTHDAY"].split(",")[-1]) for each in rules)
    if unit == "year":
        return f"{every} on {next(iter(numbers))} {calendar.month_name[int(rule['BYMONTH'])]}"
    return f"{every} on the {_join('last day' if n < 0 else _format_ordinal(n) for n in numbers)}"


def _format_ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number if number < 20 else number % 10, "th")
    return "last" if number < 0 else f"{number}{ending}"


def _join(words: Iterable[str]) -> str:
    listed = list(words)
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
