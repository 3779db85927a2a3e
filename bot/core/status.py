"""How each part is doing: a line in the terminal, and a row for the site."""

import logging
import sys
import time
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError
from django.utils import timezone

from bot.core import polling, sql
from bot.core.states import ProcessState
from bot.models import FailedAnswer, ProcessStatus

log = logging.getLogger(__name__)

TOUCH_SECONDS = 10
HEARTBEAT_SECONDS = 15
SILENCE = timedelta(minutes=1)
FAILURES_COUNTED = timedelta(days=1)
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


def observe(part: str, state: ProcessState, detail: str) -> None:
    """Note how a request to a service went. Any process may, so it prints nothing."""
    now = timezone.now()
    with suppress(DatabaseError):
        unchanged = "name = %s AND state = %s AND detail = %s"
        if not sql.run(
            f"UPDATE bot_part SET last_event = %s WHERE {unchanged}", now, part, state, detail
        ):
            fields = {"state": state, "detail": detail, "since": now, "last_event": now}
            ProcessStatus.objects.update_or_create(fields, name=part)


def keep_alive(part: str) -> None:
    """Keep noting that this process runs, as one that is killed can't say that it has stopped."""

    def beat() -> None:
        ProcessStatus.objects.filter(name=part).update(heartbeat=timezone.now())

    polling.call_every(HEARTBEAT_SECONDS, beat, "heartbeat", at_once=True)


def list_parts() -> dict[str, ProcessStatus]:
    """Return each part's state by its name. A process that has fallen silent has failed."""
    parts = {part.name: part for part in ProcessStatus.objects.order_by("name")}
    for part in parts.values():
        if part.heartbeat and part.state not in {ProcessState.OFF, ProcessState.FAILED}:
            heard = max(part.heartbeat, part.since)
            if timezone.now() - heard > SILENCE:
                part.state, part.since = ProcessState.FAILED, heard
                part.detail = "Its process has stopped reporting."
    return parts


def note_failed_answer() -> None:
    with suppress(DatabaseError):
        FailedAnswer.objects.create()


def count_failed_answers() -> int:
    return FailedAnswer.objects.filter(at__gt=timezone.now() - FAILURES_COUNTED).count()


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
