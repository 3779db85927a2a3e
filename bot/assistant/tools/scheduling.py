"""The tools that set reminders, and save and run workflows."""

from dataclasses import replace
from datetime import datetime

from bot.access import rights
from bot.assistant import memory_edits
from bot.assistant.basis import find_echoed
from bot.assistant.context import Answer, AnswerContext, get_audience
from bot.assistant.scheduled import reminders, requests
from bot.assistant.tools.base import (
    ActionKind,
    Arguments,
    Proposal,
    ProposedAction,
    Tool,
    ToolContext,
)
from bot.assistant.workflows import calls, plans, runs
from bot.core import markup
from memory.errors import NotFound
from memory.model.tools import Tool as Schema
from memory.search.query import extract_keywords


def _propose_reminder(call: ToolContext, arguments: Arguments) -> Proposal:
    text, time = arguments["text"], " ".join(arguments["when"].split())
    context, now = call.context, call.context.get_time()
    when = reminders.parse_time(time, now)
    due = when.describe(context.preferences.timezone)
    question = f"Shall I remind you {due}? “{markup.format_excerpt(text)}”"
    warning = reminders.format_utc_warning(context, when)
    # The moment is kept, as "tomorrow" must still be the day that was shown when they say yes.
    action = call.make_action(ActionKind.REMIND, f"{time}\n{text}")
    action = replace(action, text=f"{time}\t{now.isoformat()}\n{text}")
    trusted = call.is_in_own_words(text) and requests.is_time_meant(call.said, time, when, now)
    return Proposal(action, Answer(f"{warning}\n\n{question}".strip()), trusted)


def _set_reminder(context: AnswerContext, action: ProposedAction) -> Answer:
    first, _, text = action.text.partition("\n")
    time, _, proposed = first.partition("\t")
    once = f"{context.asked.id} {time}\n{text}" if context.asked else ""
    now = context.get_time()
    asked_at = datetime.fromisoformat(proposed).astimezone(now.tzinfo) if proposed else now
    when = reminders.parse_time(time, asked_at)
    return reminders.remind(context, when, text, action.used, once)


REMIND = Tool(
    ActionKind.REMIND,
    Schema(
        "remind",
        "Set a reminder.",
        {"when": "In English: in 2 hours, Friday at 9am, every Monday", "text": "In their words"},
    ),
    _propose_reminder,
    _set_reminder,
)


def _propose_saving(call: ToolContext, arguments: Arguments) -> Proposal:
    context, name, body = call.context, " ".join(arguments["name"].split()), arguments["steps"]
    rights.require_manager(context.identity, context.home)
    action = call.make_action(ActionKind.SAVE_WORKFLOW, f"{name}\n{body}")
    taken = any(w.name.casefold() == name.casefold() for w in plans.list_workflows([context.home]))
    conversation = [item.text for item in call.shown if item.session == call.session]
    trusted = (
        not taken
        and set(extract_keywords(name)) <= set(extract_keywords(call.said))
        # A workflow keeps no record of its sources, so all of it must come from this conversation.
        and not find_echoed(body, call.shown, besides=" ".join([call.said, *conversation]))
        and (context.place.private or get_audience(action.used) <= {context.home})
    )
    verb = "replace" if taken else "save"
    question = f"Shall I {verb} the workflow “{markup.format_excerpt(name)}”?"
    return Proposal(action, Answer(f"{question}\n\n{markup.escape(body)}"), trusted)


def _save_workflow(context: AnswerContext, action: ProposedAction) -> Answer:
    name, _, body = action.text.partition("\n")
    return memory_edits.save_workflow(context, name, body)


SAVE_WORKFLOW = Tool(
    ActionKind.SAVE_WORKFLOW,
    Schema(
        "save_workflow",
        "When asked to save steps or a checklist under a name.",
        {"name": "", "steps": "A numbered Markdown list"},
    ),
    _propose_saving,
    _save_workflow,
    label="Save",
)


def _propose_running(call: ToolContext, arguments: Arguments) -> Proposal:
    words = arguments["name"]
    found = plans.find_named(call.context.reach.home, words)
    if found is None:
        raise NotFound(calls.UNKNOWN)
    values, others = plans.parse_arguments(*found)
    wanted = set(extract_keywords(" ".join([found[0].name, *values.values(), others])))
    question = Answer(f"Shall I run “{markup.format_excerpt(words)}”?")
    action = call.make_action(ActionKind.RUN_WORKFLOW, words)
    return Proposal(action, question, trusted=wanted <= set(extract_keywords(call.said)))


RUN_WORKFLOW = Tool(
    ActionKind.RUN_WORKFLOW,
    Schema("run_workflow", "When asked to run a saved workflow.", {"name": "Then any name=value"}),
    _propose_running,
    lambda context, action: runs.call(context, action.text),
    label="Run",
)
