"""Answering a message by its route: with the model and its tools, or by quoting with neither."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from bot.access import platforms, prompt_budget
from bot.actions import documents, recall
from bot.assistant import catchup, files, quoting, routing, suggestions, tool_calls
from bot.assistant.context import (
    Answer,
    AnswerContext,
    AnswerStream,
    add_instruction,
    add_remark,
    explain_refusals,
    find_echoed,
    get_audience,
    make_answer,
    make_draft,
    quote_json,
)
from bot.assistant.deep_recall import loop
from bot.assistant.routing import Path
from bot.assistant.scheduled import reminders
from bot.assistant.tools.base import ToolContext
from bot.assistant.workflows import runs
from bot.core import options, services
from bot.events import Draft
from memory import Item
from memory.context import builder
from memory.context.turn import Context, Image, Turn
from memory.kinds import ItemKind
from memory.model import Model, ModelError
from memory.model.errors import ErrorKind
from memory.model.tokens import clip
from memory.model.tools import Call, Tool

SEARCHES = 2  # Rounds of searching again, each a model call.
FOUND = 5
UNSEEN = "The model would not look at the image with your question."
NOT_DEEP = "I couldn't go through all of memory, so this comes from one search."


def write(context: AnswerContext, turn: Turn, may_act: bool) -> AnswerStream:
    """Answer by the message's route. Unless it `may_act`, nothing is done but reading."""
    route = routing.choose(context, turn, may_act)
    match route.path:
        case Path.CATCHUP:
            return catchup.catch_up(context)
        case Path.REMIND | Path.WORKFLOW:
            return (yield from explain_refusals(_do_as_asked(context, route)))
        case Path.SUGGESTED:
            call = Call("run_workflow", {"name": route.words})
            return (yield from tool_calls.act(ToolContext(context, turn.text, (), ""), [call]))
    deep = route.path == Path.DEEP
    turn = replace(turn, text=route.words if deep else turn.text, search=route.words)
    try:
        model = context.get_model()
    except ModelError as error:
        return Answer(failure=error)
    if model is None:
        return quoting.answer(context, turn, may_act).add_note(quoting.NO_MODEL)
    if (
        deep
        and options.get().deep_recall
        and (found := (yield from loop.answer(context, model, turn)))
    ):
        return found
    answer = yield from _read_and_ask(context, model, turn, may_act)
    if answer.failure and answer.failure.kind == ErrorKind.TOO_LONG and not answer.text:
        turn = replace(turn, budget=prompt_budget.shrink(turn.budget))
        answer = yield from _read_and_ask(context, model, turn, may_act)
    if answer.failure and not answer.text:
        if answer.failure.kind in {ErrorKind.BUDGET, ErrorKind.TOO_LONG}:
            return replace(quoting.answer(context, turn, may_act), failure=answer.failure)
        if (
            answer.failure.kind == ErrorKind.EMPTY
            and (quote := quoting.quote_memory(context, turn)).sources
        ):
            return quote.add_note(quoting.NOTHING_USABLE)
    return answer.add_note(NOT_DEEP) if deep else answer


def _do_as_asked(context: AnswerContext, route: routing.Route) -> AnswerStream:
    if route.path == Path.WORKFLOW:
        return (yield from runs.call(context, route.words))
    when, text = reminders.parse(context, route.words.rstrip("? "))
    asked = context.asked
    return reminders.remind(
        context, when, text, [asked] if asked else [], asked.id if asked else ""
    )


