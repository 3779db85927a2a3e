"""Taking one of the bot's replies off its platform. The scheduler does it, and tries again."""

from dataclasses import replace

from django.utils import timezone

from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import Payload
from bot.events import Place, Reply
from bot.models import Identity, Receipt, ScheduledItem, ScheduledKind
from memory import Space


class RetractionPayload(Payload):
    messages: tuple[str, ...]  # The platform's ids.


def request(identity: Identity, space: Space, place: Place, thread: str, reply: str) -> bool:
    """Have the messages that show a stored reply deleted. Return False if none is known."""
    posted = Receipt.objects.filter(platform=place.platform, space=space.path, item=reply)
    payload = RetractionPayload(messages=tuple(posted.values_list("message", flat=True)))
    if payload.messages:
        kind, there = ScheduledKind.RETRACTION, replace(place, thread=thread)
        store.build(kind, identity, space, there, payload, due=timezone.now(), once=reply).save()
    return bool(payload.messages)


def make_reply(retraction: ScheduledItem) -> Reply:
    return Reply("", retracts=RetractionPayload.read(retraction).messages)
