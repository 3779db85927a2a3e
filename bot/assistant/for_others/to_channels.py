"""Reminders for a team, which are posted in a channel and ping nobody."""

from datetime import timedelta

from bot.access import channels, limits
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.for_others import entries, places
from bot.assistant.for_others.wording import ReminderRequest
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.payloads import OthersPayload, Purpose
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.models import ScheduledItem, ScheduledKind
from memory import Item

MOST_WAITING = 25  # In one channel, from anyone.
MOST_A_DAY = 10  # For one channel, from one person.
SHORTEST_REPEAT = timedelta(hours=1)


def remind(context: AnswerContext, request: ReminderRequest) -> Answer:
    there = places.find_destination(context, request.channel)
    when, text = entries.parse(context, request.words)
    is_here = there.place.channel == context.place.channel
    # Whoever is speaking here could as well post it here themselves, once.
    moderator = bool(when.repeat) or not is_here
    places.require_poster(context.identity, there.place, moderator=moderator)
    if (entries.measure_interval(context, when) or SHORTEST_REPEAT) < SHORTEST_REPEAT:
        raise Refused(ErrorCode.INVALID, "A channel's reminder repeats once an hour at most.")
    charge(there)
    added = entries.add(there, when, text, Purpose.CHANNEL, moderator=moderator)
    name = markup.escape(channels.format_name(there.place.name))
    time, what = when.describe(context.preferences.timezone), reminders.format_text(text)
    answer = Answer(
        f"I'll remind {'everyone here' if is_here else name} {time}: “{what}”",
        buttons=(reminders.make_cancel_button("Cancel", added),),
        private=not is_here,
    )
    return reminders.add_zone_note(context, when, answer)


def charge(there: AnswerContext) -> None:
    """Count one more schedule for the channel, or raise `Refused`."""
    reminders.require_room(there.identity)
    if len(list_waiting(there)) >= MOST_WAITING:
        raise Refused(
            ErrorCode.RATE_LIMITED, f"That channel has {MOST_WAITING} schedules: cancel one first."
        )
    key = f"remind:{there.identity.person_id}:{there.place.channel}"
    limits.spend_daily(key, MOST_A_DAY, "schedules for one channel")


def list_waiting(there: AnswerContext) -> list[tuple[ScheduledItem, Item]]:
    """Return all that is to be posted in the channel, whoever set it, the soonest first."""
    found = ScheduledItem.objects.filter(kind=ScheduledKind.REMINDER, space=there.home.path)
    visible = store.filter_visible(found.order_by("due"), there.reach)
    return [(scheduled, items[0]) for scheduled, items in visible]


def fire(scheduled: ScheduledItem, content: Item) -> None:
    """Queue the post. Raise `Refused` if its owner may no longer have it posted."""
    owner, payload = scheduled.identity, OthersPayload.read(scheduled)
    places.require_poster(owner, scheduled.place, moderator=payload.moderator)
    answer = Answer(
        f"**Reminder from {markup.format_excerpt(owner.name, 80)}:** {markup.escape(content.text)}",
        used=tuple(store.list_origins(content)),
        buttons=(reminders.make_cancel_button("Stop", scheduled),) if payload.repeat else (),
    )
    outbox.enqueue(owner, content.space, scheduled.place, answer, scheduled.id, scheduled.due)
