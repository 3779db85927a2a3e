"""Editing the profile, workflows, commands, snippets and preferences."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django_htmx.http import trigger_client_event

from bot.access import people, rights
from bot.actions import pages
from bot.assistant import time_zones
from bot.chat import notices
from memory import Space
from memory.dates import zones
from memory.errors import Conflict
from memory.spaces.preferences import KNOWN
from webadmin import forms, markdown
from webadmin.visitor import PageRequest, require_sign_in


@dataclass(frozen=True)
class PageHelp:
    purpose: str
    example: str


@dataclass
class PreferenceField:
    was: str  # What `value` is compared with, to tell whether the person changed it.
    value: str
    conflict: bool = False


PAGES = {
    "profile": PageHelp(
        "What the assistant should always keep in mind. It is part of every answer here.",
        "I work on the payments team, in Lisbon.\n\nI like short answers, with the command first.",
    ),
    "workflows": PageHelp(
        "Steps to follow when a message calls for them. Begin each with ## and a name.",
        "## Release\n\n1. Tag the commit.\n2. Write the notes.\n3. Tell #announcements.",
    ),
    "commands": PageHelp(
        "Commands worth keeping, recalled when you ask for one. Begin each with ## and a name.",
        "## Tail the logs\n\n`journalctl -fu rosemary`",
    ),
    "snippets": PageHelp(
        "Text and code that you reuse, recalled when it fits. Begin each with ## and a name.",
        "## Out of office\n\nI'm away until Monday. For anything urgent, ask in #support.",
    ),
}


@require_sign_in("GET", "POST")
def edit_page(request: PageRequest, name: str) -> HttpResponse:
    if name not in PAGES:
        raise Http404
    visitor = request.visitor
    data = forms.read(request, forms.EditorForm)
    space = pages.get_space(visitor.reach, data["space"])
    written = None
    if request.method == "POST":
        with suppress(Conflict):
            written = pages.write(visitor.identity, space, name, data["text"], data["version"])
    conflict = request.method == "POST" and written is None
    file = pages.read(visitor.reach, space.path, name) if written is None else written
    context = _build_frame_context(request, name, space) | {
        "file": file,
        "text": data["text"] if conflict else file.text,
        "conflict": conflict,
        "notes": [] if conflict else notices.list_redaction_notes(data["text"]),
        "writable": rights.manages(visitor.identity, space),
        "about": PAGES[name],
    }
    template = "editors/form.html" if request.htmx else "editors/page.html"
    return _render_editor(request, template, context, conflict)


@require_sign_in("POST")
def preview(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.PreviewForm)
    return HttpResponse(markdown.render(data["text"]))


@require_sign_in("GET", "POST")
def edit_preferences(request: PageRequest) -> HttpResponse:
    """Show or save the preferences. Only changed fields are saved, so other edits survive."""
    identity = request.visitor.identity
    stored = pages.read_preferences(identity)
    fields = {}
    for key in KNOWN:
        value = str(stored.get(key) or "")
        fields[key] = PreferenceField(was=value, value=value)
    conflict = False
    if request.method == "POST":
        data = forms.read(request, forms.PreferencesForm)
        changes = {}
        for key, field in fields.items():
            new, old = data[key], data[f"was_{key}"]
            if new != old:
                changes[key] = new or None
                field.value = new
                field.conflict = field.was.strip() not in {new, old}
            else:
                field.was = field.value = old  # As the page still shows it.
        conflict = any(field.conflict for field in fields.values())
        if not conflict:
            time_zones.update_preferences(identity, changes)
            for field in fields.values():
                field.was = field.value
    context = _build_frame_context(request, "preferences", identity.space) | {
        "fields": fields,
        "chosen": people.get_preferences(identity),
        "others": {key: value for key, value in stored.items() if key not in KNOWN}.items(),
        "zones": zones.list_names(),
    }
    template = "editors/preferences_form.html" if request.htmx else "editors/preferences.html"
    return _render_editor(request, template, context, conflict)


def _render_editor(
    request: PageRequest, template: str, context: dict[str, Any], conflict: bool
) -> HttpResponse:
    """Show an editor. A save doesn't reload the page, which would lose what is typed meanwhile."""
    response = render(request, template, context, status=409 if conflict else 200)
    if request.method == "POST" and not conflict:
        trigger_client_event(response, "saved")
    return response


def _build_frame_context(request: PageRequest, name: str, space: Space) -> dict[str, Any]:
    return {
        "name": name,
        "names": list(PAGES),
        "space": space,
        "where": request.visitor.reach.names[space],
        "identities": people.list_linked(request.visitor.identity),
    }
