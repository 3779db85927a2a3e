"""Setting a person's time zone, and moving the reminders that were set without one."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import Any

from django.utils import timezone

from bot.access import people
from bot.actions import pages
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import ReminderPayload
from bot.assistant.times import time_parser
from bot.assistant.times.time_parser import When
from bot.core import markup, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory.dates import zones
from memory.spaces import preferences

MOVED_SHOWN = 5
MOVED = "Reminders that were in UTC for want of a zone now follow it."

_ZONE = r"(?P<zone>(?:[^,;!?.\n]|\.(?=\w)){1,60}?)"
_MY_ZONE = r"my (?:time ?zone|tz)"
_STATEMENTS = [
    re.compile(
        r"(?:^|(?<=[.!?,;] ))(?:(?:hey|hi|ok|okay|oh|btw|fyi|also|actually|please|by the way"
        rf"|remember(?: that)?|note that|(?:can|could|would) you),? )*{form}"
        r"(?: now| please| from now on)?(?:\s*$|[,;.!](?:\s+|$)|(?<!is )\? *$| and (?=remind))",
        re.IGNORECASE,
    )
    for form in (
        rf"(?P<asked>set|change|update|switch) (?:{_MY_ZONE}|(?:the )?time ?zone) to {_ZONE}",
        rf"(?P<asked>use) {_ZONE} (?:as|for) {_MY_ZONE}",
        rf"(?P<told>{_MY_ZONE}(?: is now| is|['’]s|:)|time ?zone:) {_ZONE}",
        rf"I(?:['’]?m| am| live| work)(?: now)? (?:in|on) {_ZONE} time(?: ?zone)?",
        rf"I(?:['’]?m| am)(?: now)? (?:in|on) (?:the time ?zone |(?=[a-z]+/|utc|gmt"
        rf"|(?-i:[A-Z]{{1,3}}[SDE]T)\b)){_ZONE}",
    )
]


def find_statement(text: str) -> tuple[str, str] | None:
    """Return the zone in a sentence such as "my time zone is CET", and the rest of the message."""
    for pattern in _STATEMENTS if len(text) < 2000 else ():
        if not (found := pattern.search(text.strip())):
            continue
        is_asked = bool(found.groupdict().get("asked"))
        # A name that isn't known is refused, or they would think that it had been set.
        is_told = bool(found.groupdict().get("told"))
        is_name = "/" in found["zone"] or (is_told and found["zone"][0].isupper())
        if is_asked or ("?" not in found[0] and (is_name or zones.parse(found["zone"]))):
            return found["zone"], pattern.sub("", text.strip(), count=1).strip()
    return None


def choose(context: AnswerContext, words: str) -> Answer:
    """Set their zone, on each linked account that has one of its own too, and say what changed."""
    if not (zone := zones.parse(words[:100])):
        raise Refused(ErrorCode.INVALID, preferences.UNKNOWN_ZONE)
    own, *others = people.list_linked(context.identity)
    for each in [own, *filter(_has_chosen, others)]:
        pages.update_preferences(each, {"timezone": str(zone)})
    moved = _move_reminders(context.identity, zone)
    lines = [describe(zone)]
    if moved and context.place.private:  # A channel is not told that they have reminders.
        lines += ["", MOVED, *(f"- {each}" for each in moved[:MOVED_SHOWN])]
    return Answer("\n".join(lines))


def describe(zone: tzinfo) -> str:
    now = timezone.now().astimezone(zone)
    return f"Your time zone is {markup.escape(str(zone))}, where it is {now:%A %H:%M}."


def update_preferences(identity: Identity, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Change their preferences, with what follows from a first time zone."""
    stored = pages.update_preferences(identity, changes)
    if changes.get("timezone"):
        _move_reminders(identity, people.get_preferences(identity).timezone)
    return stored


def _has_chosen(identity: Identity) -> bool:
    return bool(preferences.read(services.get_catalog(), identity.space).get("timezone"))


def _move_reminders(identity: Identity, zone: tzinfo) -> list[str]:
    """Move those whose time was taken as UTC, and return a line on each."""
    found = store.query_owned(identity, ScheduledKind.REMINDER).filter(data__assumed=True)
    return [line for each in found.order_by("due") if (line := _move(each, zone))]


def _move(scheduled: ScheduledItem, zone: tzinfo) -> str:
    if not (items := store.read(scheduled)):
        return ""
    payload = ReminderPayload.read(scheduled)
    when = _read_again(str(items[0].details.get("time", "")), scheduled, zone)
    changes = {"zone": str(zone), "repeat": when.repeat} if when else {}
    data = scheduled.data | payload.model_copy(update=changes | {"assumed": False}).dump()
    unchanged = store.query_row(scheduled).filter(due=scheduled.due)
    if not unchanged.update(data=data, due=when.at if when else scheduled.due):
        return ""  # It has just come.
    if when:
        return f"One comes {when.describe(zone)}."
    kept = When(scheduled.due or scheduled.created, payload.repeat, UTC)
    return f"One was for a time that has passed there, so it still comes {kept.describe(zone)}."


def _read_again(words: str, scheduled: ScheduledItem, zone: tzinfo) -> When | None:
    """Read the words as of when they were said, since "tomorrow" may be another day there."""
    try:
        found = time_parser.split(words, scheduled.created.astimezone(zone))
    except Refused:
        return None
    if not found:
        return None
    when, now = found[0], timezone.now()
    at = when.repeat.find_next(now, zone) if when.repeat else when.at
    return replace(when, at=at) if at and at > now else None
