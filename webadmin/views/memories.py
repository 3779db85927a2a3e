"""Facts, insights and lessons as cards, and each one's receipt."""

import re
from collections import Counter
from collections.abc import Iterable

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from bot.access import rights
from bot.actions import facts, forgetting, inbox, pages, recall
from bot.core import services
from bot.errors import ErrorCode, Refused
from webadmin import forms
from webadmin.templatetags.site import link
from webadmin.visitor import Visit, go, page, pager, stay

CARDS = 24
SUGGESTED = 100


@page()
def listing(request: Visit) -> HttpResponse:
    me = request.me
    data = forms.read(request, forms.MemoryFilterForm)
    offset = data["offset"]
    wanted = facts.Filter(
        kinds=[each for each in facts.CARD_KINDS if data["kind"] in {"", each}],
        spaces=me.select_spaces(data["where"]),
        category=data["category"],
        entity=data["entity"],
        topic=data["topic"],
        tier=data["tier"],
        importance=data["importance"],
        history=data["history"],
        since=data["since"],
        until=data["until"],
    )
    every = facts.list_cards(me.reach, facts.Filter(history=True))
    words = data["q"].casefold()
    found = [
        card
        for card in every
        if wanted.admits(card) and words in f"{card.item.text} {card.item.author}".casefold()
    ]
    context = {
        "cards": found[offset : offset + CARDS],
        "pager": pager(offset, CARDS, len(found)),
        "any": bool(every),
        "kinds": facts.CARD_KINDS,
        "categories": _commonest(card.category for card in every if card.item.kind == "fact"),
        "entities": _commonest(name for card in every for name in card.entities),
        "topics": _commonest(name for card in every for name in card.topics),
        "narrowed": any(
            value for name, value in request.GET.items() if name not in {"q", "offset"}
        ),
    }
    template = "memories/found.html" if request.htmx else "memories/list.html"
    return render(request, template, context)


@page()
def open_item(request: Visit) -> HttpResponse:
    """Where a card, a source or a search result leads."""
    me = request.me
    item = recall.get_item(me.reach, forms.read(request, forms.ItemForm)["id"])
    if item.session:
        start = item.sources[0] if item.kind == "summary" and item.sources else item
        return redirect(link("session", item.session, around=start.id))
    document = str(item.details.get("document", ""))
    if item.kind == "document" and re.fullmatch("[0-9a-z]+", document):
        return redirect(link("document", document, space=item.space, around=item.id))
    if item.kind in {"profile", "workflow"}:
        return redirect(link("editor", pages.find_page(item), space=item.space))
    context = {
        "item": item,
        "where": me.reach.names[item.space],
        "changeable": rights.may_change(me.identity, item),
    }
    if item.kind in facts.CARD_KINDS:
        receipt = facts.get_receipt(me.reach, item.id)
        context |= {"receipt": receipt, "sources": recall.make_sources(receipt.sources, me.reach)}
    return render(request, "memories/item.html", context)


@page("POST")
def remember(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.FactForm)
    facts.remember(request.me.identity, data["text"])
    return go(request, reverse("memories"), "Remembered in your private memory.")


@page("POST")
def correct(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.FactForm)
    facts.correct(request.me.identity, request.me.reach, data["id"], data["text"])
    return stay(request, "Corrected.")


@page("POST")
def pin(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.PinForm)
    facts.pin(request.me.identity, request.me.reach, data["id"], data["pinned"])
    return stay(request, "Pinned, so it won't fade." if data["pinned"] else "Unpinned.")


@page("POST")
def undo(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.ItemForm)
    undone = facts.undo(request.me.identity, request.me.reach, data["id"])
    if undone in {"added", "superseded"}:
        return go(request, reverse("memories"), "Undone. The fact is gone.")
    return stay(request, "Undone.")


@page("POST")
def forget(request: Visit) -> HttpResponse:
    data = forms.read(request, forms.ForgetForm)
    gone = forgetting.forget(request.me.identity, request.me.reach, [data["id"]])
    toast = " ".join(
        ["Forgotten, with all that was made from it.", *inbox.describe_originals(gone)]
    )
    if data["leave"]:
        return go(request, reverse("memories"), toast)
    return stay(request, toast)


@page("POST")
def consolidate(request: Visit) -> HttpResponse:
    if services.get_upkeep_model() is None:
        raise Refused(ErrorCode.CONFLICT, facts.NO_MODEL)
    return stay(request, facts.describe_consolidation(facts.consolidate(request.me.identity)))


def _commonest(names: Iterable[str]) -> list[str]:
    return sorted(name for name, _ in Counter(names).most_common(SUGGESTED))
