"""Offering to save a request that a person keeps making."""

import re
from dataclasses import replace

from bot.actions import recall
from bot.assistant import confirmations
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.tools.base import ActionKind, ProposedAction
from bot.assistant.workflows import plans
from bot.core import markup
from memory.index.terms import extract_terms
from memory.search.query import STOP_WORDS, extract_keywords

TIMES = 3
ALIKE = 0.7
_REQUEST = re.compile(
    r"\s*(?:(?:please|(?:can|could) you),? )*((?:write|draft|summari[sz]e|list|give|make|prepare"
    r"|create|generate|translate|review|plan|compile|suggest|check|put together)\b.{10,500})",
    re.IGNORECASE | re.DOTALL,
)


def suggest_workflow(context: AnswerContext, answer: Answer) -> Answer:
    """Add the offer, in private and only on the third time, so that a no is not asked again."""
    asked = context.asked
    if not (asked and context.place.private and (request := _REQUEST.fullmatch(asked.text))):
        return answer
    hits = recall.search(
        context.identity,
        request[1],
        limit=30,
        kinds=["message"],
        reach=context.reach,
        spaces=context.reach.home,
    )
    own = (h.item for h in hits if h.item.speaker in context.speakers and h.item.id != asked.id)
    earlier = [item for item in own if _is_alike(item.text, request[1])]
    words = (
        w for w in re.findall(r"\w+", request[1].lower()) if not set(extract_terms(w)) <= STOP_WORDS
    )
    name, saved = " ".join(list(words)[:4]), plans.list_saved(context.reach.home)
    if len(earlier) + 1 != TIMES or any(
        w.name == name or _is_alike(w.body, request[1]) for w in saved
    ):
        return answer
    action = ProposedAction(
        ActionKind.SAVE_WORKFLOW, f"{name}\n1. {' '.join(request[1].split())}", used=[asked]
    )
    question = (
        f"You often ask for this. Shall I save it as the workflow “{markup.format_excerpt(name)}”?"
    )
    # A yes might be meant for the answer itself.
    offer = confirmations.ask(context, action, Answer(question), by_reply=False)
    return replace(answer, text=f"{answer.text}\n\n{offer.text}", buttons=offer.buttons)


def _is_alike(one: str, other: str) -> bool:
    first, second = (
        set(extract_keywords(text)) - set(extract_terms("please 1")) for text in (one, other)
    )
    return len(first & second) >= ALIKE * len(first | second)
