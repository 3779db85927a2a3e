"""The memory of the channels that a person can read."""

from django.http import Http404, HttpResponse
from django.shortcuts import render

from bot.access import rights
from bot.actions import facts, pages, recall, sessions
from bot.models import Channel
from webadmin.views.sessions import build_rows
from webadmin.visitor import PageRequest, require_sign_in

RECENT = 8
FACTS = 8


@require_sign_in()
def list_channels(request: PageRequest) -> HttpResponse:
    known = Channel.objects.in_bulk([space.path for space, _ in request.visitor.channels])
    channels = [
        {
            "channel": known[space.path],
            "name": name,
            "stats": recall.get_stats(request.visitor.reach, space),
        }
        for space, name in request.visitor.channels
    ]
    return render(request, "channels/list.html", {"channels": channels})


@require_sign_in()
def show_channel(request: PageRequest, path: str) -> HttpResponse:
    visitor = request.visitor
    space = pages.get_space(visitor.reach, path)
    if space.is_personal:
        raise Http404
    recent, _ = sessions.list_sessions(visitor.reach, sessions.Filter([space]), 0, RECENT)
    manages = rights.manages(visitor.identity, space)
    context = {
        "channel": Channel.objects.get(path=space.path),
        "name": visitor.reach.names[space],
        "manages": manages,
        "pages": {
            name: pages.read(visitor.reach, path, name).text for name in ("profile", "workflows")
        },
        "facts": facts.list_current(visitor.reach, [space])[:FACTS],
        "sessions": build_rows(visitor.reach, recent),
    }
    return render(request, "channels/channel.html", context)
