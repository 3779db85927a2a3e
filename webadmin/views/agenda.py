"""Reminders, workflows and their runs, and what has arrived for a person with no chat platform."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from bot.assistant.scheduled import outbox, reminders
from bot.assistant.workflows import plans, runs, steps
from bot.chat import commands
from bot.core import markup
from bot.errors import Refused
from bot.models import Person
from webadmin import forms, turns
from webadmin.visitor import Visit, go, page, stay

RUNS = 30
STOP_POLLING = 286  # The status at which htmx stops.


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
    data = forms.read(request, forms.ReminderForm)
    return stay(request, _command(request, f"remind {data['words']}"))


@page("POST")
def start(request: Visit) -> HttpResponse:
    me = request.me
    data = forms.read(request, forms.StartRunForm)
    before = runs.list_runs(me.identity, me.reach, 1)
    said = _command(request, f"run {data['name']} {data['words']}")
    after = runs.list_runs(me.identity, me.reach, 1)
    if [run.id for run in after] == [run.id for run in before]:  # It was scheduled.
        return stay(request, said)
    return go(request, reverse("run", args=[after[0].id]))


@page("GET", "HEAD", "POST")
def run(request: Visit, id: str) -> HttpResponse:
    found = runs.get(request.me.identity, id, request.me.reach)
    if request.method == "POST":
        data = forms.read(request, forms.RunActionForm)
        _command(request, f"run {data['do']} {found.id} {data['answer']}")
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
    outbox.dismiss(request.me.identity, forms.read(request, forms.ItemForm)["id"])
    return render(request, "agenda/arrivals.html")


def _command(request: Visit, line: str) -> str:
    reply = commands.run(request.me.identity.speaker, turns.AGENDA, line)
    if reply.problem:
        raise Refused(reply.problem, markup.strip_markup(reply.text), reply.retry_after)
    return markup.strip_markup(reply.text)