def _read_and_ask(context: AnswerContext, model: Model, turn: Turn, may_act: bool) -> AnswerStream:
    """Ask the model, once it has read the files. Images go to the vision model."""
    read = yield from files.read(model, turn)
    turn, notes = replace(turn, files=read.shown), list(read.notes)
    answer = Answer()
    if turn.images and (
        vision := documents.get_media_models(context.identity, context.home).vision
    ):
        answer = yield from _ask_model(context, vision, turn, may_act)
    if not answer.text:
        notes += [UNSEEN] if turn.images else []
        answer = yield from _ask_model(context, model, replace(turn, images=()), may_act)
    parts = {part.citation: part for part in read.parts}  # In place of the notes on them.
    sources = tuple(parts.get(item.citation, item) for item in answer.sources)
    pointed = [*filter(None, [turn.live.replied_to]), *turn.live.linked]
    # Once a live message is deleted, nothing can be compared with it, so this errs toward more.
    unstored = (item for item in answer.shown if item.is_live)
    used = [*answer.used, *pointed, *find_echoed(answer.text, unstored, turn.text)]
    return replace(
        answer,
        sources=sources,
        used=tuple(dict.fromkeys([*(i for i in used if i.citation not in parts), *read.parts])),
        drew_on=answer.drew_on | get_audience([*pointed, *read.parts]),
        notes=(*answer.notes, *notes),
    )


def _ask_model(context: AnswerContext, model: Model, turn: Turn, may_act: bool) -> AnswerStream:
    offered = tool_calls.list_offered(context) if may_act else [tool_calls.SEARCH]
    turn = add_instruction(turn, tool_calls.INSTRUCTION) if may_act else turn
    prompts: list[Context] = []
    while True:
        prompts.append(builder.build(services.get_catalog(), turn))
        calls: list[Call] = []
        answer = yield from _stream(model, prompts[-1], offered, calls, turn.images)
        if not calls:
            break
        valid = [call for call in calls if tool_calls.is_valid(call, offered)]
        if actions := [call for call in valid if call.name != tool_calls.SEARCH.name]:
            seen = [item for prompt in prompts for item in prompt.shown]
            done = yield from tool_calls.act(
                ToolContext(context, turn.text, seen, turn.session), actions
            )
            drew_on = done.drew_on.union(*(prompt.drew_on for prompt in prompts))
            return replace(done, drew_on=drew_on, shown=tuple(seen), recalled=answer.recalled)
        if not valid and (answer.text or not offered):
            break
        if valid:
            yield Draft("Searching memory…")
            turn = _search_again(context, turn, [call.arguments["query"] for call in valid[:3]])
        if not valid:
            offered = []
        elif len(prompts) >= SEARCHES:
            offered = [tool for tool in offered if tool != tool_calls.SEARCH]
    answer = replace(answer, drew_on=answer.drew_on.union(*(c.drew_on for c in prompts)))
    if tool_calls.claims_action(answer.text):
        command = platforms.get_command_name(context.place.platform)
        return answer.add_note(tool_calls.NOTHING_DONE.format(command=command))
    return (
        suggestions.suggest_workflow(context, answer)
        if answer.text and not answer.failure
        else answer
    )


def _stream(
    model: Model,
    prompt: Context,
    offered: Sequence[Tool],
    calls: list[Call],
    images: Sequence[Image],
) -> AnswerStream:
    written, shown, failure = "", "", None
    notes: list[str] = []
    pieces = model.stream(
        prompt.messages,
        tools=offered,
        on_call=calls.append,
        on_tools_refused=lambda: notes.append(tool_calls.REFUSED),
        images=[image.url for image in images],
    )
    try:
        with closing(pieces):
            for piece in pieces:
                written += piece
                if (draft := make_draft(written, prompt)) != shown:
                    shown = draft
                    yield Draft(draft)
    except ModelError as error:
        failure = error
    answer = make_answer(written, prompt, finished=failure is None)
    if not answer.text:
        return Answer(failure=failure or ModelError(ErrorKind.EMPTY))
    return replace(answer, failure=failure, notes=tuple(notes))


def _search_again(context: AnswerContext, turn: Turn, queries: Sequence[str]) -> Turn:
    """Add results to the records, where they keep to the budget and are data like the rest."""
    found: list[Item] = []
    for query in queries:
        hits = recall.search(
            context.identity, query, limit=FOUND, reach=context.reach, skip={turn.id}
        )
        found += [hit.item for hit in hits if hit.relevant and hit.item.kind != ItemKind.WORKFLOW]
    asked = quote_json([clip(query, 30) for query in queries])
    turn = add_remark(turn, f"You searched for {asked}. What was found is among the records.")
    return replace(turn, attached=[*found, *turn.attached])
