"""Reminders, workflows and their runs, and what has arrived for a person with no chat platform."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET

from bot.access import admission, people
from bot.access.limits import RequestKind
from bot.actions import pages
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import outbox, reminders
from bot.assistant.workflows import calls, checks, plans, runs, steps
from bot.chat import commands, notices
from bot.core import markup
from bot.models import Person
from webadmin import forms, turns
from webadmin.visitor import PageRequest, redirect_to, reload_page, require_sign_in

RUNS = 30
STOP_POLLING = 286  # The status at which htmx stops.


@require_sign_in()
def show_agenda(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    warnings = []
    for space in visitor.reach.home:
        text = pages.read(visitor.reach, space.path, "workflows").text
        warnings += checks.list_warnings(visitor.identity, visitor.reach, space, "workflows", text)
    context = {
        "warnings": warnings,
        "broken": checks.find_broken(visitor.identity, visitor.reach),
        "reminders": reminders.list_reminders(visitor.identity, visitor.reach),
        "workflows": plans.list_workflows(visitor.reach.home),
        "runs": runs.list_runs(visitor.identity, visitor.reach, RUNS),
    }
    return render(request, "agenda/page.html", context)


@require_sign_in("POST")
def remind(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.ReminderForm)
    confirmation = _run_command(request, f"remind {data['words']}")
    return reload_page(request, confirmation, notices.list_redaction_notes(data["words"]))


@require_sign_in("POST")
def set_time_zone(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.TimeZoneForm)
    return reload_page(request, _run_command(request, f"timezone {data['zone']}"))


@require_sign_in("POST")
def start_run(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.StartRunForm)
    admission.admit(visitor.identity.speaker, turns.AGENDA, RequestKind.CHAT)
    context = AnswerContext(visitor.identity, turns.AGENDA, visitor.reach)
    values = {
        name.removeprefix("value_"): value
        for name, value in request.POST.dict().items()
        if name.startswith("value_")
    }
    started = runs.start(context, calls.compose(context, data["workflow"], values, data["when"]))
    if isinstance(started, Answer):
        return reload_page(request, markup.strip_markup(started.text))
    return redirect_to(request, reverse("run", args=[started.id]))


@require_sign_in("POST")
def check_page(request: PageRequest, name: str) -> HttpResponse:
    """Warn of mistakes in a page of workflows, commands or snippets, as it is being written."""
    if name not in {"workflows", "commands", "snippets"}:
        raise Http404
    visitor, data = request.visitor, forms.read(request, forms.EditorForm)
    space = pages.get_space(visitor.reach, data["space"])
    warnings = checks.list_warnings(visitor.identity, visitor.reach, space, name, data["text"])
    return render(request, "parts/warnings.html", {"warnings": warnings})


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
    with timezone.override(people.get_preferences(request.user.main).timezone):
        return render(request, "agenda/arrivals.html")


@require_sign_in("POST")
def dismiss(request: PageRequest) -> HttpResponse:
    outbox.dismiss(request.visitor.identity, forms.read(request, forms.ItemForm)["id"])
    return render(request, "agenda/arrivals.html")


def _run_command(request: PageRequest, line: str) -> str:
    """Run a command, and return its reply as plain text or raise its refusal."""
    reply = commands.run(request.visitor.identity.speaker, turns.AGENDA, line)
    if reply.problem:
        raise notices.explain_reply(reply)
    return markup.strip_markup(reply.text)
