"""Pinning "last week" to the calendar, so that a fact still means the same years later."""

import re
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from memory.dates.words import WEEKDAYS
from memory.search.parsing import dates

_RELATIVE = re.compile(
    rf"""\b(?:yesterday|today|tonight|tomorrow
    | (?:last|this|next|on)\ (?:{"|".join(WEEKDAYS)})
    | (?:last|this|next)\ (?:night|morning|afternoon|evening|weekend|week|month|year|spring|summer
        |autumn|fall|winter)
    | (?:an?|a\ few|a\ couple\ of|\w+)\ (?:day|week|month|year)s?\ ago
    | in\ (?:a\ few|\w+)\ (?:day|week|month|year)s?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# The search knows only the past, so the future is asked for as the present of a later day.
_AHEAD = {
    "tonight": ("today", 0),
    "tomorrow": ("today", 1),
    "next week": ("this week", 7),
    "next weekend": ("this weekend", 7),
}


def anchor_dates(text: str, said_at: datetime) -> str:
    return _RELATIVE.sub(
        lambda match: f"{match[0]} ({_resolve_phrase(match[0].lower(), said_at)})", text
    )


def _resolve_phrase(phrase: str, said_at: datetime) -> str:
    if phrase == "next month":
        return f"{said_at + relativedelta(months=1):%Y-%m}"
    if phrase == "next year":
        return str(said_at.year + 1)
    phrase, ahead = _AHEAD.get(phrase, (phrase, 0))
    spans = dates.find(phrase, said_at + timedelta(ahead)).spans
    # "On Friday" may lie on either side.
    if len(spans) != 1 or (phrase.split()[-1] in WEEKDAYS and "last" not in phrase):
        return f"said on {said_at:%Y-%m-%d}"
    first, last = (
        datetime.fromtimestamp(at, said_at.tzinfo) for at in (spans[0][0], spans[0][1] - 1)
    )
    return " to ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in (first, last)))
