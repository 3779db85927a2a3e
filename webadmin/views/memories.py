"""Facts, insights and lessons as cards, and each one's receipt."""

import re
from collections import Counter
from collections.abc import Iterable

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from bot.access import rights
from bot.actions import documents, facts, forgetting, inbox, pages, recall, sessions
from bot.chat import notices
from bot.core import services
from bot.errors import ErrorCode, Refused
from memory.errors import Conflict
from memory.index.terms import fold
from memory.kinds import ItemKind
from webadmin import forms
from webadmin.templatetags.site import build_url
from webadmin.visitor import PageRequest, build_pager, redirect_to, reload_page, require_sign_in

CARDS = 24
SUGGESTED = 100


@require_sign_in()
def list_memories(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.MemoryFilterForm)
    offset = data["offset"]
    wanted = facts.Filter(
        kinds=[each for each in facts.CARD_KINDS if data["kind"] in {"", each}],
        spaces=visitor.select_spaces(data["where"]),
        category=data["category"],
        entity=data["entity"],
        topic=data["topic"],
        tier=data["tier"],
        importance=data["importance"],
        history=data["history"],
        since=data["since"],
        until=data["until"],
    )
    every = facts.list_cards(visitor.reach, facts.Filter(history=True))
    words = fold(data["q"]).split()
    found = [
        card
        for card in every
        if wanted.admits(card) and _has_words(f"{card.item.text} {card.item.author}", words)
    ]
    context = {
        "cards": found[offset : offset + CARDS],
        "pager": build_pager(offset, CARDS, len(found)),
        "any": bool(every),
        "kinds": facts.CARD_KINDS,
        "categories": _list_commonest(
            card.category for card in every if card.item.kind == ItemKind.FACT
        ),
        "entities": _list_commonest(name for card in every for name in card.entities),
        "topics": _list_commonest(name for card in every for name in card.topics),
        "narrowed": any(
            value for name, value in request.GET.items() if name not in {"q", "offset"}
        ),
    }
    template = "memories/found.html" if request.htmx else "memories/list.html"
    return render(request, template, context)


@require_sign_in()
def open_item(request: PageRequest) -> HttpResponse:
    """Show the item behind a card, a source or a search result, or redirect to its page."""
    visitor = request.visitor
    item = recall.get_item(visitor.reach, forms.read(request, forms.ItemForm)["id"])
    if item.session:
        around = item.id
        if item.kind == ItemKind.SUMMARY and item.sources:
            around = item.sources[0].id
        return redirect(build_url("session", item.session, around=around))
    document = str(item.details.get("document", ""))
    if item.kind == ItemKind.DOCUMENT and re.fullmatch("[0-9a-z]+", document):
        return redirect(build_url("document", document, space=item.space, around=item.id))
    if item.kind in {ItemKind.PROFILE, ItemKind.WORKFLOW}:
        return redirect(build_url("editor", pages.find_page(item), space=item.space))
    context = {
        "item": item,
        "where": visitor.reach.names[item.space],
        "changeable": rights.may_change(visitor.identity, item),
    }
    if item.kind in facts.CARD_KINDS:
        receipt = facts.get_receipt(visitor.reach, item.id)
        context |= {
            "receipt": receipt,
            "sources": recall.make_sources(receipt.sources, visitor.reach),
        }
    return render(request, "memories/item.html", context)


@require_sign_in("POST")
def remember(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.FactForm)
    facts.remember(request.visitor.identity, data["text"])
    notes = notices.list_redaction_notes(data["text"])
    return redirect_to(request, reverse("memories"), "Remembered in your private memory.", notes)


@require_sign_in("POST")
def correct(request: PageRequest) -> HttpResponse:
    identity, reach = request.visitor.identity, request.visitor.reach
    data = forms.read(request, forms.FactForm)
    try:
        facts.correct(identity, reach, data["id"], data["text"], version=data["version"])
    except Conflict:
        (card,) = facts.make_cards(reach, [facts.get(reach, data["id"])])
        context = {"card": card, "text": data["text"], "conflict": True}
        return render(request, "memories/correct.html", context, status=409)
    return reload_page(request, "Corrected.", notices.list_redaction_notes(data["text"]))


@require_sign_in("POST")
def pin(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.PinForm)
    facts.pin(request.visitor.identity, request.visitor.reach, data["id"], data["pinned"])
    return reload_page(request, "Pinned, so it won't fade." if data["pinned"] else "Unpinned.")


@require_sign_in("POST")
def undo(request: PageRequest) -> HttpResponse:
    identity, reach = request.visitor.identity, request.visitor.reach
    data = forms.read(request, forms.UndoForm)
    try:
        undone = facts.undo(identity, reach, data["id"], data["change"], data["version"])
    except Conflict as error:
        return reload_page(request, "", [str(error)])
    if undone in {"added", "superseded"}:
        return redirect_to(request, reverse("memories"), "Undone. The fact is gone.")
    return reload_page(request, "Undone.")


@require_sign_in()
def preview_forgetting(request: PageRequest) -> HttpResponse:
    """Say what would go with an item, a session or a document, for the confirmation."""
    reach, data = request.visitor.reach, forms.read(request, forms.DependentsForm)
    if data["session"]:
        items = sessions.list_contents(sessions.get(reach, data["session"]))
    elif data["document"]:
        items, _ = documents.read_contents(documents.get(reach, data["document"], data["space"]))
    else:
        items = [recall.get_item(reach, data["id"])]
    return JsonResponse({"text": forgetting.describe_dependents(forgetting.preview(reach, items))})


@require_sign_in("POST")
def forget(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.ForgetForm)
    gone = forgetting.forget(request.visitor.identity, request.visitor.reach, [data["id"]])
    toast = " ".join(
        ["Forgotten, with all that was made from it.", *inbox.describe_originals(gone)]
    )
    if data["leave"]:
        return redirect_to(request, reverse("memories"), toast)
    return reload_page(request, toast)


@require_sign_in("POST")
def consolidate(request: PageRequest) -> HttpResponse:
    if services.get_upkeep_model() is None:
        raise Refused(ErrorCode.CONFLICT, facts.NO_MODEL)
    return reload_page(
        request, facts.describe_consolidation(facts.consolidate(request.visitor.identity))
    )


def _has_words(text: str, words: list[str]) -> bool:
    return not words or all(map(fold(text).__contains__, words))


def _list_commonest(names: Iterable[str]) -> list[str]:
    return sorted(name for name, _ in Counter(names).most_common(SUGGESTED))
