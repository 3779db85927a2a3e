"""From the parts of a time to the moment and the repeat. No part is ever left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import groupby

from dateutil.relativedelta import relativedelta

from bot.assistant.times import repeats
from bot.assistant.times.clocks import PERIODS
from bot.assistant.times.errors import refuse
from bot.assistant.times.lengths import Length
from bot.assistant.times.parts import TODAY, Parts
from bot.assistant.times.repeats import CODES, Repeat, Rule, format_day
from memory.dates.days import Day, Kind

SHORTEST_REPEAT = 15 * 60
MOST_TIMES = 100  # In "5 times".
DAY = timedelta(1)
USUAL = timedelta(hours=9)
PAST = "That time has passed, or is too far off."


class Misfit(Exception):
    """The parts don't make one time."""


@dataclass(frozen=True)
class When:
    at: datetime  # In UTC.
    repeat: Repeat | None = None
    zone: tzinfo | None = None  # The one that it is in, if not the person's own.
    words: str = ""  # What it was read from, if that depended on the person's own zone.

    def describe(self, zone: tzinfo) -> str:
        """Give the weekday, date, time, zone and repeat, for someone in that zone."""
        at = self.at.astimezone(zone)
        first = f"on {format_day(at)} at {_format_clock(at)}"
        there = self.at.astimezone(self.zone or zone)
        if there.utcoffset() != at.utcoffset():
            first += f" ({_format_clock(there)})"
        return f"{self.describe_repeat(zone, clock=False)}, next {first}" if self.repeat else first

    def describe_repeat(self, zone: tzinfo, clock: bool = True) -> str:
        if not self.repeat:
            return ""
        words = self.repeat.describe(self.zone or zone, clock)
        return f"{words} ({self.zone})" if self.zone and str(self.zone) != str(zone) else words


def resolve(parts: Parts, now: datetime) -> When:
    """Raise `Misfit`, `Refused`, or ValueError for a date or time that doesn't exist."""
    zone = parts.get("zone") or now.tzinfo or UTC
    if parts.get("day") is TODAY:
        parts = parts | {"day": Day([now.date()], Kind.RELATIVE)}
    if "every" in parts or "recurs" in parts:
        repeat = _make_repeat(parts, now.astimezone(zone))
        if not (first := repeat.find_next(now.astimezone(UTC), zone)):
            raise refuse(PAST)
        return When(first, repeat, parts.get("zone"))
    _require_only(parts, "delay day clocks periods zone early")
    at = _add_delay(parts, now, zone) if "delay" in parts else _find_moment(parts, now, zone)
    early = parts.get("early", Length())
    return When(at - timedelta(early.days, early.seconds), None, parts.get("zone"))


def _format_clock(at: datetime) -> str:
    name = at.tzname() or ""
    return f"{at:%H:%M} {name if name[:1].isalpha() else f'UTC{name}'}"


def _require_only(parts: Parts, names: str) -> None:
    if parts.keys() - set(names.split()):
        raise Misfit


def _advance(moment: datetime, length: Length) -> datetime:
    """Add the months and days on the wall clock, and then the seconds as they elapse."""
    if length.days or length.months:  # Adding nothing would lose which of two repeated hours it is.
        moment += relativedelta(months=int(length.months))
        moment += timedelta(length.days + length.months % 1 * 30)
    return moment.astimezone(UTC) + timedelta(seconds=length.seconds)


def _combine(day: date, clock: timedelta, zone: tzinfo) -> datetime:
    return (datetime.combine(day, time(), zone) + clock).astimezone(UTC)


