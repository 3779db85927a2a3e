"""The team's record as a timeline."""

from django.http import HttpResponse
from django.shortcuts import render

from bot.access import rights
from bot.actions import record
from bot.actions.record import Verdict
from bot.chat import notices
from memory.spaces.entries import EntryKind, EntryState
from webadmin import forms
from webadmin.visitor import PageRequest, build_pager, reload_page, require_sign_in

ENTRIES = 30
SETTLED = {
    Verdict.KEEP: "Settled. The entry stands.",
    Verdict.ACCEPT: "Settled. The objection has taken its place.",
    Verdict.CLOSE: "Closed.",
}


@require_sign_in()
def show_timeline(request: PageRequest) -> HttpResponse:
    visitor, data = request.visitor, forms.read(request, forms.RecordFilterForm)
    spaces = visitor.select_spaces(data["where"])
    wanted = record.Filter(data["q"], spaces, data["kind"], data["state"], history=True)
    found = record.list_entries(visitor.identity, visitor.reach, wanted)
    page = found[data["offset"] : data["offset"] + ENTRIES]
    managed = {s for s in {each.item.space for each in page} if rights.manages(visitor.identity, s)}
    context = {
        "rows": [
            {
                "entry": each,
                "where": visitor.reach.names[each.item.space],
                "settles": each.item.space in managed
                or rights.is_author(visitor.identity, each.item),
            }
            for each in page
        ],
        "pager": build_pager(data["offset"], ENTRIES, len(found)),
        "kinds": [kind for kind in EntryKind if kind != EntryKind.OBJECTION],
        "states": list(EntryState),
        "notes": record.list_notes(visitor.reach),
        "narrowed": any(data.values()),
    }
    template = "decisions/found.html" if request.htmx else "decisions/page.html"
    return render(request, template, context)


@require_sign_in("POST")
def dispute(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.FactForm)
    record.dispute(request.visitor.identity, request.visitor.reach, data["id"], data["text"])
    notes = notices.list_redaction_notes(data["text"])
    return reload_page(request, "Disputed, until its author or a moderator settles it.", notes)


@require_sign_in("POST")
def settle(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.VerdictForm)
    verdict = data["verdict"]
    record.settle(request.visitor.identity, request.visitor.reach, data["id"], verdict)
    return reload_page(request, SETTLED[verdict])
