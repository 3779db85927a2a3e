"""From the parts of a time to the moment and the repeat. No part is ever left out."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from bot.assistant.times.errors import refuse
from bot.assistant.times.lengths import Length
from bot.assistant.times.moments import add_delay, find_moment, require_only
from bot.assistant.times.parts import TODAY, Parts, is_repeat
from bot.assistant.times.repeats import Repeat, format_day
from bot.assistant.times.rule_building import make_repeat
from memory.dates.days import Day, Kind
from memory.dates.zones import format_clock

PAST = "That time has passed, or is too far off."


@dataclass(frozen=True)
class When:
    at: datetime  # In UTC.
    repeat: Repeat | None = None
    zone: tzinfo | None = None  # The one that it is in, if not the person's own.
    words: str = ""  # What it was read from, if that depended on the person's own zone.

    def describe(self, zone: tzinfo) -> str:
        """Give the weekday, date, time, zone and repeat, for someone in that zone."""
        at = self.at.astimezone(zone)
        first = f"on {format_day(at)} at {format_clock(at)}"
        there = self.at.astimezone(self.zone or zone)
        if there.utcoffset() != at.utcoffset():
            first += f" ({format_clock(there)})"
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
    if is_repeat(parts):
        repeat = make_repeat(parts, now.astimezone(zone))
        if not (first := repeat.find_next(now.astimezone(UTC), zone)):
            raise refuse(PAST)
        return When(first, repeat, parts.get("zone"))
    require_only(parts, "delay day clocks periods zone early")
    at = add_delay(parts, now, zone) if "delay" in parts else find_moment(parts, now, zone)
    early = parts.get("early", Length())
    return When(at - timedelta(early.days, early.seconds), None, parts.get("zone"))
