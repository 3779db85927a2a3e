"""The commands that list, start and control workflows."""

import re

from bot.access import channels, limits
from bot.access.limits import RequestKind
from bot.assistant.context import AnswerContext, drain
from bot.assistant.workflows import calls, plans, runs, steps
from bot.assistant.workflows.checkpoints import Run
from bot.chat import notices
from bot.chat.commands.request import Command, Request, reply_in_context, reply_privately
from bot.core import markup
from bot.events import Reply
from bot.models import RunState
from memory import Space
from memory.errors import NotFound

LISTED = 20
RUNS = 5
_CONTROL = re.compile(
    r"(pause|resume|cancel|approve|answer|show)\s+`?([0-9a-f]{16})`?(?:\s+(.*))?", re.I | re.DOTALL
)


def list_workflows(request: Request) -> Reply:
    spaces = _list_spaces(request)
    if request.words:
        if not (found := plans.match_name(plans.list_saved(spaces), request.words)):
            raise NotFound(calls.UNKNOWN)
        return reply_privately(f"**{markup.format_excerpt(found[0].name)}**", "", found[0].body)
    saved = plans.list_workflows(spaces)
    lines = [f"- {_format_usage(each, request)}" for each in saved[:LISTED]]
    if len(saved) > LISTED:
        lines.append(f"- {len(saved) - LISTED} more, on the site")
    if lines:
        lines = [f"Start one with {request.format_command('run NAME')}:", *lines]
    else:
        lines = ["You have no workflows. Tell me “save this as…”, or write one on the site."]
    if latest := runs.list_runs(request.identity, request.reach, RUNS):
        lines += ["", "**Your latest runs**", *(f"- {_describe_run(run)}" for run in latest)]
    return reply_privately(*lines)


def run(request: Request) -> Reply:
    control = _CONTROL.fullmatch(request.words)
    if control is None:
        return _start(request)
    verb, id = control[1].lower(), control[2].lower()
    if verb == "pause":
        runs.stop(request.identity, id, RunState.PAUSED)
        return reply_privately(f"Paused. {request.format_command(f'run resume {id}')} goes on.")
    if verb == "cancel":
        runs.stop(request.identity, id, RunState.CANCELLED)
        return reply_privately("Cancelled.")
    found = runs.get(request.identity, id, request.reach)
    if verb == "show":
        notes = [found.trouble] if found.trouble else []
        return reply_privately(_describe_run(found), *_describe_steps(found), notes=notes)
    said = {"resume": None, "approve": runs.APPROVED, "answer": control[3] or ""}[verb]
    limits.charge(request.identity, RequestKind.CHAT)
    answer = drain(runs.resume(request.identity, id, request.place, said))
    if found.scheduled.channel and not answer.private:
        return reply_in_context(AnswerContext.build(request.identity, request.place), answer)
    return reply_in_context(request.make_private_context(), answer)


def _start(request: Request) -> Reply:
    limits.charge(request.identity, RequestKind.CHAT)
    if request.aloud:
        context, spaces = AnswerContext.build(request.identity, request.place), []
    else:
        context, spaces = request.make_private_context(), _list_spaces(request)
    answer = drain(runs.call(context, request.words, spaces))
    return notices.add_redaction_note(reply_in_context(context, answer), request.words)


def _suggest_saved(request: Request) -> dict[str, str]:
    return {each.name: each.name for each in plans.list_saved(_list_spaces(request))}


def _suggest_runs(request: Request) -> dict[str, str]:
    found = runs.list_runs(request.identity, request.reach, RUNS)
    stopped = (each for each in found if each.scheduled.state in {RunState.PAUSED, RunState.FAILED})
    names = {each.name: each.name for each in plans.list_workflows(_list_spaces(request))}
    return names | {f"resume {r.title}": f"resume {r.id}" for r in stopped}


def _list_spaces(request: Request) -> list[Space]:
    here = [] if request.place.private else [channels.get_space(request.place)]
    return [*request.reach.home, *(space for space in here if space in request.reach.spaces)]


def _format_usage(workflow: plans.Workflow, request: Request) -> str:
    call = " ".join([workflow.name, *(f"{name}=…" for name in workflow.parameters)])
    space = workflow.item.space
    return markup.format_excerpt(
        call if space.is_personal else f"{call} ({request.reach.names[space]})"
    )


def _describe_run(run: Run) -> str:
    done = f"{len(run.results)} of {markup.format_count(len(run.steps), 'step')} finished"
    return f"“{markup.format_excerpt(run.title, 100)}”: {run.scheduled.state}, {done} `{run.id}`"


def _describe_steps(run: Run) -> list[str]:
    lines = []
    for number, (step, result) in enumerate(steps.list_steps(run), 1):
        lines += ["", f"**{number}. {step.kind.title()}:** {markup.format_excerpt(step.text, 200)}"]
        if result:
            lines.append(result)
    return lines


COMMANDS = [
    Command(
        "workflows",
        "List workflows and runs, or show one",
        list_workflows,
        "name",
        choices=_suggest_saved,
    ),
    Command(
        "run",
        "Run or schedule a workflow, or control a run",
        run,
        "workflow",
        required=True,
        choices=_suggest_runs,
    ),
]
