"""The tools that remember, correct, forget and share."""

from collections.abc import Sequence
from dataclasses import replace

from bot.access import audience, rights
from bot.actions import forgetting, recall
from bot.assistant import memory_edits
from bot.assistant.context import Answer, AnswerContext, get_audience
from bot.assistant.tools.base import (
    ActionKind,
    Arguments,
    Proposal,
    ProposedAction,
    Tool,
    ToolContext,
)
from bot.core import markup
from memory import Item
from memory.kinds import Role
from memory.model.tools import Tool as Schema
from memory.search.query import extract_keywords

MATCHES = 5
NO_MATCH = "I found nothing like that which you can remove."


def _propose_remembering(call: ToolContext, arguments: Arguments) -> Proposal:
    fact = arguments["fact"]
    question = Answer(f"Shall I remember this? “{markup.format_excerpt(fact, 4000)}”")
    action = call.make_action(ActionKind.REMEMBER, fact)
    return Proposal(action, question, trusted=call.is_in_own_words(fact))


REMEMBER = Tool(
    ActionKind.REMEMBER,
    Schema("remember", "Only when asked to remember something.", {"fact": "In their words"}),
    _propose_remembering,
    lambda context, action: memory_edits.remember(context, action.text, action.used),
)


def _propose_correcting(call: ToolContext, arguments: Arguments) -> Proposal:
    context, text = call.context, arguments["fact"]
    old = _find_fact(context, arguments["about"])
    if old is None:
        return _propose_remembering(call, arguments)
    rights.require_change(context.identity, old)
    before, after = set(extract_keywords(old.text)), set(extract_keywords(text))
    trusted = (
        # A fact of another space has other readers, so words go there only when confirmed.
        old.space in context.reach.home
        and 2 * len(before & after) >= len(before)
        and bool(after - before)
        and after - before <= set(extract_keywords(call.said))
    )
    where = markup.escape(context.reach.names[old.space])
    question = Answer(
        f"Shall I change “{markup.format_excerpt(old.text)}” in {where} to this? "
        f"“{markup.format_excerpt(text, 4000)}”"
    )
    return Proposal(call.make_action(ActionKind.CORRECT, text, old), question, trusted)


def _find_fact(context: AnswerContext, about: str) -> Item | None:
    wanted = set(extract_keywords(about))
    for hit in recall.search(context.identity, about, kinds=["fact"], reach=context.reach):
        if not hit.item.until and 2 * len(wanted & set(extract_keywords(hit.item.text))) >= len(
            wanted
        ):
            return hit.item
    return None


CORRECT = Tool(
    ActionKind.CORRECT,
    Schema(
        "correct",
        "When told that something you remember is wrong.",
        {"about": "Key words of the wrong fact", "fact": "The whole fact, put right"},
    ),
    _propose_correcting,
    lambda context, action: memory_edits.correct(context, action.ids[0], action.text, action.used),
)


def _propose_forgetting(call: ToolContext, arguments: Arguments) -> Proposal | Answer:
    listed = find_to_forget(call.context, arguments["about"])
    return propose_forgetting(call.context, listed) if listed else Answer(NO_MATCH)


def find_to_forget(context: AnswerContext, about: str) -> tuple[Item, ...]:
    found, _ = forgetting.find_matches(
        context.identity, context.reach, about, 3 * MATCHES, skip=context.asked_ids
    )
    # The bot's replies to these go with them, and would only crowd the list.
    going = {item.citation for item in found}
    origins = [item for item in found if item.role == Role.USER or going.isdisjoint(item.made_from)]
    return tuple(origins or found)[:MATCHES]


def propose_forgetting(context: AnswerContext, listed: tuple[Item, ...]) -> Proposal:
    # The request names the thing too, so it goes with the rest.
    action = ProposedAction(
        ActionKind.FORGET, ids=[*(item.id for item in listed), *context.asked_ids]
    )
    text = _format_question("Shall I forget this for good?", context, listed)
    dependents = forgetting.preview(context.reach, listed)
    text = f"{text}\n\n{forgetting.describe_dependents(dependents)}".strip()
    question = Answer(text, drew_on=get_audience(listed), used=listed)
    return Proposal(action, question)


FORGET = Tool(
    ActionKind.FORGET,
    Schema("forget", "Only when asked to forget something.", {"about": "Its key words"}),
    _propose_forgetting,
    lambda context, action: memory_edits.forget(context, action.ids),
    label="Forget",
    destructive=True,
    while_paused=True,
)


def _propose_sharing(call: ToolContext, arguments: Arguments) -> Proposal | Answer:
    """Look in private memory. The answer is private whether or not anything matches."""
    identity = call.context.identity
    own = audience.get_private_reach(identity, call.context.place.platform)
    hits = recall.search(identity, arguments["about"], kinds=["fact"], reach=own, spaces=own.home)
    found = [hit.item for hit in hits if hit.relevant and not hit.item.until][:1]
    if not found:
        return Answer("No private fact of yours matches that.", private=True)
    private = replace(call.context, reach=own)
    text = _format_question("Shall I share this with the channel?", private, found)
    return Proposal(ProposedAction(ActionKind.SHARE, ids=[found[0].id]), Answer(text, private=True))


SHARE = Tool(
    ActionKind.SHARE,
    Schema("share", "When asked to share a private fact here.", {"about": "Its key words"}),
    _propose_sharing,
    lambda context, action: memory_edits.share(context, action.ids[0]),
    label="Share",
    while_paused=True,
    shares=True,
)


def _format_question(question: str, context: AnswerContext, items: Sequence[Item]) -> str:
    return "\n".join([question, *context.format_quotations(items)])
