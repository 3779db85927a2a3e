"""The memory of the channels that a person can read."""

from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import outages, rights
from bot.actions import answer_report, facts, instructions, pages, recall, sessions
from bot.actions.backfill import control, learning
from bot.chat import notices
from bot.chat.commands import channel as commands
from bot.chat.commands.instructions import PLACES, change
from bot.models import Channel
from memory.spaces.instructions import MAX_CHARS, Scope
from webadmin import forms
from webadmin.views.sessions import build_rows
from webadmin.visitor import PageRequest, redirect_to, require_sign_in

RECENT = 8
FACTS = 8


@require_sign_in()
def list_channels(request: PageRequest) -> HttpResponse:
    known = Channel.objects.in_bulk([space.path for space, _ in request.visitor.channels])
    channels = [
        {
            "channel": known[space.path],
            "name": name,
            "problem": outages.describe_listening(known[space.path]),
            "progress": control.list_lines(known[space.path]),
            "stats": recall.get_stats(request.visitor.reach, space),
        }
        for space, name in request.visitor.channels
    ]
    problems = [*outages.list_problems(request.visitor.identity), *request.visitor.reach.notes]
    return render(request, "channels/list.html", {"channels": channels, "problems": problems})


@require_sign_in()
def show_channel(request: PageRequest, path: str) -> HttpResponse:
    visitor = request.visitor
    channel = _get_channel(request, path)
    space = channel.space
    context = {
        "channel": channel,
        "manages": rights.manages(visitor.identity, space),
        "problem": outages.describe_listening(channel),
        "backfill": control.get(channel),
        "progress": control.list_lines(channel) + learning.list_lines(channel),
    }
    if request.htmx:
        return render(request, "channels/switches.html", context)
    recent, _ = sessions.list_sessions(visitor.reach, sessions.Filter([space]), 0, RECENT)
    writable = {
        Scope.TEAM: rights.manages_team(visitor.identity, channel),
        Scope.CHANNEL: context["manages"],
    }
    context |= {
        "instructions": [
            {"scope": scope, "place": PLACES[scope], "file": file, "writable": writable[scope]}
            for scope, file in reversed(instructions.read(space).items())
        ],
        "most_instruction_chars": MAX_CHARS,
        "name": visitor.reach.names[space],
        "report": answer_report.build(channel, visitor.reach) if context["manages"] else None,
        "pages": {
            name: pages.read(visitor.reach, path, name).text for name in ("profile", "workflows")
        },
        "facts": facts.list_current(visitor.reach, [space])[:FACTS],
        "sessions": build_rows(visitor.reach, recent),
    }
    return render(request, "channels/channel.html", context)


@require_sign_in("POST")
def switch(request: PageRequest, path: str) -> HttpResponse:
    data = forms.validate(forms.SwitchForm(request.GET))
    channel = _get_channel(request, path)
    commands.give_from_site(request.visitor.identity, channel, data["name"], data["words"])
    return redirect_to(request, reverse("channel", args=[path]), "Done.")


@require_sign_in("POST")
def instruct(request: PageRequest, path: str) -> HttpResponse:
    data = forms.read(request, forms.InstructionsForm)
    identity, channel = request.visitor.identity, _get_channel(request, path)
    said = change(identity, channel, data["scope"], data["text"], data["version"])
    commands.announce(identity, channel, said)
    return redirect_to(
        request,
        reverse("channel", args=[path]),
        "Saved.",
        notices.list_redaction_notes(data["text"]),
    )


@require_sign_in()
def estimate_learning(request: PageRequest, path: str) -> HttpResponse:
    """Say what learning from the backfill would cost, for the confirmation."""
    channel = _get_channel(request, path)
    rights.require_manager(request.visitor.identity, channel.space)
    return JsonResponse({"text": learning.describe(learning.estimate(channel))})


def _get_channel(request: PageRequest, path: str) -> Channel:
    space = pages.get_space(request.visitor.reach, path)
    if space.is_personal:
        raise Http404
    return Channel.objects.get(path=space.path)
