"""The package's entry points. A time is taken only if all of it was understood."""

import re
import string
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from bot.assistant.times import choosing, leftovers, lengths, phrases, resolving
from bot.assistant.times.errors import EXAMPLES, Misfit, Unclear, refuse
from bot.assistant.times.resolving import When

__all__ = ["EXAMPLES", "When", "mentions_time", "parse", "parse_period", "split"]

FURTHEST = timedelta(days=50 * 365)
MAX_CHARS = 4000
NO_SUCH_TIME = "There is no such date or time."

# One character for another, so that a position is the same in both texts.
_PLAIN = str.maketrans(f"{string.ascii_uppercase}’‘–—‑：", f"{string.ascii_lowercase}''---:")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::[\d.]+)?(?:Z|[+-][\d:]+)?")
_CLOSING = re.compile(r"(?:[ ,]+(?:please|pls|plz|thanks|thank you|thx))?[ .!?]*$", re.IGNORECASE)


def split(text: str, now: datetime) -> tuple[When, str] | None:
    """Return the time that the text gives and its other words, or None if it gives none.

    `now` gives the person's zone. Raise `Unclear` if only some of the time was understood, and
    `Refused` if it is ambiguous, has passed or doesn't exist.
    """
    whole = " ".join(text.split())
    if len(whole) > MAX_CHARS:
        raise refuse(f"That is too long to find a time in: keep to {MAX_CHARS:,} characters.")
    if moment := _parse_iso(whole, now):
        return _require_ahead(moment, now), ""
    text = whole[: -len(closing[0]) or None] if (closing := _CLOSING.search(whole[-40:])) else whole
    lower = text.translate(_PLAIN)
    try:
        if not (found := choosing.choose(text, lower, phrases.scan(lower, now), now)):
            return None
        read, chosen = found
        words = " ".join(text[each.start : each.end] for each in chosen)
        when = resolving.resolve(read, now)
    except Misfit:
        raise Unclear(words) from None
    except (ValueError, OverflowError):
        raise refuse(NO_SUCH_TIME) from None
    _require_ahead(when, now)
    rest = text if chosen[-1].end == len(text) else whole
    for each in reversed(chosen):
        rest = f"{rest[: each.start].rstrip(' ,')}{rest[each.end :]}"
    is_elapsed = read.keys() <= {"delay", "lasting", "count"} or (
        read.keys() <= {"every", "lasting", "count"} and read["every"].seconds
    )
    own_words = "" if is_elapsed or "zone" in read else words
    return replace(when, words=own_words), rest.lstrip(" ,:-").rstrip(" ,")


def parse(text: str, now: datetime) -> When | None:
    """Return the time, or None unless the text is a time and nothing else. Raise like `split`."""
    found = split(text, now)
    return found[0] if found and not found[1] else None


def _parse_iso(text: str, now: datetime) -> When | None:
    """Read a text that is one moment in ISO 8601, as programs and models write it."""
    if not _ISO.fullmatch(text):
        return None
    try:
        at = datetime.fromisoformat(text)
        if at.tzinfo:
            return When(at.astimezone(UTC))
        return When(at.replace(tzinfo=now.tzinfo).astimezone(UTC), words=text)
    except (ValueError, OverflowError):
        raise refuse(NO_SUCH_TIME) from None


def _require_ahead(when: When, now: datetime) -> When:
    if not timedelta() < when.at - now.astimezone(UTC) < FURTHEST:
        raise refuse(resolving.PAST)
    return when


def mentions_time(text: str, now: datetime) -> bool:
    """Tell whether any of the words look like a time in English."""
    lower = " ".join(text[:MAX_CHARS].split()).translate(_PLAIN)
    return bool(phrases.scan(lower, now)) or leftovers.has_time_words(lower)


def parse_period(text: str) -> timedelta | None:
    """Read a length of time such as "3 days", "the last week" or "24h"."""
    words = re.sub(r"^(?:(?:for|in|the|last|past) )*", "", " ".join(text.lower().split()))
    if not re.fullmatch(f"{lengths.LENGTH}|{lengths.UNIT}", words):
        return None
    seconds, days, months = lengths.parse(words)
    return timedelta(min(days + 31 * months, FURTHEST.days), seconds)