def _list_clocks(parts: Parts) -> list[timedelta]:
    periods, clocks = parts.get("periods", []), parts.get("clocks", [])
    if not clocks:
        return [timedelta(hours=PERIODS[each]) for each in periods] or [USUAL]
    if len(periods) > 1 and len(periods) != len(clocks):
        raise Misfit
    periods = periods if len(periods) > 1 else (periods or [""]) * len(clocks)
    found = [clock.measure(period) for clock, period in zip(clocks, periods, strict=True)]
    for clock, period in zip(found, periods, strict=True):
        if period and period != "night" and (period == "morning") != (clock < DAY / 2):
            raise Misfit
    if len(clocks) > 1 and any(clock.is_open for clock in clocks):
        shares_half = clocks[-1].half == "p" and found[0] + DAY / 2 < found[-1]  # "At 7 and 9pm"
        if found != sorted(set(found)) or (clocks[0].is_open and shares_half):
            raise refuse("Are those times am or pm? Nothing is set: ask again with that.")
    return found


def _get_clock(parts: Parts) -> timedelta:
    first, *others = _list_clocks(parts)
    if others:
        raise refuse("That is more than one time. Ask for each by itself, or for a repeat.")
    return first


def _list_dates(day: Day, today: date) -> list[date]:
    """Return the dates that may be meant and have not passed, or else the last that has."""
    if not day.dates:
        raise ValueError
    dates = [each for each in day.dates if each >= today] or day.dates[-1:]
    if day.swapped:
        one, other = (f"{each.day} {each:%B}" for each in (dates[0], day.swapped[0]))
        raise refuse(f"Do you mean {one} or {other}? Nothing is set: ask again with one of them.")
    if day.weekday not in {None, dates[0].weekday()}:
        raise refuse(f"That date is {format_day(dates[0])}. Which day do you mean? Nothing is set.")
    return dates[:1] if day.weekday is not None else dates


def _add_delay(parts: Parts, now: datetime, zone: tzinfo) -> datetime:
    at = _advance(now, parts["delay"])
    if parts.keys() == {"delay"}:
        return at
    if parts["delay"].seconds or not ("clocks" in parts or "periods" in parts):
        raise Misfit
    return _combine(at.astimezone(now.tzinfo).date(), _get_clock(parts), zone)


def _find_moment(parts: Parts, now: datetime, zone: tzinfo) -> datetime:
    if not parts.keys() & {"day", "clocks", "periods"}:
        raise Misfit
    clock, today, day = _get_clock(parts), now.astimezone(zone).date(), parts.get("day")
    dates = _list_dates(day, now.date()) if day else [today - DAY, today, today + DAY]
    if day and day.kind in {Kind.OF_YEAR, Kind.HOLIDAY}:
        dates = dates[:1]  # Today's date, at a time that has passed, is no wish for next year.
    times = [_combine(each, clock, zone) for each in dates]
    is_today = not day or dates == [today]
    if is_today and "periods" not in parts and "clocks" in parts and parts["clocks"][0].is_open:
        # "At 9" is this evening, once nine in the morning has passed.
        times.append(_combine(today, replace(parts["clocks"][0], half="p").measure(), zone))
    if day and dates == [today] and clock >= DAY and now.astimezone(zone).hour < 5:
        times.append(_combine(today - DAY, clock, zone))  # "Tonight at 2", said after midnight.
    moment = now.astimezone(UTC)
    at = min((each for each in times if each > moment), default=times[0])
    is_split = today != now.date() and at.astimezone(now.tzinfo).date() not in dates
    if day and day.kind == Kind.RELATIVE and is_split:
        raise refuse("It is another day in that time zone. Which date do you mean? Nothing is set.")
    return at


def _make_repeat(parts: Parts, now: datetime) -> Repeat:
    if "every" in parts:
        step = parts["every"]
    elif "monthdays" in parts or "nth" in parts:
        step = Length(months=1)
    else:
        step = Length(days=7 if "weekdays" in parts else 1)
    if sum(map(bool, step)) > 1 or step.days % 1 or step.months % 1:
        raise Misfit
    if not (step.days or step.months or step.seconds >= SHORTEST_REPEAT):
        raise refuse(f"Nothing repeats more often than every {SHORTEST_REPEAT // 60} min.")
    if parts.keys() & {"delay", "early"} or len(parts.keys() & {"until", "lasting", "count"}) > 1:
        raise Misfit
    if "until_clock" in parts and not step.seconds:
        raise Misfit
    if step.seconds and "window" not in parts:
        return _end(_repeat_elapsed(parts, step, now), parts, now, UTC)
    return _end(_repeat_on_clock(parts, step, now), parts, now, now.tzinfo or UTC)


