"""How each part is doing: a line in the terminal, and a row for the site."""

import logging
import sys
import time
from contextlib import suppress

from django.db import DatabaseError
from django.utils import timezone

from bot.core.states import ProcessState
from bot.models import ProcessStatus

log = logging.getLogger(__name__)

TOUCH_SECONDS = 10
_next_touch: dict[str, float] = {}


def report(part: str, state: ProcessState, detail: str = "") -> None:
    try:
        ProcessStatus.objects.update_or_create(
            {"state": state, "detail": detail, "since": timezone.now()}, name=part
        )
    except DatabaseError:
        log.warning("The state of %s could not be saved.", part)
    # One write, as several processes share the terminal.
    sys.stdout.write(f"{part.title()}: {state}{f' - {detail}' if detail else ''}\n")
    sys.stdout.flush()


def touch(part: str) -> None:
    """Note that an event has just come."""
    if time.monotonic() >= _next_touch.get(part, 0):
        _next_touch[part] = time.monotonic() + TOUCH_SECONDS
        with suppress(DatabaseError):
            ProcessStatus.objects.filter(name=part).update(last_event=timezone.now())


def note_overhearing(part: str, overhears: bool) -> None:
    """Note whether a bot is shown the messages that aren't addressed to it."""
    first = {"overhears": overhears, "state": ProcessState.STARTING}
    ProcessStatus.objects.update_or_create({"overhears": overhears}, first, name=part)
