"""The commands that have something done: workflows, reminders, catching up and confirming."""

import re
from dataclasses import replace

from bot.access import admission, channels, limits
from bot.assistant import catchup, confirmations
from bot.assistant.context import Answer, AnswerContext, drain
from bot.assistant.scheduled import outbox, reminders, store
from bot.assistant.scheduled.reminders import Reminder
from bot.assistant.workflows import plans, runs, steps
from bot.assistant.workflows.checkpoints import Run
from bot.chat import notices
from bot.chat.commands.request import Command, Request, reply_privately
from bot.core import markup
from bot.events import Button, Place, Reply
from bot.models import RunState, ScheduledKind
from memory import Space
from memory.errors import NotFound

LISTED = 20
RUNS = 5
BUTTONS = 5  # A row of them.

_CONTROL = re.compile(
    r"(pause|resume|cancel|approve|answer|show)\s+`?([0-9a-f]{16})`?(?:\s+(.*))?", re.I | re.DOTALL
)


def workflows(request: Request) -> Reply:
    spaces = _workflow_spaces(request)
    if request.words:
        if not (found := plans.find_named(spaces, request.words)):
            raise NotFound(runs.UNKNOWN)
        return reply_privately(f"**{markup.format_excerpt(found[0].name)}**", "", found[0].body)
    saved = plans.list_saved(spaces)
    lines = [f"- {_usage(each, request)}" for each in saved[:LISTED]]
    lines += [f"- {len(saved) - LISTED} more, on the site"] * (len(saved) > LISTED)
    if lines:
        lines = [f"Start one with {request.format_command('run NAME')}:", *lines]
    else:
        lines = ["You have no workflows. Tell me “save this as…”, or write one on the site."]
    if latest := runs.list_runs(request.identity, request.reach, RUNS):
        lines += ["", "**Your latest runs**", *(f"- {_standing(run)}" for run in latest)]
    return reply_privately(*lines)


def run(request: Request) -> Reply:
    identity = request.identity
    if not (control := _CONTROL.fullmatch(request.words)):
        limits.charge(identity, "chat")
        context = (
            AnswerContext.build(identity, request.place) if request.aloud else _private(request)
        )
        spaces = [] if request.aloud else _workflow_spaces(request)
        answer = drain(runs.call(context, request.words, spaces))
        return notices.add_redaction_note(_reply(context, answer), request.words)
    verb, id = control[1].lower(), control[2].lower()
    if verb in {"pause", "cancel"}:
        runs.stop(identity, id, RunState.PAUSED if verb == "pause" else RunState.CANCELLED)
        how = f"Paused. {request.format_command(f'run resume {id}')} goes on."
        return reply_privately(how if verb == "pause" else "Cancelled.")
    found = runs.get(identity, id, request.reach)
    if verb == "show":
        return reply_privately(
            _standing(found), *_steps(found), notes=filter(None, [found.trouble])
        )
    said = {"resume": None, "approve": runs.APPROVED, "answer": control[3] or ""}[verb]
    limits.charge(identity, "chat")
    answer = drain(runs.resume(identity, id, request.place, said))
    aloud = found.scheduled.channel and not answer.private
    return _reply(
        AnswerContext.build(identity, request.place) if aloud else _private(request), answer
    )


def remind(request: Request) -> Reply:
    context = _private(request)
    if request.words.lower() in {"", "list"}:
        found = reminders.list_reminders(request.identity, request.reach)
        if not found:
            return reply_privately(
                f"You have no reminders. Try {request.format_command('remind in 1 hour to rest')}."
            )
        numbered = list(enumerate(found, 1))
        lines = (f"{n}. {_described(each, context)} `{each.id}`" for n, each in numbered)
        reply = reply_privately(
            *lines, "", f"To cancel one: {request.format_command('remind cancel ID')}"
        )
        buttons = (Button(f"Cancel {n}", f"remind cancel {r.id}") for n, r in numbered[:BUTTONS])
        return replace(reply, buttons=tuple(buttons))
    if cancelling := re.fullmatch(r"(?i)(?:cancel|delete)\s+`?(\w+)`?", request.words):
        reminders.cancel(request.identity, cancelling[1])
        return reply_privately("Cancelled.")
    answer = reminders.remind(context, *reminders.parse(context, request.words))
    return notices.add_redaction_note(_reply(context, answer), request.words)


