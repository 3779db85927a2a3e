"""Whether a stored question has had its whole answer, and asking it again if not."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum, auto

from django.utils import timezone

from bot.chat import leases
from bot.core import queue, services
from bot.errors import ErrorCode, Refused
from bot.events import LOCAL, Incoming
from bot.models import Receipt
from memory import Item, Space
from memory.kinds import Role
from memory.spaces import replies, revisions, transcripts
from memory.upkeep import forgetting

NOTHING_TO_RETRY = "That has been answered since, or the chat has moved on."


class Ending(StrEnum):
    """How a session's last exchange stands."""

    ANSWERED = auto()
    PENDING = auto()
    FAILED = auto()


def hold(incoming: Incoming, asked: Item | None) -> AbstractContextManager[None]:
    """Let every process see that the question is being answered, until this one ends or dies.

    A message from a platform has a lease already, and is taken over without being asked.
    """
    if asked is None or incoming.place.platform != LOCAL:
        return nullcontext()
    return leases.hold_question(asked.id)


def check_ending(said: Sequence[Item]) -> tuple[Ending, Item | None]:
    """Return how the last of a session's messages stand, and their question if it is open."""
    question = next((item for item in reversed(said) if item.role == Role.USER), None)
    if question is None:
        return Ending.ANSWERED, None
    if not all(map(replies.is_failed, said[said.index(question) + 1 :])):
        return Ending.ANSWERED, None
    receipt = Receipt.objects.filter(platform=LOCAL, message=question.id)
    is_held = receipt.filter(due__gt=timezone.now()).exists()
    return Ending.PENDING if is_held else Ending.FAILED, question


def take_up(incoming: Incoming, space: Space, readable: frozenset[Space]) -> Item:
    """Return the stored question that is asked again, and remove what there is of its answer."""
    catalog = services.get_catalog()
    said = transcripts.read(catalog, space, incoming.session, readable, limit=5).items
    ending, question = check_ending(said)
    if ending != Ending.FAILED or question is None or question.id != incoming.retry_of:
        raise Refused(ErrorCode.CONFLICT, NOTHING_TO_RETRY)
    if failed := said[said.index(question) + 1 :]:
        queue.request_after_forgetting([space])
        with forgetting.withdraw_derived(catalog, space, failed):
            revisions.remove(catalog, [item.citation for item in failed])
    return question
