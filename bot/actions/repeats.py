"""The questions heard where automatic answers are on, and the earlier answers that fit them."""

from dataclasses import replace

from django.db.models import QuerySet
from django.utils import timezone

from bot.access import people
from bot.access.audience import Reach
from bot.actions import feedback
from bot.core import services
from bot.models import HeardQuestion, Identity
from memory import Item
from memory.kinds import Role
from memory.search.repeats import addressing, finding, responses
from memory.search.repeats.finding import Repeat
from memory.spaces import lookup


def look_up(identity: Identity, reach: Reach, asked: Item, text: str, thread: str) -> Repeat | None:
    """Note the question for the moderators, and return the earlier asking whose answer to give."""
    found = finding.find_repeats(services.get_catalog(), reach.spaces, asked, text)
    earlier = [each.question.id for each in found if each.question.space == asked.space]
    HeardQuestion.objects.filter(at__lt=timezone.now() - feedback.KEPT).delete()
    fields = {"identity": identity, "item": asked.id, "earlier": earlier}
    if not _query(asked, thread).filter(answer="").update(**fields):
        HeardQuestion.objects.get_or_create(fields, channel_id=asked.space.path, thread=thread)
    return finding.choose(asked, [_keep_usable(each) for each in found])


def is_taken(asked: Item, thread: str) -> bool:
    """Tell whether the bot has spoken in the thread, or it holds anyone else's words."""
    if _query(asked, thread).exclude(answer="").exists():
        return True
    catalog, here = services.get_catalog(), [asked.space]
    opening = lookup.find_by_source(catalog, asked.space, thread)
    if opening is None:
        return True  # It is not known whose thread this is.
    said = [opening, *responses.read(catalog, here, opening)]
    return any(
        not addressing.is_by_same(e, asked) for e in said if e.role != Role.TOOL or e is opening
    )


def claim(asked: Item, thread: str, answer: Item) -> bool:
    """Take the thread's one automatic answer. Return False if it has had it."""
    return bool(_query(asked, thread).filter(answer="").update(answer=answer.id))


def note_reply(asked: Item, thread: str, reply: Item) -> None:
    _query(asked, thread).update(reply=reply.id)


def _keep_usable(repeat: Repeat) -> Repeat:
    """Drop an answer that was marked unhelpful, or that needs a paused person's words."""
    speakers = {each.speaker for each in [repeat.question, *repeat.answer]}
    if any(map(people.is_paused, speakers)) or feedback.is_rejected(repeat.answer):
        return replace(repeat, answer=())
    return repeat


def _query(asked: Item, thread: str) -> QuerySet[HeardQuestion]:
    return HeardQuestion.objects.filter(channel=asked.space.path, thread=thread)
