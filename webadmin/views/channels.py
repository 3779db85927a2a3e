"""The memory of the channels that a person can read."""

from django.http import Http404, HttpResponse
from django.shortcuts import render

from bot.access import rights
from bot.actions import facts, pages, recall, sessions
from bot.models import Channel
from webadmin.views.sessions import rows
from webadmin.visitor import Visit, page

RECENT = 8
FACTS = 8


@page()
def listing(request: Visit) -> HttpResponse:
    known = Channel.objects.in_bulk([space.path for space, _ in request.me.channels])
    channels = [
        {
            "channel": known[space.path],
            "name": name,
            "stats": recall.get_stats(request.me.reach, space),
        }
        for space, name in request.me.channels
    ]
    return render(request, "channels/list.html", {"channels": channels})


@page()
def channel(request: Visit, path: str) -> HttpResponse:
    me = request.me
    space = pages.get_space(me.reach, path)
    if space.personal:
        raise Http404
    recent, _ = sessions.list_sessions(me.reach, sessions.Filter([space]), 0, RECENT)
    manages = rights.manages(me.identity, space)
    context = {
        "channel": Channel.objects.get(path=space.path),
        "name": me.reach.names[space],
        "manages": manages,
        "pages": {name: pages.read(me.reach, path, name).text for name in ("profile", "workflows")},
        "facts": facts.list_current(me.reach, [space])[:FACTS],
        "sessions": rows(me.reach, recent),
    }
    return render(request, "channels/channel.html", context)