def _repeat_elapsed(parts: Parts, step: Length, now: datetime) -> Repeat:
    _require_only(parts, "every start clocks zone until until_clock lasting count")
    start = _advance(now, step)
    if "start" in parts or "clocks" in parts:
        first = Parts({"day": parts["start"]}) if "start" in parts else Parts()
        if "clocks" in parts:
            first["clocks"] = parts["clocks"]
        start = _find_moment(first, now, now.tzinfo or UTC)
    rule = repeats.make_frequency(int(step.seconds), 0, 0)
    return Repeat(f"{start:%Y-%m-%dT%H:%M:%S}", (repeats.format_rule(rule),))


def _repeat_on_clock(parts: Parts, step: Length, now: datetime) -> Repeat:
    clocks = _list_clocks(parts)
    if "window" in parts:
        if not step.seconds or step.seconds % 60 or parts.keys() & {"clocks", "periods"}:
            raise Misfit
        clocks, step = _fill_window(parts, timedelta(seconds=step.seconds)), Length(days=1)
    if parts.get("daily", len(clocks)) != len(clocks):
        raise refuse("At which times of day? Nothing is set: ask again with each of them.")
    begin = parts.get("start") or parts.get("day")
    first = now.date()
    if begin:
        dates = _list_dates(begin, first)
        is_over = _combine(dates[0], max(clocks), now.tzinfo or UTC) <= now
        first = dates[-1] if is_over and begin.kind == Kind.OF_WEEK else dates[0]
    rules = list(_select_days(parts, step, first))
    if "start" not in parts and begin and begin.kind == Kind.OF_MONTH and step.months:
        first = now.date()  # This month may be too short to have that day.
    if any(clock >= DAY for clock in clocks):
        rules = [_move_past_midnight(rule, clocks) for rule in rules]
    timed = [each for rule in rules for each in _add_clocks(rule, clocks)]
    start = f"{first}T00:00:00"
    if begin or parts.keys() & {"weekdays", "monthdays"}:
        # "Every other Friday" counts from the first Friday to come.
        every_one = tuple(repeats.format_rule(rule | {"INTERVAL": 1}) for rule in timed)
        if soonest := Repeat(start, every_one).find_next(now.astimezone(UTC), now.tzinfo or UTC):
            start = f"{soonest.astimezone(now.tzinfo).date()}T00:00:00"
    return Repeat(start, tuple(map(repeats.format_rule, timed)))


