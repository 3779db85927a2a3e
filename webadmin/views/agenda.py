"""Reminders, workflows and their runs, and what has arrived for a person with no chat platform."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from bot.assistant.scheduled import outbox, reminders
from bot.assistant.workflows import plans, runs, steps
from bot.chat import commands
from bot.core import markup
from bot.errors import ErrorCode, Refused
from bot.models import Person
from webadmin import turns
from webadmin.visitor import Visit, go, page, stay, typed

RUNS = 30
STOP_POLLING = 286
VERBS = ("resume", "pause", "cancel", "approve", "answer")


@page()
def agenda(request: Visit) -> HttpResponse:
    me = request.me
    context = {
        "reminders": reminders.list_reminders(me.identity, me.reach),
        "workflows": plans.list_saved(me.reach.home),
        "runs": runs.list_runs(me.identity, me.reach, RUNS),
    }
    return render(request, "agenda/page.html", context)


@page("POST")
def remind(request: Visit) -> HttpResponse:
    return stay(request, _command(request, f"remind {typed(request, 'words')}"))


@page("POST")
def start(request: Visit) -> HttpResponse:
    me = request.me
    before = runs.list_runs(me.identity, me.reach, 1)
    said = _command(request, f"run {typed(request, 'name')} {typed(request, 'words')}")
    after = runs.list_runs(me.identity, me.reach, 1)
    if [run.id for run in after] == [run.id for run in before]:  # It was scheduled.
        return stay(request, said)
    return go(request, reverse("run", args=[after[0].id]))


@page("GET", "HEAD", "POST")
def run(request: Visit, id: str) -> HttpResponse:
    found = runs.get(request.me.identity, id, request.me.reach)
    if request.method == "POST":
        if (verb := typed(request, "do")) not in VERBS:
            raise Refused(ErrorCode.INVALID, f"A run can be told to: {', '.join(VERBS)}.")
        _command(request, f"run {verb} {found.id} {typed(request, 'answer')}")
        return go(request, request.path)
    context: dict[str, object] = {"run": found, "steps": steps.list_steps(found)}
    context["where"] = request.me.reach.names[found.head.space]
    return render(request, "agenda/run.html", context)


@require_GET
def arrivals(request: HttpRequest) -> HttpResponse:
    """Every page polls this, so being signed out must not send the page elsewhere."""
    if not isinstance(request.user, Person):
        return HttpResponse(status=STOP_POLLING)
    return render(request, "agenda/arrivals.html")


@page("POST")
def dismiss(request: Visit) -> HttpResponse:
    outbox.dismiss(request.me.identity, typed(request, "id"))
    return render(request, "agenda/arrivals.html")


def _command(request: Visit, line: str) -> str:
    reply = commands.run(request.me.identity.speaker, turns.AGENDA, line)
    if reply.problem:
        raise Refused(reply.problem, markup.strip_markup(reply.text), reply.retry_after)
    return markup.strip_markup(reply.text)
