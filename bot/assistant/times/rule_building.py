"""From the parts of a time to the rules of a repeat."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import groupby

from bot.assistant.times import repeats
from bot.assistant.times.errors import Misfit, refuse
from bot.assistant.times.lengths import Length
from bot.assistant.times.moments import (
    DAY,
    advance,
    combine,
    find_moment,
    list_clocks,
    list_dates,
    require_only,
)
from bot.assistant.times.parts import Parts
from bot.assistant.times.repeats import CODES, Repeat, Rule
from memory.dates.days import Kind

SHORTEST_REPEAT = 15 * 60
MOST_TIMES = 100  # In "5 times".


def make_repeat(parts: Parts, now: datetime) -> Repeat:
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
        return _add_end(_repeat_elapsed(parts, step, now), parts, now, UTC)
    return _add_end(_repeat_on_clock(parts, step, now), parts, now, now.tzinfo or UTC)


def _repeat_elapsed(parts: Parts, step: Length, now: datetime) -> Repeat:
    require_only(parts, "every start clocks zone until until_clock lasting count")
    start = advance(now, step)
    if "start" in parts or "clocks" in parts:
        first = Parts({"day": parts["start"]}) if "start" in parts else Parts()
        if "clocks" in parts:
            first["clocks"] = parts["clocks"]
        start = find_moment(first, now, now.tzinfo or UTC)
    rule = repeats.make_frequency(int(step.seconds), 0, 0)
    return Repeat(f"{start:%Y-%m-%dT%H:%M:%S}", (repeats.format_rule(rule),))


def _repeat_on_clock(parts: Parts, step: Length, now: datetime) -> Repeat:
    clocks = list_clocks(parts)
    if "window" in parts:
        if not step.seconds or step.seconds % 60 or parts.keys() & {"clocks", "periods"}:
            raise Misfit
        clocks, step = _fill_window(parts, timedelta(seconds=step.seconds)), Length(days=1)
    if parts.get("daily", len(clocks)) != len(clocks):
        raise refuse("At which times of day? Nothing is set: ask again with each of them.")
    begin = parts.get("start") or parts.get("day")
    first = now.date()
    if begin:
        dates = list_dates(begin, first)
        is_over = combine(dates[0], max(clocks), now.tzinfo or UTC) <= now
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
        first = list_dates(day, first)[0]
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


def _add_end(repeat: Repeat, parts: Parts, now: datetime, kept_in: tzinfo) -> Repeat:
    """Return the repeat with its end, if it has one. `kept_in` is the zone of its rules."""
    zone, moment = now.tzinfo or UTC, now.astimezone(UTC)
    first = repeat.find_next(moment, zone) or moment
    if "until_clock" in parts:
        if parts.keys() & {"window", "until", "lasting", "count"}:
            raise Misfit
        last = find_moment({"clocks": [parts["until_clock"]]}, now, zone)
    elif "until" in parts:
        day = list_dates(parts["until"], first.astimezone(zone).date())[0]
        last = combine(day, DAY, zone) - timedelta(seconds=1)
    elif "lasting" in parts and parts.get("every", Length()).seconds and "window" not in parts:
        begin = first if parts.keys() & {"start", "clocks"} else moment
        last = advance(begin.astimezone(zone), parts["lasting"])
    elif "lasting" in parts:
        if parts["lasting"].seconds:
            raise Misfit
        last = advance(first.astimezone(zone), parts["lasting"]) - timedelta(seconds=1)
    elif "count" in parts:
        if not 0 < parts["count"] <= MOST_TIMES:
            raise refuse(f"A repeat can be counted up to {MOST_TIMES} times. Give it a last day.")
        last = first
        for _ in range(parts["count"] - 1):
            last = repeat.find_next(last, zone) or last
    else:
        return repeat
    until = last.astimezone(kept_in).replace(tzinfo=None)
    return repeats.add_end(repeat, until)
