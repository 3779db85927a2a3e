"""The list of sessions, and one session's transcript."""

from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import rights
from bot.access.audience import Reach
from bot.actions import recall, sessions
from bot.chat import notices
from memory import Item, Session
from webadmin import forms
from webadmin.templatetags.site import PLATFORMS
from webadmin.visitor import PageRequest, build_pager, redirect_to, require_sign_in

SESSIONS = 25
MESSAGES = 50
COMPACT_SECONDS = 2
STATES = {"active": False, "archived": True}


def build_rows(reach: Reach, found: Iterable[Session]) -> list[dict[str, Any]]:
    return [vars(session) | {"where": reach.names[session.space]} for session in found]


def attach_sources(reach: Reach, items: Iterable[Item]) -> list[dict[str, Any]]:
    return [
        {"item": item, "sources": recall.make_sources(recall.list_sources(reach, item), reach)}
        for item in items
    ]


@require_sign_in()
def list_sessions(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.SessionFilterForm)
    offset = data["offset"]
    wanted = sessions.Filter(
        visitor.select_spaces(data["where"]),
        data["platform"],
        archived=STATES.get(data["state"]),
        since=data["since"],
        until=data["until"],
    )
    found, total = sessions.list_sessions(visitor.reach, wanted, offset, SESSIONS)
    context = {
        "sessions": build_rows(visitor.reach, found),
        "pager": build_pager(offset, SESSIONS, total),
        "platforms": PLATFORMS,
        "filtered": any(request.GET.values()),
    }
    template = "sessions/found.html" if request.htmx else "sessions/list.html"
    return render(request, template, context)


@require_sign_in()
def show_transcript(request: PageRequest, id: str) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.TranscriptForm)
    around = data["around"]
    session = sessions.get(visitor.reach, id)
    shown = sessions.read_messages(visitor.reach, session, data["offset"], MESSAGES, around)
    manages = rights.manages(visitor.identity, session.space)
    said = attach_sources(visitor.reach, shown.items)
    for each in said:
        each["removable"] = manages or rights.is_author(visitor.identity, each["item"])
    context = {
        "session": build_rows(visitor.reach, [session])[0],
        "said": said,
        "summary": sessions.get_summary_beside(visitor.reach, session, shown.items),
        "pager": build_pager(shown.offset, MESSAGES, shown.total),
        "around": around,
        "manages": manages,
    }
    return render(request, "sessions/transcript.html", context)


@require_sign_in("POST")
def rename(request: PageRequest, id: str) -> HttpResponse:
    data = forms.read(request, forms.RenameForm)
    sessions.rename(
        request.visitor.identity, sessions.get(request.visitor.reach, id), data["title"]
    )
    return redirect_to(
        request,
        reverse("session", args=[id]),
        "Renamed.",
        notices.list_redaction_notes(data["title"]),
    )


@require_sign_in("POST")
def archive(request: PageRequest, id: str) -> HttpResponse:
    archived = forms.read(request, forms.ArchiveForm)["archived"]
    sessions.set_archived(
        request.visitor.identity, sessions.get(request.visitor.reach, id), archived
    )
    toast = "Archived. It stays searchable." if archived else "Reopened. It stays open."
    return redirect_to(request, reverse("session", args=[id]), toast)


@require_sign_in("POST")
def compact(request: PageRequest, id: str) -> HttpResponse:
    """Compact one slice. While there is more, the reply shows progress and asks for the next."""
    session = sessions.get(request.visitor.reach, id)
    report = sessions.compact(request.visitor.identity, session, COMPACT_SECONDS)
    done = forms.read(request, forms.CompactForm)["done"] + report.summarised
    if not report.finished:
        return render(request, "sessions/progress.html", {"session": session, "done": done})
    toast = f"Messages summarised: {done:,}." if done else "The summary is up to date."
    return redirect_to(request, reverse("session", args=[id]), toast)


@require_sign_in("POST")
def delete(request: PageRequest, id: str) -> HttpResponse:
    sessions.delete(request.visitor.identity, sessions.get(request.visitor.reach, id))
    return redirect_to(request, reverse("sessions"), "The session is forgotten.")
