"""From the parts of a time to one moment."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from bot.assistant.times.clocks import PERIODS
from bot.assistant.times.errors import Misfit, refuse
from bot.assistant.times.lengths import Length
from bot.assistant.times.parts import Parts
from bot.assistant.times.repeats import format_day
from memory.dates.days import Day, Kind

DAY = timedelta(1)
USUAL = timedelta(hours=9)


def require_only(parts: Parts, names: str) -> None:
    if parts.keys() - set(names.split()):
        raise Misfit


def advance(moment: datetime, length: Length) -> datetime:
    """Add the months and days on the wall clock, and then the seconds as they elapse."""
    if length.days or length.months:  # Adding nothing would lose which of two repeated hours it is.
        moment += relativedelta(months=int(length.months))
        moment += timedelta(length.days + length.months % 1 * 30)
    return moment.astimezone(UTC) + timedelta(seconds=length.seconds)


def combine(day: date, clock: timedelta, zone: tzinfo) -> datetime:
    return (datetime.combine(day, time(), zone) + clock).astimezone(UTC)


def list_clocks(parts: Parts) -> list[timedelta]:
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
    first, *others = list_clocks(parts)
    if others:
        raise refuse("That is more than one time. Ask for each by itself, or for a repeat.")
    return first


def list_dates(day: Day, today: date) -> list[date]:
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


def add_delay(parts: Parts, now: datetime, zone: tzinfo) -> datetime:
    at = advance(now, parts["delay"])
    if parts.keys() == {"delay"}:
        return at
    if parts["delay"].seconds or not ("clocks" in parts or "periods" in parts):
        raise Misfit
    return combine(at.astimezone(now.tzinfo).date(), _get_clock(parts), zone)


def find_moment(parts: Parts, now: datetime, zone: tzinfo) -> datetime:
    if not parts.keys() & {"day", "clocks", "periods"}:
        raise Misfit
    clock, today, day = _get_clock(parts), now.astimezone(zone).date(), parts.get("day")
    dates = list_dates(day, now.date()) if day else [today - DAY, today, today + DAY]
    if day and day.kind in {Kind.OF_YEAR, Kind.HOLIDAY}:
        dates = dates[:1]  # Today's date, at a time that has passed, is no wish for next year.
    times = [combine(each, clock, zone) for each in dates]
    is_today = not day or dates == [today]
    if is_today and "periods" not in parts and "clocks" in parts and parts["clocks"][0].is_open:
        # "At 9" is this evening, once nine in the morning has passed.
        times.append(combine(today, replace(parts["clocks"][0], half="p").measure(), zone))
    if day and dates == [today] and clock >= DAY and now.astimezone(zone).hour < 5:
        times.append(combine(today - DAY, clock, zone))  # "Tonight at 2", said after midnight.
    moment = now.astimezone(UTC)
    at = min((each for each in times if each > moment), default=times[0])
    is_split = today != now.date() and at.astimezone(now.tzinfo).date() not in dates
    if day and day.kind == Kind.RELATIVE and is_split:
        raise refuse("It is another day in that time zone. Which date do you mean? Nothing is set.")
    return at
