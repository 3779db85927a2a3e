"""What people think of the bot's replies in channels. In private, nobody else is to know."""

from collections.abc import Sequence
from datetime import timedelta
from enum import StrEnum, auto

from django.utils import timezone

from bot.access import people, rights
from bot.core import services
from bot.errors import ErrorCode, Refused
from bot.events import Button
from bot.models import Feedback, HeardQuestion, Identity
from memory import Item, Space
from memory.errors import NotFound
from memory.formats.items import Citation
from memory.spaces import lookup

KEPT = timedelta(days=90)


class Verdict(StrEnum):
    HELPFUL = auto()
    UNHELPFUL = auto()


def make_buttons(reply: Item) -> tuple[Button, ...]:
    return tuple(Button(each.title(), f"feedback {each} {reply.id}") for each in Verdict)


def give(identity: Identity, space: Space, reply: str, verdict: Verdict) -> HeardQuestion | None:
    """Record a person's one verdict on a reply. Return its question if the reply was automatic."""
    heard = HeardQuestion.objects.filter(channel=space.path, reply=reply).exclude(reply="").first()
    if heard:
        if verdict == Verdict.UNHELPFUL:
            _require_say(identity, heard)
        about = {"question": heard.item, "answer": heard.answer}
    else:
        about = {"question": _find_question(space, reply)}
    Feedback.objects.filter(at__lt=timezone.now() - KEPT).delete()
    fields = {"channel_id": space.path, "helpful": verdict == Verdict.HELPFUL, "at": timezone.now()}
    Feedback.objects.update_or_create(fields | about, reply=reply, identity=identity)
    return heard


def is_rejected(answer: Sequence[Item]) -> bool:
    """Tell whether an answer, when given automatically, was found unhelpful at least as often."""
    marks = Feedback.objects.filter(answer__in=[i.id for i in answer], at__gt=timezone.now() - KEPT)
    verdicts = list(marks.values_list("reply", "helpful"))
    # By reply, so that onlookers who liked one can't outvote the asker whom it failed.
    failed = {reply for reply, helpful in verdicts if not helpful}
    return bool(failed) and len(failed) >= len({reply for reply, _ in verdicts} - failed)


def _require_say(identity: Identity, heard: HeardQuestion) -> None:
    is_asker = heard.identity_id in people.list_speaker_ids(identity)
    if not (is_asker or rights.manages(identity, Space(heard.channel_id))):
        message = "Only the person who asked, or a moderator, can mark that answer unhelpful."
        raise Refused(ErrorCode.FORBIDDEN, message)


def _find_question(space: Space, reply: str) -> str:
    for item in lookup.read_stored(services.get_catalog(), [Citation(space, reply)]):
        if item.is_reply:
            return item.question.id if item.question else ""
    raise NotFound("I have no such answer in this channel. It may have been forgotten.")
