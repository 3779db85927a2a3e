"""The changes that a conversation or a run can make. Each answer says what really happened."""

from collections.abc import Sequence

from bot.access import audience
from bot.actions import facts, forgetting, pages
from bot.assistant.context import Answer, AnswerContext
from bot.core import markup
from bot.events import Button
from memory import Item, Space
from memory.kinds import ItemKind

AFTERWARDS = "What was made from them has gone too. Chat history and old backups keep their copies."


def remember(context: AnswerContext, text: str, used: Sequence[Item], link: str = "") -> Answer:
    cited = tuple(item.citation for item in _filter_citable(context, context.home, used))
    link = context.asked.link if context.asked else link
    fact = facts.remember(context.identity, text, context.home, link=link, sources=cited)
    undo = Button("Forget it", f"forget {fact.id}")
    return Answer(describe_remembered(fact), used=(fact,), buttons=(undo,))


def describe_remembered(fact: Item) -> str:
    where = "in your private memory" if fact.space.is_personal else "for this channel"
    return f"Remembered {where}: “{markup.format_excerpt(fact.text)}”"


def correct(context: AnswerContext, id: str, text: str, used: Sequence[Item]) -> Answer:
    cited = _filter_citable(
        context, facts.get(context.reach, id).space, [i for i in used if i.id != id]
    )
    fact = facts.correct(
        context.identity, context.reach, id, text, [item.citation for item in cited]
    )
    return Answer(
        f"Corrected. It now says: “{markup.format_excerpt(fact.text)}”", (fact,), fact.audience
    )


def forget(context: AnswerContext, ids: Sequence[str]) -> Answer:
    gone = forgetting.forget(context.identity, context.reach, ids)
    went = forgetting.format_counts(forgetting.count_kinds(gone))
    return Answer(f"Forgotten: {went}.\n{AFTERWARDS}")


def share(context: AnswerContext, id: str) -> Answer:
    own = audience.get_private_reach(context.identity, context.place.platform)
    fact = facts.share(context.identity, own, id, context.place)
    return Answer(describe_shared(fact))


def describe_shared(fact: Item) -> str:
    name, text = markup.format_excerpt(fact.author), markup.format_excerpt(fact.text)
    return f"{name} shared this with the channel: “{text}”"


def save_workflow(context: AnswerContext, name: str, body: str) -> Answer:
    saved = pages.save_workflow(context.identity, name, body, context.home)
    where = "" if context.place.private else " for this channel"
    name = markup.format_excerpt(saved.name)
    return Answer(f"Saved the workflow “{name}”{where}. To use it, tell me “run {name}”.")


def _filter_citable(context: AnswerContext, space: Space, used: Sequence[Item]) -> list[Item]:
    """Leave out other people's messages in the space, as forgetting the fact would take them."""
    return [
        item
        for item in used
        if item.kind != ItemKind.MESSAGE or item.space != space or item.speaker in context.speakers
    ]