def _fill_window(parts: Parts, step: timedelta) -> list[timedelta]:
    first, last = (clock.measure() for clock in parts["window"])
    if last <= first and parts["window"][1].is_open:
        last += DAY / 2
    if not first < last < DAY:
        raise Misfit
    return [first + n * step for n in range((last - first) // step + 1)]


def _select_days(parts: Parts, step: Length, first: date) -> Iterator[Rule]:
    """Yield the rules for its days, with no times."""
    rule = repeats.make_frequency(0, int(step.days), int(step.months))
    day, weekdays = parts.get("day"), parts.get("weekdays", ())
    if day and "start" in parts:
        first = _list_dates(day, first)[0]
    fitting = {Kind.OF_WEEK: "WEEKLY", Kind.OF_MONTH: "MONTHLY", Kind.OF_YEAR: "YEARLY"}
    if day and (weekdays or rule["FREQ"] != fitting.get(day.kind, "YEARLY")):
        raise Misfit  # As in "every day next week".
    if day and len({(each.month, each.day) for each in day.dates}) > 1 and step.months >= 12:
        raise Misfit  # Easter has no rule.
    if not step.months:
        if parts.keys() & {"monthdays", "nth"}:
            raise Misfit
        if step.days == 1 and (weekdays or "skipped" in parts):
            rule, weekdays = rule | {"FREQ": "WEEKLY"}, weekdays or tuple(range(7))
        if rule["FREQ"] == "WEEKLY":
            kept = [n for n in weekdays or [first.weekday()] if n not in parts.get("skipped", ())]
            if not kept:
                raise Misfit
            rule["BYDAY"] = [CODES[n] for n in kept]
        elif weekdays or "skipped" in parts:
            raise Misfit
        yield rule
    elif "skipped" in parts or bool(weekdays) != ("nth" in parts):
        raise Misfit
    elif rule["FREQ"] == "YEARLY":
        if weekdays or "monthdays" in parts:
            raise Misfit
        yield rule | {"BYMONTH": first.month} | repeats.select_day_of_month(first.day)
    elif weekdays:
        yield rule | {"BYDAY": [CODES[n] for n in weekdays], "BYSETPOS": parts["nth"]}
    else:
        for number in parts.get("monthdays", [first.day]):
            if not 0 < abs(number) <= 31:
                raise ValueError
            yield rule | repeats.select_day_of_month(number)


def _move_past_midnight(rule: Rule, clocks: list[timedelta]) -> Rule:
    """Return the rule for the days after, since "Friday at midnight" is early on Saturday."""
    if rule["FREQ"] == "DAILY":
        return rule
    if rule["FREQ"] != "WEEKLY" or min(clocks) < DAY:
        raise Misfit
    return rule | {"BYDAY": [CODES[(CODES.index(code) + 1) % 7] for code in rule["BYDAY"]]}


def _add_clocks(rule: Rule, clocks: list[timedelta]) -> Iterator[Rule]:
    times = sorted({divmod(clock.seconds // 60, 60)[::-1] for clock in clocks})
    # A rule has every one of its hours at every one of its minutes, and BYSETPOS picks only one.
    for _, same in groupby(times, key=lambda each: each if "BYSETPOS" in rule else each[0]):
        minutes, hours = zip(*same, strict=True)
        yield rule | {"BYHOUR": hours, "BYMINUTE": minutes[0]}


def _end(repeat: Repeat, parts: Parts, now: datetime, kept_in: tzinfo) -> Repeat:
    """Return the repeat with its end, if it has one. `kept_in` is the zone of its rules."""
    zone, moment = now.tzinfo or UTC, now.astimezone(UTC)
    first = repeat.find_next(moment, zone) or moment
    if "until_clock" in parts:
        if parts.keys() & {"window", "until", "lasting", "count"}:
            raise Misfit
        last = _find_moment({"clocks": [parts["until_clock"]]}, now, zone)
    elif "until" in parts:
        day = _list_dates(parts["until"], first.astimezone(zone).date())[0]
        last = _combine(day, DAY, zone) - timedelta(seconds=1)
    elif "lasting" in parts and parts.get("every", Length()).seconds and "window" not in parts:
        begin = first if parts.keys() & {"start", "clocks"} else moment
        last = _advance(begin.astimezone(zone), parts["lasting"])
    elif "lasting" in parts:
        if parts["lasting"].seconds:
            raise Misfit
        last = _advance(first.astimezone(zone), parts["lasting"]) - timedelta(seconds=1)
    elif "count" in parts:
        if not 0 < parts["count"] <= MOST_TIMES:
            raise refuse(f"A repeat can be counted up to {MOST_TIMES} times. Give it a last day.")
        last = first
        for _ in range(parts["count"] - 1):
            last = repeat.find_next(last, zone) or last
    else:
        return repeat
    until = last.astimezone(kept_in).replace(tzinfo=None)
    return repeats.end(repeat, until)
