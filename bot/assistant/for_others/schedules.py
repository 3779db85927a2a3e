"""Setting, firing and stopping digests, and reminders for people and for channels."""

from bot.access import rights
from bot.access.directory import Unreachable
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.for_others import digests, entries, to_channels, to_people
from bot.assistant.for_others.wording import DigestRequest, ReminderRequest
from bot.assistant.scheduled import reminders, store
from bot.assistant.scheduled.payloads import OthersPayload, Purpose
from bot.errors import ErrorCode, Refused
from bot.models import Identity, ScheduledItem, ScheduledKind
from memory import Item, Space

_FIRING = {
    Purpose.PERSON: to_people.fire,
    Purpose.CHANNEL: to_channels.fire,
    Purpose.DIGEST: digests.fire,
}


def add(context: AnswerContext, request: ReminderRequest | DigestRequest) -> Answer:
    try:
        if isinstance(request, DigestRequest):
            return digests.schedule(context, request)
        if request.channel:
            return to_channels.remind(context, request)
        return to_people.remind(context, request)
    except Unreachable:
        platform = context.place.platform.title()
        raise Refused(
            ErrorCode.UNREACHABLE, f"{platform} didn't answer, so nothing is set. Please try again."
        ) from None


def get_purpose(scheduled: ScheduledItem) -> Purpose:
    return OthersPayload.read(scheduled).purpose


def fire(scheduled: ScheduledItem, content: Item) -> None:
    """Queue what is due, or tell its owner why not. An outage raises, so that it is tried again."""
    payload = OthersPayload.read(scheduled)
    try:
        _FIRING[payload.purpose](scheduled, content)
    except Refused as refusal:
        if refusal.code == ErrorCode.UNREACHABLE:
            raise
        what = "digest" if payload.purpose == Purpose.DIGEST else "reminder"
        lasts = bool(payload.repeat) and payload.purpose != Purpose.PERSON
        outcome = "was not sent this time" if lasts else "was not sent, and is cancelled"
        entries.tell_owner(scheduled, f"Your {what} {outcome}. {refusal}", lasts=lasts)
        if not lasts:
            store.remove(scheduled)


def cancel(identity: Identity, id: str) -> None:
    """Cancel a reminder of their own, one for them, or one in a channel that they moderate."""
    others = ScheduledItem.objects.filter(kind=ScheduledKind.REMINDER)
    others = others.exclude(identity__person=identity.person_id)
    found = others.filter(id=id.lower()).first() if id.isalnum() else None
    if found and found.channel:
        if not rights.manages(identity, Space(found.space)):
            raise Refused(
                ErrorCode.FORBIDDEN, "Only whoever set that, or a moderator, can stop it."
            )
        store.remove(found)
    elif found and to_people.is_receiver(identity, found):
        store.remove(found)
    else:
        reminders.cancel(identity, id)
