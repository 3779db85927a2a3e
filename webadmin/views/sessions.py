"""The list of sessions, and one session's transcript."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import rights
from bot.access.audience import Reach
from bot.actions import recall, sessions
from memory import Item, Session
from webadmin import forms
from webadmin.templatetags.site import PLATFORMS
from webadmin.visitor import Visit, go, page, pager

SESSIONS = 25
MESSAGES = 50
COMPACT_SECONDS = 2
STATES = {"active": False, "archived": True}


def rows(reach: Reach, found: Iterable[Session]) -> list[dict[str, Any]]:
    return [vars(session) | {"where": reach.names[session.space]} for session in found]


def with_sources(reach: Reach, items: Iterable[Item]) -> list[dict[str, Any]]:
    return [
        {"item": item, "sources": recall.make_sources(recall.list_cited(reach, item), reach)}
        for item in items
    ]


@page()
def listing(request: Visit) -> HttpResponse:
    me = request.me
    data = forms.read(request, forms.SessionFilterForm)
    offset = data["offset"]
    wanted = sessions.Filter(
        me.select_spaces(data["where"]),
        data["platform"],
        archived=STATES.get(data["state"]),
        since=data["since"],
        until=data["until"],
    )
    found, total = sessions.list_sessions(me.reach, wanted, offset, SESSIONS)
    context = {
        "sessions": rows(me.reach, found),
        "pager": pager(offset, SESSIONS, total),
        "platforms": PLATFORMS,
        "filtered": any(request.GET.values()),
    }
    template = "sessions/found.html" if request.htmx else "sessions/list.html"
    return render(request, template, context)


@page()
def transcript(request: Visit, id: str) -> HttpResponse:
    me = request.me
    data = forms.read(request, forms.TranscriptForm)
    around = data["around"]
    session = sessions.get(me.reach, id)
    shown = sessions.read_messages(me.reach, session, data["offset"], MESSAGES, around)
    manages = rights.manages(me.identity, session.space)
    said = with_sources(me.reach, shown.items)
    for each in said:
        each["removable"] = manages or rights.is_author(me.identity, each["item"])
    context = {
        "session": rows(me.reach, [session])[0],
        "said": said,
        "summary": sessions.get_summary_beside(me.reach, session, shown.items),
        "pager": pager(shown.offset, MESSAGES, shown.total),
        "around": around,
        "manages": manages,
    }
    return render(request, "sessions/transcript.html", context)


@page("POST")
def rename(request: Visit, id: str) -> HttpResponse:
    data = forms.read(request, forms.RenameForm)
    sessions.rename(request.me.identity, sessions.get(request.me.reach, id), data["title"])
    return go(request, reverse("session", args=[id]), "Renamed.")


@page("POST")
def archive(request: Visit, id: str) -> HttpResponse:
    archived = forms.read(request, forms.ArchiveForm)["archived"]
    sessions.set_archived(request.me.identity, sessions.get(request.me.reach, id), archived)
    toast = "Archived. It stays searchable." if archived else "Reopened."
    return go(request, reverse("session", args=[id]), toast)


@page("POST")
def compact(request: Visit, id: str) -> HttpResponse:
    """One slice. While there is more, the reply shows the progress and asks for the next."""
    session = sessions.get(request.me.reach, id)
    report = sessions.compact(request.me.identity, session, COMPACT_SECONDS)
    done = forms.read(request, forms.CompactForm)["done"] + report.summarised
    if not report.finished:
        return render(request, "sessions/progress.html", {"session": session, "done": done})
    toast = f"Messages summarised: {done:,}." if done else "The summary is up to date."
    return go(request, reverse("session", args=[id]), toast)


@page("POST")
def delete(request: Visit, id: str) -> HttpResponse:
    sessions.delete(request.me.identity, sessions.get(request.me.reach, id))
    return go(request, reverse("sessions"), "The session is forgotten.")
