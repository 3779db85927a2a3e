"""A search's filters, from the words in which people and programs give them."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta

from bot.access.audience import Reach
from memory import Space
from memory.errors import InvalidInput, NotFound


def find_channels(reach: Reach, name: str) -> list[Space]:
    """Return the channels of that name, of which several teams may have one.

    One that is out of reach looks the same as one that doesn't exist.
    """
    wanted = name.strip().removeprefix("#").casefold()
    if not wanted:
        return []
    names = reach.names.items()
    if found := [space for space, each in names if each.removeprefix("#").casefold() == wanted]:
        return found
    raise NotFound("No channel of that name is in reach.")


def parse_bound(text: str, *, end: bool = False) -> datetime | None:
    """Read an ISO date or time. A date that ends a period counts as inside it."""
    if not (text := text.strip()):
        return None
    with suppress(ValueError, OverflowError):
        return _check_year(datetime.combine(date.fromisoformat(text), time())) + timedelta(end)
    with suppress(ValueError):
        return _check_year(datetime.fromisoformat(text))
    raise InvalidInput("Give each date as 2026-03-31, or with a time as 2026-03-31T14:00:00Z.")


def _check_year(at: datetime) -> datetime:
    """Keep a bound such as 9999-12-31 far enough from the calendar's ends to change its zone."""
    return at.replace(year=min(max(at.year, 2), 9998))
