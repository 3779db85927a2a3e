"""Reminders, and workflows that are to run at set times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from django.utils import timezone

from bot.access import people, platforms, rights
from bot.access.audience import Reach
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import outbox, store
from bot.assistant.scheduled.payloads import ReminderPayload
from bot.assistant.times import time_parser
from bot.assistant.times.time_parser import When
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Button, Place
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item, Space
from memory.dates import zones
from memory.formats.secrets import redact

MAX_CHARS = 1500
MAX_REMINDERS = 100
UNREADABLE = f"I couldn't tell when. Begin or end with a time such as {time_parser.EXAMPLES}."
NO_ZONE = "I don't know your time zone, so that is UTC. Tell me it: “my time zone is Chicago”."
TAKEN_AS_UTC = (
    "I don't know your time zone, so I am taking that time as UTC. If you are elsewhere, say “my"
    " time zone is Chicago” or use {command}, and I'll move it."
)
ON_THE_SITE = "It will wait for you on the site and in the terminal chat."
_OPENING = re.compile(r"^(?:me\b[, ]*)?(?:(?:to|that|about|of) )?", re.IGNORECASE)


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    when: When
    runs: bool  # The text names a workflow.
    where: str  # The channel that it posts in, or the other person whom it is for.


def parse(context: AnswerContext, words: str) -> tuple[When, str]:
    """Return the time, and what to be reminded of."""
    if not (found := time_parser.split(re.sub(r"(?i)^\s*me\b,?", "", words), context.get_time())):
        raise Refused(ErrorCode.INVALID, UNREADABLE)
    return found[0], _OPENING.sub("", found[1])


def parse_time(words: str, now: datetime) -> When:
    """Read words that are a time and nothing else."""
    if not (when := time_parser.parse(words, now)):
        raise Refused(ErrorCode.INVALID, UNREADABLE)
    return when


def format_utc_warning(context: AnswerContext, when: When) -> str:
    """Return what to say first if the time is on their clock and their zone is unknown."""
    is_assumed = when.words and context.preferences.timezone is UTC
    return (
        TAKEN_AS_UTC.format(command=context.format_command("timezone ZONE")) if is_assumed else ""
    )


def remind(
    context: AnswerContext, when: When, text: str, used: Sequence[Item] = (), once: str = ""
) -> Answer:
    return create(context, when, text, used, once)[1]


def create(
    context: AnswerContext, when: When, text: str, used: Sequence[Item] = (), once: str = ""
) -> tuple[Reminder, Answer]:
    """Set a reminder, and return it with its confirmation."""
    if not 0 < len(text) <= MAX_CHARS:
        raise Refused(
            ErrorCode.INVALID, f"Say what to remind you of, in up to {MAX_CHARS:,} characters."
        )
    scheduled = _add(context, when, text, used, once, runs=False)
    said = f"I'll remind you {when.describe(context.preferences.timezone)}: “{format_text(text)}”"
    created = Reminder(scheduled.id, redact(text), when, runs=False, where="")
    return created, _confirm(context, scheduled, when, said)


def schedule(context: AnswerContext, when: When, call: str, used: Sequence[Item] = ()) -> Answer:
    """Schedule a workflow, given its name and parameters. In a channel, results go there."""
    if not context.place.private:
        rights.require_manager(context.identity, context.home)
    scheduled = _add(context, when, call, used, "", runs=True)
    where = "send you the result" if context.place.private else "post the result here"
    time = when.describe(context.preferences.timezone)
    said = f"I'll run “{format_text(call)}” {time}, and {where}."
    return _confirm(context, scheduled, when, said)


def list_reminders(identity: Identity, reach: Reach) -> list[Reminder]:
    """Return their reminders, the soonest first."""
    reminders = []
    found = store.query_owned(identity, ScheduledKind.REMINDER).order_by("due")
    for scheduled, (content, *_) in store.filter_visible(found, reach):
        payload, when = ReminderPayload.read(scheduled), get_when(scheduled)
        where = reach.names[content.space] if scheduled.channel else ""
        where = str(content.details.get("to") or where)
        reminders.append(Reminder(scheduled.id, content.text, when, payload.runs, where))
    return reminders


def get_when(scheduled: ScheduledItem) -> When:
    payload = ReminderPayload.read(scheduled)
    zone = zones.load(payload.zone) if payload.repeat else None
    return When(scheduled.due or scheduled.created, payload.repeat, zone)


def cancel(identity: Identity, id: str) -> None:
    store.remove(
        store.get(identity, ScheduledKind.REMINDER, id, "You have no reminder with that id.")
    )


def fire(scheduled: ScheduledItem, item: Item) -> None:
    answer = Answer(
        f"**Reminder:** {markup.escape(item.text)}",
        drew_on=item.drew_on,
        used=tuple(store.list_origins(item)),
    )
    outbox.enqueue(
        scheduled.identity, item.space, scheduled.place, answer, scheduled.id, scheduled.due
    )


def advance(scheduled: ScheduledItem) -> None:
    """Move a reminder to its next time, or remove it. Missed occurrences are not made up for."""
    payload = ReminderPayload.read(scheduled)
    zone = zones.load(payload.zone) or UTC
    if due := payload.repeat and payload.repeat.find_next(timezone.now(), zone):
        store.query_row(scheduled).update(due=due, attempts=0)
    else:
        store.remove(scheduled)


def require_room(identity: Identity, count: int = 1) -> None:
    rights.require_unpaused(identity)
    if store.query_owned(identity, ScheduledKind.REMINDER).count() + count > MAX_REMINDERS:
        raise Refused(
            ErrorCode.INVALID, f"You can have {MAX_REMINDERS} reminders: cancel one first."
        )


def add_zone_note(context: AnswerContext, when: When, answer: Answer) -> Answer:
    if warning := format_utc_warning(context, when):
        return replace(answer, text=f"{warning}\n\n{answer.text}")
    return answer.add_note(NO_ZONE) if context.preferences.timezone is UTC else answer


def format_text(text: str) -> str:
    """Return a reminder's text as it is stored, to be quoted in a reply."""
    return markup.format_excerpt(redact(text))


