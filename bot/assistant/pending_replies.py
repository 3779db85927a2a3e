"""A person's next message, when a confirmation or a run is waiting for it."""

import re
from contextlib import suppress

from bot.assistant import confirmations
from bot.assistant.context import Answer, AnswerContext, AnswerStream
from bot.assistant.workflows import checkpoints, runs
from bot.assistant.workflows.plans import StepKind
from bot.models import RunState, ScheduledItem, ScheduledKind
from memory.errors import NotFound

_YES = re.compile(r"(?:yes|y|yep|yeah|ok|okay|sure|confirm|approved?|do it|go ahead|please|\W)+")
_NO = re.compile(r"(?:no|n|nope|don['’]t|never ?mind|thanks|\W)+")
_CANCEL = re.compile(r"(?:cancel|stop)\W*")


def parse_verdict(scheduled: ScheduledItem, text: str) -> bool | None:
    """Return whether the message agrees, or None unless it is a plain yes or no."""
    words = text.strip().lower()
    if _CANCEL.fullmatch(words):
        return False
    if len(words) > 24 or not re.search(r"\w", words) or is_question(scheduled):
        return None
    if _NO.fullmatch(words) and words.startswith(("n", "d")):
        return False
    if _YES.fullmatch(words) and "?" not in words:
        return True
    return None


def is_question(scheduled: ScheduledItem) -> bool:
    """Tell whether it takes any words for an answer."""
    with suppress(NotFound):
        step = checkpoints.load(scheduled).next if scheduled.kind == ScheduledKind.RUN else None
        return step is not None and step.kind == StepKind.ASK
    return False


def decide(context: AnswerContext, scheduled: ScheduledItem, agreed: bool) -> AnswerStream:
    if scheduled.kind == ScheduledKind.CONFIRMATION:
        return (yield from confirmations.resolve(context, scheduled, agreed))
    if agreed:
        return (
            yield from runs.resume(context.identity, scheduled.id, context.place, runs.APPROVED)
        )
    runs.stop(context.identity, scheduled.id, RunState.CANCELLED)
    return Answer("Cancelled.")


def answer(context: AnswerContext, scheduled: ScheduledItem, text: str) -> AnswerStream:
    """Give the message to the run that waits for it."""
    said = context.asked_items
    return (yield from runs.resume(context.identity, scheduled.id, context.place, text, said))
