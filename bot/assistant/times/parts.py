"""The parts that a time is made of."""

from datetime import tzinfo
from typing import TypedDict, cast

from bot.assistant.times.clocks import Clock
from bot.assistant.times.lengths import Length
from memory.dates.days import Day, Kind

TODAY = Day([], Kind.RELATIVE)  # Whichever day it is when the parts are resolved.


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


def merge(parts: Parts, more: Parts) -> Parts | None:
    """Return both together, or None if they say the same thing twice."""
    shared = parts.keys() & more.keys() - {"recurs"}
    if any(parts.get(name) != more.get(name) for name in shared):
        return None
    both = cast(Parts, {**parts, **more})
    return None if "delay" in both and "day" in both else both


def is_repeat(parts: Parts) -> bool:
    return "every" in parts or "recurs" in parts


def has_day(parts: Parts) -> bool:
    """Tell whether they say on which day or days it is."""
    named = parts.keys() & {"delay", "day", "recurs", "weekdays", "monthdays", "nth"}
    return bool(named) or ("every" in parts and parts["every"].days == 1)


def is_whole(parts: Parts) -> bool:
    """Tell whether they leave neither the day nor the time of day to be assumed."""
    is_elapsed = parts.get("delay", Length()).seconds or parts.get("every", Length()).seconds
    return bool(is_elapsed) or (has_day(parts) and "clocks" in parts)


def is_settled(parts: Parts) -> bool:
    """Tell whether no more words could move them, as "next week" could move "Friday at 9"."""
    is_open = "day" in parts and parts["day"].kind in {Kind.OF_WEEK, Kind.OF_MONTH}
    return is_whole(parts) and not (is_open or is_repeat(parts))