def make_cancel_button(label: str, scheduled: ScheduledItem) -> Button:
    return Button(label, f"remind cancel {scheduled.id}")


def _add(
    context: AnswerContext, when: When, text: str, used: Sequence[Item], once: str, runs: bool
) -> ScheduledItem:
    require_room(context.identity)
    zone = str(when.zone or context.preferences.timezone)
    assumed = bool(format_utc_warning(context, when))
    payload = ReminderPayload(runs=runs, zone=zone, repeat=when.repeat, assumed=assumed)
    identity, space, place = _choose_destination(context, used, runs)
    scheduled = store.build(
        ScheduledKind.REMINDER, identity, space, place, payload, due=when.at, once=once
    )
    details = {"time": when.words} if assumed else {}
    return store.save(scheduled, [store.make_content(scheduled, text, used, details=details)], used)


def _choose_destination(
    context: AnswerContext, used: Sequence[Item], runs: bool
) -> tuple[Identity, Space, Place]:
    identity, place = context.identity, context.place
    if runs and not place.private:
        return identity, context.home, Place(place.platform, place.team, place.channel)
    if place.platform != LOCAL:
        return identity, identity.space, Place(place.platform)
    # One platform is never shown another's channels, so those stay on the site.
    if all(space.is_personal for item in used for space in item.audience):
        for each in people.list_linked(identity):
            if each.platform in platforms.list_configured():
                return each, each.space, Place(each.platform)
    return identity, identity.space, Place(LOCAL)


def _confirm(context: AnswerContext, scheduled: ScheduledItem, when: When, said: str) -> Answer:
    answer = Answer(said, buttons=(make_cancel_button("Cancel", scheduled),))
    answer = add_zone_note(context, when, answer)
    if scheduled.platform == LOCAL:
        answer = answer.add_note(ON_THE_SITE)
    return answer
