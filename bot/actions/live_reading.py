"""Asking a platform for the conversation around a message, and waiting only so long."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from django.utils import timezone

from bot.access import admission, audience, channels, platforms
from bot.access.history import History, Surroundings, Withheld
from bot.core.pools import Pool
from bot.events import Attachment, Incoming
from bot.models import Identity

log = logging.getLogger(__name__)
T = TypeVar("T")

WAIT_SECONDS = 3
MOST_LINKS = 3
UNREAD = "I couldn't read the conversation around this, so I answered without it."
LINK_UNREAD = "I couldn't read a linked message."
LINK_CLOSED = "I didn't read a linked message, as not everyone who sees this reply may see it."
MORE_LINKS = f"I read only the first {MOST_LINKS} linked messages."

_pool = Pool(32, "live")


@dataclass
class Reading:
    surroundings: Surroundings = field(default_factory=lambda: Surroundings([]))
    linked: list[Incoming] = field(default_factory=list)  # The audience rule allows each.
    notes: list[str] = field(default_factory=list)  # On what could not be read.
    at: datetime = field(default_factory=timezone.now)


def read(identity: Identity, incoming: Incoming, around: bool) -> Reading:
    """Read what the message links to and, with `around`, what surrounds it."""
    reading, deadline = Reading(), time.monotonic() + WAIT_SECONDS
    if not (incoming.id and (history := platforms.get_history(incoming.place.platform))):
        return reading
    asked = _pool.submit(history.read_surroundings, incoming) if around else None
    if "://" in incoming.text:
        _read_links(reading, history, identity, incoming, deadline)
    try:
        if asked:
            reading.surroundings = _wait(asked, deadline)
    except Withheld as error:
        reading.notes.append(str(error))
    except Exception as error:  # Whatever the SDK raises, the question is still answered.
        log.warning("A conversation could not be read: %s", type(error).__name__)
        reading.notes.append(UNREAD)
    return reading


def fetch(attachments: Sequence[Attachment]) -> list[bytes | None]:
    """Download the files at once. One that fails, or takes too long, is None."""
    deadline = time.monotonic() + WAIT_SECONDS
    found: list[bytes | None] = []
    for download in [_pool.submit(each.fetch) for each in attachments]:
        try:
            found.append(_wait(download, deadline))
        except Exception:
            found.append(None)
    return found


def _read_links(
    reading: Reading,
    history: History,
    identity: Identity,
    incoming: Incoming,
    deadline: float,
) -> None:
    try:
        links = _wait(_pool.submit(history.find_links, incoming.text), deadline)
        if len(links) > MOST_LINKS:
            reading.notes.append(MORE_LINKS)
        for place, link in links[:MOST_LINKS]:
            if not admission.serves(place):
                reading.notes.append(LINK_UNREAD)
                continue
            if not audience.may_draw_on(identity, incoming.place, place):
                reading.notes.append(LINK_CLOSED)
                continue
            found = _wait(_pool.submit(history.read_linked, link), deadline)
            if found and channels.get_space(found.place) == channels.get_space(place):
                reading.linked.append(replace(found, link=found.link or link))
            else:
                reading.notes.append(LINK_UNREAD)
    except Withheld as error:
        reading.notes.append(str(error))
    except Exception:
        reading.notes.append(LINK_UNREAD)


def _wait(future: Future[T], deadline: float) -> T:
    try:
        return future.result(max(deadline - time.monotonic(), 0))
    finally:
        future.cancel()