def catch_up(request: Request) -> Reply:
    limits.charge(request.identity, "chat")
    context = _private(request)
    return _reply(context, catchup.catch_up(context, request.words))


def confirm(request: Request) -> Reply:
    id, _, verdict = request.words.replace("`", "").partition(" ")
    offer = store.get(request.identity, ScheduledKind.CONFIRMATION, id, confirmations.EXPIRED)
    context, place = _private(request), request.place
    if offer.channel:
        admission.check(offer.identity.speaker, offer.place)
        if Space(offer.space) not in request.reach.spaces:
            raise NotFound(confirmations.EXPIRED)
        context = AnswerContext.build(offer.identity, offer.place)
    answer = drain(confirmations.resolve(context, offer, verdict.strip().lower() in {"", "yes"}))
    if offer.channel in {"", place.channel} or answer.private:
        return _reply(context, answer)
    outbox.enqueue(offer.identity, context.home, offer.place, answer)
    return reply_privately(
        f"Done. I'll say so in {markup.escape(context.reach.names[context.home])}."
    )


def _described(reminder: Reminder, context: AnswerContext) -> str:
    what = f"“{markup.format_excerpt(reminder.text, 150)}”"
    where = f" in {markup.escape(reminder.where)}" if reminder.where else ""
    when = reminder.when.describe(context.preferences.timezone)
    return f"Run {what}{where}, {when}" if reminder.runs else f"{what}, {when}"


def _workflow_names(request: Request) -> dict[str, str]:
    return {each.name: each.name for each in plans.list_saved(_workflow_spaces(request))}


def _run_choices(request: Request) -> dict[str, str]:
    found = runs.list_runs(request.identity, request.reach, RUNS)
    stopped = (each for each in found if each.scheduled.state in {RunState.PAUSED, RunState.FAILED})
    return _workflow_names(request) | {f"resume {r.title}": f"resume {r.id}" for r in stopped}


def _reminder_choices(request: Request) -> dict[str, str]:
    found = reminders.list_reminders(request.identity, request.reach)
    return {f"cancel {each.text}": f"cancel {each.id}" for each in found}


def _channel_choices(request: Request) -> dict[str, str]:
    names = (request.reach.names[space] for space in catchup.list_listened(request.reach))
    return {name: name for name in names}


def _private(request: Request) -> AnswerContext:
    place = request.place if request.place.private else Place(request.place.platform)
    return AnswerContext(request.identity, place, request.reach)


def _reply(context: AnswerContext, answer: Answer) -> Reply:
    return replace(context.make_reply(answer), private=answer.private or context.place.private)


def _workflow_spaces(request: Request) -> list[Space]:
    here = [] if request.place.private else [channels.get_space(request.place)]
    return [*request.reach.home, *(space for space in here if space in request.reach.spaces)]


def _usage(workflow: plans.Workflow, request: Request) -> str:
    call = " ".join([workflow.name, *(f"{name}=…" for name in workflow.parameters)])
    space = workflow.item.space
    return markup.format_excerpt(
        call if space.personal else f"{call} ({request.reach.names[space]})"
    )


def _standing(run: Run) -> str:
    done = f"{len(run.results)} of {markup.format_count(len(run.steps), 'step')} finished"
    return f"“{markup.format_excerpt(run.title, 100)}”: {run.scheduled.state}, {done} `{run.id}`"


def _steps(run: Run) -> list[str]:
    lines = []
    for number, (step, result) in enumerate(steps.list_steps(run), 1):
        lines += ["", f"**{number}. {step.kind.title()}:** {markup.format_excerpt(step.text, 200)}"]
        lines += filter(None, [result])
    return lines


COMMANDS = [
    Command(
        "workflows",
        "List workflows and runs, or show one",
        workflows,
        "name",
        choices=_workflow_names,
    ),
    Command(
        "run",
        "Run or schedule a workflow, or control a run",
        run,
        "workflow",
        required=True,
        choices=_run_choices,
    ),
    Command(
        "remind",
        "Set a reminder, list yours, or cancel one",
        remind,
        "when and what",
        choices=_reminder_choices,
    ),
    Command(
        "catchup",
        "Hear what you missed in listened channels",
        catch_up,
        "channel or time",
        choices=_channel_choices,
    ),
    Command(
        "confirm",
        "Agree to what I offered, or add no",
        confirm,
        "id",
        required=True,
        protective=True,
    ),
]
