"""Editing the profile, workflows, commands, snippets and preferences."""

from dataclasses import dataclass
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from bot.access import people, rights
from bot.actions import pages
from memory import Space
from memory.errors import Conflict
from memory.spaces.preferences import KNOWN
from webadmin import forms, markdown
from webadmin.templatetags.site import link
from webadmin.visitor import Visit, go, page


@dataclass(frozen=True)
class Page:
    purpose: str
    example: str


@dataclass
class PreferenceField:
    stored: str
    value: str
    conflict: bool = False


PAGES = {
    "profile": Page(
        "What Rosemary should always keep in mind. It is part of every answer here.",
        "I work on the payments team, in Lisbon.\n\nI like short answers, with the command first.",
    ),
    "workflows": Page(
        "Steps that Rosemary follows when a message calls for them. Begin each with ## and a name.",
        "## Release\n\n1. Tag the commit.\n2. Write the notes.\n3. Tell #announcements.",
    ),
    "commands": Page(
        "Commands worth keeping, recalled when you ask for one. Begin each with ## and a name.",
        "## Tail the logs\n\n`journalctl -fu rosemary`",
    ),
    "snippets": Page(
        "Text and code that you reuse, recalled when it fits. Begin each with ## and a name.",
        "## Out of office\n\nI'm away until Monday. For anything urgent, ask in #support.",
    ),
}


@page("GET", "POST")
def editor(request: Visit, name: str) -> HttpResponse:
    if name not in PAGES:
        raise Http404
    me = request.me
    data = forms.read(request, forms.EditorForm)
    space = pages.get_space(me.reach, data["space"])
    conflict = False
    if request.method == "POST":
        try:
            pages.write(me.identity, space, name, data["text"], data["version"])
            return go(request, link("editor", name, space=space), "Saved.")
        except Conflict:
            conflict = True
    file = pages.read(me.reach, space.path, name)
    context = _frame(request, name, space) | {
        "file": file,
        "text": data["text"] if conflict else file.text,
        "conflict": conflict,
        "writable": rights.manages(me.identity, space),
        "about": PAGES[name],
    }
    template = "editors/form.html" if request.htmx else "editors/page.html"
    return render(request, template, context, status=409 if conflict else 200)


@page("POST")
def preview(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.PreviewForm)
    return HttpResponse(markdown.render(data["text"]))


@page("GET", "POST")
def preferences(request: Visit) -> HttpResponse:
    """Only the fields that were changed are saved, so an edit to another one survives."""
    identity = request.me.identity
    stored = pages.read_preferences(identity)
    fields = {}
    for key in KNOWN:
        value = str(stored.get(key) or "")
        fields[key] = PreferenceField(stored=value, value=value)
    conflict = False
    if request.method == "POST":
        data = forms.read(request, forms.PreferencesForm)
        changes = {}
        for key, field in fields.items():
            new, old = data[key], data[f"was_{key}"]
            if new != old:
                changes[key] = new or None
                field.value = new
                field.conflict = field.stored.strip() not in {new, old}
        conflict = any(field.conflict for field in fields.values())
        if not conflict:
            pages.update_preferences(identity, changes)
            return go(request, reverse("preferences"), "Saved.")
    context = _frame(request, "preferences", identity.space) | {
        "fields": fields,
        "others": {key: value for key, value in stored.items() if key not in KNOWN}.items(),
        "zones": _zones(),
    }
    template = "editors/preferences_form.html" if request.htmx else "editors/preferences.html"
    return render(request, template, context, status=409 if conflict else 200)


def _frame(request: Visit, name: str, space: Space) -> dict[str, Any]:
    return {
        "name": name,
        "names": list(PAGES),
        "space": space,
        "where": request.me.reach.names[space],
        "identities": people.list_linked(request.me.identity),
    }


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())
