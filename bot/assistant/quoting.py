"""Answering with no model, by quoting memory."""

from bot.actions import recall
from bot.assistant.context import (
    Answer,
    AnswerContext,
    get_audience,
)
from bot.core import markup, services
from memory.context.turn import Turn
from memory.kinds import ItemKind
from memory.search import ranking
from memory.search.query import Query

NO_MODEL = "No model is set, so I can only quote what I find."
NOTHING_USABLE = "The model gave nothing usable, so I quote what I found."
QUOTED = 3


def quote_memory(context: AnswerContext, turn: Turn) -> Answer:
    text = turn.search if turn.search and turn.text.rstrip().endswith("?") else turn.text
    query = Query(text, 4 * QUOTED, skip={turn.id}, asker=turn.asker, timezone=turn.timezone)
    hits = ranking.search(services.get_catalog(), turn.readable, query)
    # An earlier question is no answer, and a summary only repeats its messages.
    found = [
        hit.item
        for hit in hits
        if hit.relevant
        and hit.item.kind != ItemKind.SUMMARY
        and not (hit.item.until or hit.item.is_reply)
        and not hit.item.text.rstrip().endswith("?")
        if hit.item.text != turn.text
    ][:QUOTED]
    if not found:
        asked = turn.text.rstrip().endswith("?") or not turn.id
        return Answer("I found nothing about that." if asked else "Noted.", quoted=True)
    lines = (
        f"- “{markup.format_excerpt(source.text)}”"
        for source in recall.make_sources(found, context.reach)
    )
    text = "\n".join(["This is what I remember:", *lines])
    return Answer(text, tuple(found), get_audience(found), quoted=True)
