"""What digests and reminders for others share: parsing, storing, and telling the owner."""

import re
from collections.abc import Mapping
from datetime import timedelta
from itertools import pairwise
from typing import Any

from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.payloads import OthersPayload, Purpose
from bot.assistant.times.time_parser import When
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Place
from bot.models import ScheduledItem, ScheduledKind

TURNS_MEASURED = 10


def parse(context: AnswerContext, words: str) -> tuple[When, str]:
    when, text = reminders.parse(context, re.sub(r"^[:,] ?", "", words))
    if not 0 < len(text := text.lstrip(":, ")) <= reminders.MAX_CHARS:
        most = f"{reminders.MAX_CHARS:,} characters"
        raise Refused(ErrorCode.INVALID, f"Say what to remind them of, in up to {most}.")
    return when, text


def measure_interval(context: AnswerContext, when: When) -> timedelta | None:
    """Return the shortest time between two of its first turns, or None if it has only one."""
    times = [when.at]
    while when.repeat and len(times) < TURNS_MEASURED:
        if not (
            turn := when.repeat.find_next(times[-1], when.zone or context.preferences.timezone)
        ):
            break
        times.append(turn)
    return min((b - a for a, b in pairwise(times)), default=None)


def add(
    context: AnswerContext,
    when: When,
    text: str,
    purpose: Purpose,
    details: Mapping[str, str] | None = None,
    **fields: Any,
) -> ScheduledItem:
    """Store it in the context's space, to be posted in its place. Its message is its source."""
    zone, asked = str(when.zone or context.preferences.timezone), context.asked
    if reminders.format_utc_warning(context, when):
        details, fields = {**(details or {}), "time": when.words}, fields | {"assumed": True}
    payload = OthersPayload(runs=False, zone=zone, repeat=when.repeat, purpose=purpose, **fields)
    once, used = (f"{asked.id} {payload.to}", [asked]) if asked else ("", [])
    scheduled = store.build(
        ScheduledKind.REMINDER,
        context.identity,
        context.home,
        context.place,
        payload,
        due=when.at,
        once=once,
    )
    content = store.make_content(scheduled, text, used, details=details or {})
    return store.save(scheduled, [content], used)


def tell_owner(scheduled: ScheduledItem, news: str, *, lasts: bool) -> None:
    """Tell whoever set it, privately. If it `lasts`, they are offered to cancel it."""
    owner = scheduled.identity
    answer = Answer(
        f"{markup.escape(news)} (`{scheduled.id}`)",
        buttons=(reminders.make_cancel_button("Cancel it", scheduled),) if lasts else (),
    )
    outbox.enqueue(owner, owner.space, Place(scheduled.platform), answer, f"told {scheduled.id}")
