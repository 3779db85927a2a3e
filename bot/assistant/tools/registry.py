"""Every tool, in the order in which the model is told of them."""

from bot.assistant.context import Answer, AnswerContext, AnswerStream
from bot.assistant.tools import facts, scheduling
from bot.assistant.tools.base import ProposedAction

TOOLS = (
    facts.FORGET,
    facts.REMEMBER,
    facts.CORRECT,
    scheduling.REMIND,
    scheduling.SAVE_WORKFLOW,
    scheduling.RUN_WORKFLOW,
    facts.SHARE,
)
BY_KIND = {tool.kind: tool for tool in TOOLS}
BY_NAME = {tool.schema.name: tool for tool in TOOLS}


def perform(context: AnswerContext, action: ProposedAction) -> AnswerStream:
    result = BY_KIND[action.kind].action(context, action)
    if isinstance(result, Answer):
        return result
    return (yield from result)
