"""Digests of channels, posted in a channel or sent to one person, at set times."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from bot.access import admission, channels, platforms
from bot.access.directory import Unreachable
from bot.assistant import catchup
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.for_others import entries, places, to_channels
from bot.assistant.for_others.wording import HERE, DigestRequest
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.payloads import OthersPayload, Purpose
from bot.assistant.times import time_parser
from bot.assistant.times.time_parser import When
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import Place
from bot.models import Channel, ScheduledItem
from memory import Item, Space
from memory.dates.zones import format_clock

FIRST_SPAN = timedelta(days=1)  # For one that doesn't repeat.
LONGEST = timedelta(days=31)
UNREADABLE = (
    "I couldn't tell when, so no digest is set. Say it like this: post a digest of #eng here "
    "every weekday at 9."
)
OUT_OF_REACH = (
    "No channel of that name is in reach there. A digest covers only channels that I have been "
    "used in, and that all of its readers can read."
)
LEFT_OUT = (
    "Your digest now leaves out a channel, as I can't show that all of its readers can read that "
    "one. It will catch up if that changes."
)


def schedule(context: AnswerContext, request: DigestRequest) -> Answer:
    if not (when := time_parser.parse(request.time, context.get_time())):
        raise Refused(ErrorCode.INVALID, UNREADABLE)
    there = _find_destination(context, request.destination)
    if not there.place.private:
        places.require_poster(context.identity, there.place, moderator=True)
    sources = _find_sources(context, there, request.sources)
    if there.place.private:
        reminders.require_room(context.identity)
    else:
        to_channels.charge(there)
    span = entries.measure_interval(context, when) or FIRST_SPAN
    start = min(when.at - span, timezone.now())
    names = _list_names(there, [each.space for each in sources])
    read_to = {each.path: start for each in sources}
    added = entries.add(there, when, f"A digest of {names}", Purpose.DIGEST, read_to=read_to)
    return _confirm(context, there, added, when, sources)


def fire(scheduled: ScheduledItem, content: Item) -> None:
    """Queue a digest of what is new and in reach. Raise `Refused` if its owner lost the right."""
    owner, payload = scheduled.identity, OthersPayload.read(scheduled)
    if scheduled.channel:
        places.require_poster(owner, scheduled.place, moderator=True)
    else:
        admission.check(owner.speaker, scheduled.place)
    context = AnswerContext.build(owner, scheduled.place)
    now = timezone.now().replace(microsecond=0)
    starts = {Space(path): max(start, now - LONGEST) for path, start in payload.read_to.items()}
    starts = {space: start for space, start in starts.items() if space in context.reach.spaces}
    left_out = sorted(payload.read_to.keys() - {space.path for space in starts})
    newly_left_out = set(left_out) - set(payload.left_out)
    if newly_left_out and context.reach.unchecked:
        raise Unreachable  # It is tried again, as the channel may well be in reach.
    said = {space: catchup.read_between(context, space, at, now) for space, at in starts.items()}
    news = [
        each for found in said.values() for each in found if each.citation not in content.sources
    ]
    if news:
        answer = _write(context, news, min(starts[message.space] for message in news))
        if any(len(found) >= catchup.SCANNED for found in said.values()):
            cut = f"This covers the latest {catchup.SCANNED} messages of each channel."
            answer = replace(answer, text=f"{answer.text}\n\n{cut}")
        if payload.repeat:
            answer = replace(answer, buttons=(reminders.make_cancel_button("Stop", scheduled),))
        outbox.enqueue(owner, content.space, scheduled.place, answer, scheduled.id, scheduled.due)
    if newly_left_out:
        entries.tell_owner(scheduled, LEFT_OUT, lasts=bool(payload.repeat))
    read_to = payload.read_to | {space.path: now for space in starts}
    scheduled.data = payload.model_copy(update={"read_to": read_to, "left_out": left_out}).dump()
    store.query_row(scheduled).update(data=scheduled.data)


def _write(context: AnswerContext, said: Sequence[Item], since: datetime) -> Answer:
    answer = catchup.summarise_for_all(context, said)
    names = _list_names(context, [message.space for message in said])
    start = since.astimezone(context.preferences.timezone)
    title = markup.format_excerpt(f"Digest of {names}")
    span = f"since {start:%A} {start.day} {start:%B}, {format_clock(start)}"
    return replace(answer, text=f"**{title}** {span}\n\n{answer.text}")


def _find_destination(context: AnswerContext, name: str) -> AnswerContext:
    if name and not (name == HERE and context.place.private):
        return places.find_destination(context, name)
    private = AnswerContext.build(context.identity, Place(context.place.platform))
    return replace(private, asked=context.asked)


def _find_sources(
    context: AnswerContext, there: AnswerContext, names: Sequence[str]
) -> list[Channel]:
    """Return the channels named, or else the one that it is for or was asked in, or all."""
    here = there.place if context.place.private else context.place
    if not names and here.private:
        listened = [space.path for space in catchup.list_listened(there.reach)]
        if not listened:
            raise Refused(ErrorCode.NOT_FOUND, "I listen to no channel that you can read.")
        return list(Channel.objects.filter(path__in=listened))
    found = []
    for name in names or [HERE]:
        if name != HERE:
            channel = places.find_channel(there.reach, name, here)
        elif here.private:
            raise Refused(ErrorCode.INVALID, places.NAME_ONE)
        else:
            channel = channels.register(here)
        if channel is None or channel.space not in there.reach.spaces:
            raise Refused(ErrorCode.NOT_FOUND, OUT_OF_REACH)
        found.append(channel)
    return found


def _confirm(
    context: AnswerContext,
    there: AnswerContext,
    added: ScheduledItem,
    when: When,
    sources: Sequence[Channel],
) -> Answer:
    what = f"a digest of {_list_names(there, [each.space for each in sources])}"
    is_here = there.place.channel == context.place.channel
    where = "here" if is_here else f"in {there.reach.names[there.home]}"
    how = f"send you {what}" if there.place.private else f"post {what} {where}"
    answer = Answer(
        f"I'll {markup.format_excerpt(how, 1000)} {when.describe(context.preferences.timezone)}. "
        "When nothing has been said, there is none.",
        drew_on=frozenset(each.space for each in sources),
        buttons=(reminders.make_cancel_button("Cancel", added),),
        private=not (is_here or context.place.private),
    )
    if unheard := [each.space for each in sources if not each.listening]:
        listen = f"{platforms.get_command_name(sources[0].platform)} listen on"
        answer = answer.add_note(
            f"I don't listen in {_list_names(there, unheard)}, so I have only what is addressed to "
            f"me there. A moderator can change that with {listen}."
        )
    return reminders.add_zone_note(context, when, answer)


def _list_names(context: AnswerContext, spaces: Sequence[Space]) -> str:
    return ", ".join(dict.fromkeys(context.reach.names[space] for space in spaces))
