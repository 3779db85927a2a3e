"""Answering a message by its route: with the model and its tools, or by quoting with neither."""

from dataclasses import replace

from bot.access import prompt_budget
from bot.assistant import asking, catchup, periods, quoting, routing, time_zones, tool_calls
from bot.assistant.context import (
    Answer,
    AnswerContext,
    AnswerStream,
    explain_refusals,
)
from bot.assistant.deep_recall import loop
from bot.assistant.for_others import schedules, wording
from bot.assistant.routing import Path
from bot.assistant.scheduled import reminders
from bot.assistant.tools.base import ToolContext
from bot.assistant.workflows import runs
from bot.core import markup, options
from bot.errors import Refused
from memory.context.period import SCANNED
from memory.context.turn import Turn
from memory.model import ModelError
from memory.model.errors import ErrorKind
from memory.model.tools import Call
from memory.search.query import Query

NOT_DEEP = "I couldn't go through all of memory, so this comes from one search."


def write(context: AnswerContext, turn: Turn, may_act: bool) -> AnswerStream:
    """Answer by the message's route. Unless it `may_act`, nothing is done but reading."""
    if may_act and (stated := time_zones.find_statement(turn.text)):
        return (yield from explain_refusals(_set_time_zone(context, turn, *stated)))
    route = routing.choose(context, turn, may_act)
    match route.path:
        case Path.CATCHUP:
            return catchup.catch_up(context)
        case Path.REMIND | Path.WORKFLOW | Path.FOR_OTHERS:
            return (yield from explain_refusals(_do_as_asked(context, route)))
        case Path.SUGGESTED:
            call = Call("run_workflow", {"name": route.words})
            return (yield from tool_calls.act(ToolContext(context, turn.text, (), ""), [call]))
    deep = route.path == Path.DEEP
    turn = replace(turn, text=route.words if deep else turn.text, search=route.words)
    try:
        period = routing.find_period(context, turn) if route.path == Path.RECALL else None
        model = context.get_model()
    except ModelError as error:
        return Answer(failure=error)
    except Refused as error:
        return Answer(markup.escape(str(error)))
    turn = periods.apply(context, turn, period) if period else turn
    if model is None:
        return _answer_by_rules(context, turn, period, may_act).add_note(quoting.NO_MODEL)
    if (
        deep
        and options.get().deep_recall
        and (found := (yield from loop.answer(context, model, turn)))
    ):
        return found
    answer = yield from asking.ask(context, model, turn, may_act)
    if answer.failure and answer.failure.kind == ErrorKind.TOO_LONG and not answer.text:
        turn = replace(turn, budget=prompt_budget.shrink(turn.budget))
        answer = yield from asking.ask(context, model, turn, may_act)
    if answer.failure and not answer.text:
        if answer.failure.kind in {ErrorKind.BUDGET, ErrorKind.TOO_LONG}:
            return replace(_answer_by_rules(context, turn, period, may_act), failure=answer.failure)
        if answer.failure.kind == ErrorKind.EMPTY:
            quote = _answer_by_rules(context, turn, period, may_act=False)
            if quote.drew_on:
                return quote.add_note(quoting.NOTHING_USABLE)
    return answer.add_note(NOT_DEEP) if deep else answer


def _set_time_zone(context: AnswerContext, turn: Turn, zone: str, rest: str) -> AnswerStream:
    """Set the zone that a message states, and answer the rest of the message in it."""
    done = time_zones.choose(context, zone)
    if len(rest.split()) < 3:  # No more than a greeting or thanks.
        return done
    context = replace(context)  # Without the preferences that it has read.
    turn = replace(turn, text=rest, timezone=context.preferences.timezone)
    answer = yield from write(context, turn, may_act=True)
    return replace(answer, text=f"{done.text}\n\n{answer.text}".strip())


def _answer_by_rules(
    context: AnswerContext, turn: Turn, period: Query | None, may_act: bool
) -> Answer:
    """Answer with no model: from the period, if one is surely asked about, or else by quoting."""
    if period is None or not (periods.is_exact(period) or (turn.period and not period.text)):
        return quoting.answer(context, turn, may_act)
    if not (said := periods.list_messages(context, period)):
        answer = Answer("I have no messages from that time, place or person.", quoted=True)
    elif period.text:
        answer = quoting.quote_period(context, turn, period)
    else:
        answer = catchup.list_key_messages(context, said)
        if len(said) == SCANNED:
            answer = answer.add_note(f"I read only the latest {SCANNED:,} messages.")
    return periods.add_dates(period, answer)


def _do_as_asked(context: AnswerContext, route: routing.Route) -> AnswerStream:
    if route.path == Path.WORKFLOW:
        return (yield from runs.call(context, route.words))
    if route.path == Path.FOR_OTHERS:
        request = wording.parse_message(route.words, context.mentioned, context.get_time())
        assert request is not None  # The route was chosen by it.
        return schedules.add(context, request)
    when, text = reminders.parse(context, route.words.rstrip("? "))
    asked = context.asked
    return reminders.remind(
        context, when, text, [asked] if asked else [], asked.id if asked else ""
    )
