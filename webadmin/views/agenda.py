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
from webadmin.visitor import PageRequest, redirect_to, reload_page, require_sign_in

RUNS = 30
STOP_POLLING = 286  # The status at which htmx stops.


@require_sign_in()
def show_agenda(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    context = {
        "reminders": reminders.list_reminders(visitor.identity, visitor.reach),
        "workflows": plans.list_saved(visitor.reach.home),
        "runs": runs.list_runs(visitor.identity, visitor.reach, RUNS),
    }
    return render(request, "agenda/page.html", context)


@require_sign_in("POST")
def remind(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.ReminderForm)
    return reload_page(request, _run_command(request, f"remind {data['words']}"))


@require_sign_in("POST")
def start_run(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.StartRunForm)
    before = runs.list_runs(visitor.identity, visitor.reach, 1)
    said = _run_command(request, f"run {data['name']} {data['words']}")
    after = runs.list_runs(visitor.identity, visitor.reach, 1)
    if [run.id for run in after] == [run.id for run in before]:  # It was scheduled.
        return reload_page(request, said)
    return redirect_to(request, reverse("run", args=[after[0].id]))


@require_sign_in("GET", "HEAD", "POST")
def show_or_control_run(request: PageRequest, id: str) -> HttpResponse:
    found = runs.get(request.visitor.identity, id, request.visitor.reach)
    if request.method == "POST":
        data = forms.read(request, forms.RunActionForm)
        _run_command(request, f"run {data['do']} {found.id} {data['answer']}")
        return redirect_to(request, request.path)
    context: dict[str, object] = {"run": found, "steps": steps.list_steps(found)}
    context["where"] = request.visitor.reach.names[found.head.space]
    return render(request, "agenda/run.html", context)


@require_GET
def show_arrivals(request: HttpRequest) -> HttpResponse:
    """Show what has arrived. Every page polls this, so it never redirects to the sign-in."""
    if not isinstance(request.user, Person):
        return HttpResponse(status=STOP_POLLING)
    return render(request, "agenda/arrivals.html")


@require_sign_in("POST")
def dismiss(request: PageRequest) -> HttpResponse:
    outbox.dismiss(request.visitor.identity, forms.read(request, forms.ItemForm)["id"])
    return render(request, "agenda/arrivals.html")


def _run_command(request: PageRequest, line: str) -> str:
    """Run a command, and return its reply as plain text or raise its refusal."""
    reply = commands.run(request.visitor.identity.speaker, turns.AGENDA, line)
    if reply.problem:
        raise Refused(reply.problem, markup.strip_markup(reply.text), reply.retry_after)
    return markup.strip_markup(reply.text)
