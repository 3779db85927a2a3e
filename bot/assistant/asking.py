"""Asking the model, with the files read first, and carrying out the tools that it calls."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from bot.access import platforms
from bot.actions import documents
from bot.assistant import (
    files,
    lookups,
    periods,
    suggestions,
    tool_calls,
)
from bot.assistant.basis import find_echoed
from bot.assistant.context import (
    Answer,
    AnswerContext,
    AnswerStream,
    add_instruction,
    get_audience,
    make_answer,
    make_draft,
)
from bot.assistant.tools.base import ToolContext
from bot.core import services
from bot.events import Draft
from memory.context import builder
from memory.context.turn import Context, Image, Turn
from memory.model import Model, ModelError
from memory.model.errors import ErrorKind
from memory.model.tools import Call, Tool

LOOKUPS = 2  # Rounds of reading more, each a model call.
# A draft reads all that is written, so one for each piece would cost the square of its length.
# Past the first characters, the next waits until the text has grown or a moment has passed.
ALWAYS_DRAFTED, DRAFT_GROWTH, DRAFT_SECONDS = 200, 1.25, 0.05
UNSEEN = "The model would not look at the image with your question."


def ask(context: AnswerContext, model: Model, turn: Turn, may_act: bool) -> AnswerStream:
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
    offered = tool_calls.list_offered(context) if may_act else list(lookups.TOOLS)
    turn = add_instruction(turn, tool_calls.INSTRUCTION) if may_act else turn
    prompts: list[Context] = []
    while True:
        with context.glance.renew():
            prompts.append(builder.build(services.get_catalog(), turn))
        calls: list[Call] = []
        answer = yield from _stream(context, model, prompts[-1], offered, calls, turn.images)
        if not calls:
            break
        valid = [call for call in calls if tool_calls.is_valid(call, offered)]
        if actions := [call for call in valid if call.name not in lookups.NAMES]:
            seen = [item for prompt in prompts for item in prompt.shown]
            done = yield from tool_calls.act(
                ToolContext(context, turn.text, seen, turn.session), actions
            )
            drew_on = done.drew_on.union(*(prompt.drew_on for prompt in prompts))
            return replace(done, drew_on=drew_on, shown=tuple(seen), recalled=answer.recalled)
        if not valid and (answer.text or not offered):
            break
        if valid:
            yield Draft("Searching memory…", progress=True)
            turn = lookups.carry_out(context, turn, valid, prompts[-1].records)
        if not valid:
            offered = []
        elif len(prompts) >= LOOKUPS:
            offered = [tool for tool in offered if tool not in lookups.TOOLS]
    answer = replace(answer, drew_on=answer.drew_on.union(*(c.drew_on for c in prompts)))
    answer = periods.add_coverage(context, turn.period, answer) if turn.period else answer
    if tool_calls.claims_action(answer.text):
        command = platforms.get_command_name(context.place.platform)
        return answer.add_note(tool_calls.NOTHING_DONE.format(command=command))
    return (
        suggestions.suggest_workflow(context, answer)
        if answer.text and not answer.failure
        else answer
    )


def _stream(
    context: AnswerContext,
    model: Model,
    prompt: Context,
    offered: Sequence[Tool],
    calls: list[Call],
    images: Sequence[Image],
) -> AnswerStream:
    written, shown, failure = "", "", None
    next_length = next_time = 0.0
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
                if ALWAYS_DRAFTED < len(written) < next_length and time.monotonic() < next_time:
                    continue
                next_length = len(written) * DRAFT_GROWTH
                next_time = time.monotonic() + DRAFT_SECONDS
                if (draft := make_draft(written, prompt)) != shown:
                    shown = draft
                    yield Draft(draft)
    except ModelError as error:
        failure = error
    with context.glance:  # As the prompt saw memory. What went since is found on storing.
        answer = make_answer(written, prompt, finished=failure is None)
    if not answer.text:
        return Answer(failure=failure or ModelError(ErrorKind.EMPTY))
    return replace(answer, failure=failure, notes=tuple(notes))
