"""Times of day: "17:30", "5.30 p.m.", "1730", "half past five"."""

import re
from dataclasses import dataclass
from datetime import timedelta

from memory.dates.words import SPELLED, parse_number

PERIODS = {"morning": 9, "afternoon": 15, "evening": 18, "night": 20}
PERIOD = f"(?:{'|'.join(PERIODS)})"
EARLIEST = 7  # Nobody who says "at 3" means the night.

SPELLED_HOUR = "(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_HOUR = rf"(?P<hour>\d\d?|{SPELLED_HOUR}\b|noon|midday|midnight)"
_HALF = r"(?: ?(?P<half>[ap])(?:\.? ?m\b\.?|(?<=\d[ap])\b))"
_OCLOCK = r"(?P<oclock> ?o'? ?clock)"
_END = rf"{_OCLOCK}?{_HALF}?(?:[ -]?ish)?(?![\w'/%]|[:.]\d|-[a-z]{{4}}|-\d{{3}}-)"
_THEN = r"(?= ?[ap]\.?m\b| (?:to|that|about|on|in the|every|this|next|tom\w+|today|tonight) |,|$)"
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d[t ]$")
_FORMS = [
    re.compile(pattern + _END)
    for pattern in (
        r"(?:a )?(?P<by>half|quarter|(?:twenty[ -])?five|ten|twenty|2[05]"
        rf"|(?:\d\d?|{SPELLED})(?: min(?:ute)?s?|(?= past)))"
        rf"(?:[ -](?P<way>past|after|to|till?|before)|(?<=half)) {_HOUR}",
        r"(?:12 )?(?P<hour>noon|midday|midnight)",
        r"(?P<hour>\d\d?)(?P<mark>[:.h])(?P<minute>\d\d)(?::00)?(?P<hours> ?h(?:(?:ou)?rs)?\b)?",
        r"(?P<hour>\d\d?)(?P<minute>\d\d)(?P<hours> ?h(?:(?:ou)?rs)?\b)?",
        r"(?P<hour>\d\d?)(?P<hours>h)",
        rf"{_HOUR}[ -](?P<minute>\d\d|oh? {SPELLED}|(?=twen|thirt|fort|fift|ten){SPELLED})" + _THEN,
        _HOUR,
    )
]


@dataclass(frozen=True)
class Clock:
    hour: int
    minute: int = 0  # Below zero for "ten to".
    half: str = ""  # "a" or "p".
    exact: bool = False  # On the 24-hour clock.
    bare: bool = False  # With no "at" before it, it is just a number.
    end: int = 0  # Of its words in the text.

    @property
    def is_open(self) -> bool:
        """Whether it could be in either half of the day."""
        return not (self.half or self.exact) and self.hour < 12

    def measure(self, period: str = "") -> timedelta:
        """Return the time since the day began, which is 24 hours or more in the night after it."""
        hour = self.hour
        if self.minute > 59 or (self.half and not 1 <= hour <= 12):
            raise ValueError
        if hour > 24 or (hour == 24 and self.minute > 0):
            raise ValueError
        is_small = hour in {0, 1, 2, 3, 4, 12} and not (hour == 12 and self.exact)
        if period == "night" and (self.half == "a" or (is_small and not self.half)):
            hour = hour % 12 + 24
        elif self.half:
            hour = hour % 12 + (12 if self.half == "p" else 0)
        elif self.is_open and period != "morning" and (period or hour < EARLIEST):
            hour += 12
        return timedelta(hours=hour, minutes=self.minute)


def match(text: str, position: int) -> Clock | None:
    """Read the time of day whose words begin at that position of a lower-case text."""
    found = next(filter(None, (form.match(text, position) for form in _FORMS)), None)
    if not found:
        return None
    part = {name: value for name, value in found.groupdict().items() if value}
    written, half = part["hour"], part.get("half", "")
    minute = parse_number(part["minute"]) if "minute" in part else 0
    if by := part.get("by"):
        minute = {"half": 30, "quarter": 15}.get(by) or parse_number(by)
        minute *= 1 if part.get("way", "past") in {"past", "after"} else -1
    if named := {"noon": 12, "midday": 12, "midnight": 24}.get(written):
        return Clock(named, minute, exact=True, end=found.end())
    hour = parse_number(written)
    if hour > 12 and half == "p":  # As in "17:30pm".
        half = "" if "minute" in part else half
    exact = written[0] == "0" or "hours" in part or part.get("mark") == "h"
    exact = (
        exact or bool(re.match(r"\d{4}", found[0])) or bool(_ISO_DAY.search(text[:position][-11:]))
    )
    marked = "half" in part or "oclock" in part or "way" in part or part.get("mark") in {":", "h"}
    return Clock(hour, minute, half, exact, not marked, found.end())
