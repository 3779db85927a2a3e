"""Offering tools to the model, and acting on its calls."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.access import rights
from bot.assistant import confirmations, lookups
from bot.assistant.context import Answer, AnswerContext, AnswerStream, explain_refusals
from bot.assistant.tools import registry
from bot.assistant.tools.base import ToolContext
from memory.formats.secrets import redact
from memory.model.tools import Call
from memory.model.tools import Tool as Schema

INSTRUCTION = "Only a tool can forget, remind or save: never say that you did so without one."
NOTHING_DONE = "Nothing was forgotten, scheduled or saved as a workflow. {command} help shows how."
REFUSED = "The model service refused my tools, so I could only answer. Commands still work."
_CLAIM = re.compile(
    r"\bI(?:'ve|’ve| have)? (?:now |just )?(?:(?:forgotten|deleted|erased) (?:it|that|this|your)"
    r"|(?:set|created|scheduled) (?:up )?(?:a|the|your) reminder"
    r"|saved .{0,60}\b(?:workflow|checklist))"
    r"|\bI(?:'ll|’ll| will) remind you|\breminder (?:is |has been )?set\b",
    re.IGNORECASE,
)


def list_offered(context: AnswerContext) -> list[Schema]:
    usable = (tool for tool in registry.TOOLS if not (tool.shares and context.place.private))
    return [*lookups.TOOLS, *(tool.schema for tool in usable)]


def is_valid(call: Call, offered: Sequence[Schema]) -> bool:
    needs = any if call.name == lookups.PERIOD.name else all
    return any(
        schema.name == call.name and needs(map(call.arguments.get, schema.arguments))
        for schema in offered
    )


def claims_action(text: str) -> bool:
    """Tell whether the text says that something was forgotten, scheduled or saved."""
    return bool(_CLAIM.search(text))


def act(tool_context: ToolContext, calls: Sequence[Call]) -> AnswerStream:
    """Act on the calls, and say only what the tools did. The model's own words are dropped."""
    answers: list[Answer] = []
    for call in {repr((c.name, c.arguments)): c for c in calls}.values():
        if registry.BY_NAME[call.name].shares and answers:
            continue  # Its answer is private, and so can't be joined to others.
        answer = yield from explain_refusals(_use(tool_context, call))
        answers.append(answer)
        # A yes must answer one question only.
        if answer.private or any(each.command.startswith("confirm") for each in answer.buttons):
            break
    return replace(
        answers[-1],
        text="\n\n".join(each.text for each in answers),
        sources=tuple(item for each in answers for item in each.sources),
        drew_on=frozenset().union(*(each.drew_on for each in answers)),
        used=tuple(item for each in answers for item in each.used),
        notes=tuple(dict.fromkeys(note for each in answers for note in each.notes)),
    )


def _use(tool_context: ToolContext, call: Call) -> AnswerStream:
    context, tool = tool_context.context, registry.BY_NAME[call.name]
    if not tool.while_paused:
        rights.require_unpaused(context.identity)
    arguments = {name: redact(text) for name, text in call.arguments.items()}
    proposal = tool.propose(tool_context, arguments)
    if isinstance(proposal, Answer):
        return proposal
    action = proposal.action
    if proposal.trusted:
        answer = yield from registry.perform(context, action)
        used = [item for item in action.used if item.id not in action.ids]
    else:
        answer = confirmations.ask(context, action, proposal.question)
        used = list(action.used)
    return replace(answer, used=(*answer.used, *used))
