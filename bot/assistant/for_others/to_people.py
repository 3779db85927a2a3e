"""Reminders for other people, which come to them by DM."""

from dataclasses import replace
from datetime import timedelta

from bot.access import admission, limits, mutes, people, platforms
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.for_others import entries
from bot.assistant.for_others.wording import ReminderRequest
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.payloads import OthersPayload, Purpose
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Button, Place, Speaker
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item

MOST_PEOPLE = 5
MOST_FOR_ONE = 5  # Waiting at once, and set in a day.
MOST_A_DAY = 30  # For anyone.
SHORTEST_REPEAT = timedelta(hours=23)  # A day, on which the clocks may go forward.
NOT_MENTIONED = (
    "I can't tell who that is for, so no reminder is set. Mention each person with @, picking them "
    "from the list, or say “remind me” or “remind the team”."
)


def remind(context: AnswerContext, request: ReminderRequest) -> Answer:
    sender = context.identity
    if context.place.platform == LOCAL:
        raise Refused(ErrorCode.INVALID, "I remind other people only on Discord and Slack.")
    if not request.people:
        raise Refused(ErrorCode.INVALID, NOT_MENTIONED)
    if len(request.people) > MOST_PEOPLE:
        raise Refused(ErrorCode.INVALID, f"Name up to {MOST_PEOPLE} people, or remind the team.")
    when, text = entries.parse(context, request.words)
    others = [person for person in request.people if person.id != sender.account]
    if others and (entries.measure_interval(context, when) or SHORTEST_REPEAT) < SHORTEST_REPEAT:
        raise Refused(ErrorCode.INVALID, "A reminder for someone else repeats once a day at most.")
    reminders.require_room(sender, len(request.people))
    teams = [_check(sender, person, context.place.team) for person in others]
    for person in others:
        _charge(sender, person)
    private = replace(AnswerContext.build(sender, Place(sender.platform)), asked=context.asked)
    names, buttons = [markup.format_excerpt(each.name, 80) for each in others], []
    for person, team in zip(others, teams, strict=True):
        details = {"to": person.name}
        added = entries.add(private, when, text, Purpose.PERSON, details, to=person.id, team=team)
        label = f"Cancel for {person.name[:40]}" if len(others) > 1 else "Cancel"
        buttons.append(reminders.make_cancel_button(label, added))
    if request.with_asker or len(others) < len(request.people):
        own = reminders.remind(context, when, text, context.asked_items, context.asked_id)
        if not others:
            return own
        names.append("you")
        buttons += (replace(each, label="Cancel for me") for each in own.buttons)
    time, what = when.describe(context.preferences.timezone), reminders.format_text(text)
    said = f"I'll remind {' and '.join(names)} by DM {time}: “{what}”"
    return reminders.add_zone_note(context, when, Answer(said, buttons=tuple(buttons)))


def fire(scheduled: ScheduledItem, content: Item) -> None:
    """Queue the DM. Raise `Refused` if it may no longer be sent."""
    sender, payload = scheduled.identity, OthersPayload.read(scheduled)
    name = str(content.details.get("to") or "that person")
    _check(sender, replace(sender.speaker, id=payload.to, name=name), payload.team)
    buttons = [reminders.make_cancel_button("Stop this one", scheduled)] if payload.repeat else []
    buttons.append(Button(f"No more from {sender.name[:40]}", f"remind off {sender.id}"))
    off = platforms.format_command(scheduled.platform, "remind off")
    answer = Answer(
        f"**Reminder from {markup.format_excerpt(sender.name, 80)}:** {markup.escape(content.text)}"
        f"\n\n{off} stops all reminders from other people.",
        used=tuple(store.list_origins(content)),
        buttons=tuple(buttons),
    )
    place = scheduled.place
    outbox.enqueue(sender, content.space, place, answer, scheduled.id, scheduled.due, payload.to)


def refuse(identity: Identity, sender: str = mutes.EVERYONE) -> None:
    """Stop the reminders of one sender or of all, those that are on their way included."""
    mutes.mute(identity, sender)
    for each in people.list_linked(identity):
        posts = ScheduledItem.objects.filter(
            kind=ScheduledKind.POST, platform=each.platform, data__to=each.account
        )
        for post in posts:
            if mutes.is_muted(each.id, post.identity):
                outbox.leave_on_site(post)


def list_repeating(identity: Identity) -> list[ScheduledItem]:
    """Return the reminders that keep coming to them from others. A single one stays a surprise."""
    found = ScheduledItem.objects.filter(
        kind=ScheduledKind.REMINDER, platform=identity.platform, data__to=identity.account
    )
    return [each for each in found.order_by("due") if OthersPayload.read(each).repeat]


def is_receiver(identity: Identity, scheduled: ScheduledItem) -> bool:
    wanted = (scheduled.platform, OthersPayload.read(scheduled).to)
    return any((each.platform, each.account) == wanted for each in people.list_linked(identity))


def _check(sender: Identity, receiver: Speaker, team: str) -> str:
    """Return a team that both are in, or raise `Refused`."""
    directory = platforms.get_directory(sender.platform)
    for each in [team] if team else directory.list_teams() if directory else ():
        own = directory.get_member(each, sender.account) if directory else None
        if directory and own and not own.guest and directory.get_member(each, receiver.id):
            break
    else:
        raise Refused(
            ErrorCode.FORBIDDEN, f"I can remind {receiver.name} only for a member of their team."
        )
    admission.check(sender.speaker, Place(sender.platform))
    # One answer for both, so that it doesn't tell the sender that they were muted.
    if mutes.is_muted(people.make_speaker_id(receiver), sender) or not _can_stop_it(receiver):
        raise Refused(ErrorCode.FORBIDDEN, f"{receiver.name} doesn't take reminders through me.")
    return each


def _can_stop_it(receiver: Speaker) -> bool:
    try:
        admission.check(receiver, Place(receiver.platform))
    except Refused as refusal:
        if refusal.code == ErrorCode.UNREACHABLE:
            raise
        return False
    return True


def _charge(sender: Identity, receiver: Speaker) -> None:
    waiting = store.query_owned(sender, ScheduledKind.REMINDER).filter(data__to=receiver.id)
    if waiting.count() >= MOST_FOR_ONE:
        raise Refused(
            ErrorCode.RATE_LIMITED,
            f"You have {MOST_FOR_ONE} reminders waiting for {receiver.name}: cancel one first.",
        )
    key = f"remind:{sender.person_id}"
    limits.spend_daily(f"{key}:{receiver.id}", MOST_FOR_ONE, "reminders for one person")
    limits.spend_daily(key, MOST_A_DAY, "reminders for other people")
