"""The tools that only read. What they find joins the records, within the budget and as data."""

from collections.abc import Sequence
from dataclasses import replace

from bot.actions import recall
from bot.assistant import periods
from bot.assistant.context import AnswerContext, add_remark, quote_json
from bot.core import services
from bot.errors import Refused
from memory import Item
from memory.context.turn import Turn
from memory.kinds import ItemKind
from memory.model.tokens import clip
from memory.model.tools import Call
from memory.model.tools import Tool as Schema
from memory.search import conversations

FOUND = 5
MOST_CALLS = 3
SEARCH = Schema("search", "Search memory again, if the records lack the answer.", {"query": ""})
CONVERSATION = Schema(
    "read_conversation", "Read more of a record's conversation.", {"record": "Its number"}
)
PERIOD = Schema(
    "read_period",
    "Read what was said in a period.",
    {"when": "Such as last week, or March", "channel": "#name or any", "person": "A name or any"},
)
TOOLS = (SEARCH, CONVERSATION, PERIOD)
NAMES = {tool.name for tool in TOOLS}


def carry_out(
    context: AnswerContext, turn: Turn, calls: Sequence[Call], records: Sequence[Item]
) -> Turn:
    """Return the turn with what the calls found. `records` are those that the model was shown."""
    for call in calls[:MOST_CALLS]:
        if call.name == SEARCH.name:
            turn = _search(context, turn, call.arguments["query"])
        elif call.name == CONVERSATION.name:
            turn = _open(context, turn, call.arguments["record"], records)
        else:
            turn = _read_period(context, turn, call)
    return turn


def _search(context: AnswerContext, turn: Turn, query: str) -> Turn:
    hits = recall.search(
        context.identity,
        query,
        limit=FOUND,
        reach=context.reach,
        skip={turn.id},
        within=turn.within,
    )
    found = [hit.item for hit in hits if hit.relevant and hit.item.kind != ItemKind.WORKFLOW]
    asked = quote_json(clip(query, 30))
    turn = add_remark(turn, f"You searched for {asked}. What was found is among the records.")
    return replace(turn, attached=[*found, *turn.attached], period=None)


def _open(context: AnswerContext, turn: Turn, number: str, records: Sequence[Item]) -> Turn:
    item = {str(n): each for n, each in enumerate(records, 1)}.get(number.strip("[]# "))
    said = conversations.read(services.get_catalog(), context.reach.spaces, item) if item else []
    if not (item and said):
        return add_remark(turn, "That record has no more of a conversation to read.")
    turn = add_remark(turn, "The conversation that you asked for is last among the records.")
    return replace(turn, attached=[item, said[0], *reversed(said), *turn.attached], period=None)


def _read_period(context: AnswerContext, turn: Turn, call: Call) -> Turn:
    when, channel, person = (
        "" if value.casefold() in {"any", "all", "anyone", "none"} else value
        for value in (call.arguments.get(name, "")[:100].strip() for name in PERIOD.arguments)
    )
    try:
        wanted = periods.make(context, when, channel.removeprefix("#"), person.removeprefix("@"))
    except Refused as error:
        return add_remark(turn, str(error))
    cleared = replace(turn, attached=(), period=None, search="")
    read = periods.apply(context, cleared, replace(wanted, text=turn.text))
    return read if read.period else add_remark(turn, periods.NOTHING)
