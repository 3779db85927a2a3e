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
from webadmin.templatetags.site import link
from webadmin.visitor import Visit, days, go, is_partial, number, page, pager, stay, typed

CARDS = 24
SUGGESTED = 100


@page()
def listing(request: Visit) -> HttpResponse:
    me, offset, kind = request.me, number(request, "offset") or 0, typed(request, "kind")
    wanted = facts.Filter(
        [each for each in facts.CARD_KINDS if kind in {"", each}],
        me.spaces(typed(request, "where")),
        typed(request, "category"),
        typed(request, "entity"),
        typed(request, "topic"),
        typed(request, "tier"),
        number(request, "importance") or 0,
        history=bool(typed(request, "history")),
        **days(request),
    )
    every = facts.list_cards(me.reach, facts.Filter(history=True))
    words = typed(request, "q").casefold()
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
    return render(request, f"memories/{'found' if is_partial(request) else 'list'}.html", context)


@page()
def open_item(request: Visit) -> HttpResponse:
    """Where a card, a source or a search result leads."""
    me = request.me
    item = recall.get_item(me.reach, typed(request, "id"))
    if item.session:
        start = item.sources[0] if item.kind == "summary" and item.sources else item
        return redirect(link("session", item.session, around=start.id))
    if item.kind == "document" and re.fullmatch(
        "[0-9a-z]+", document := str(item.details.get("document", ""))
    ):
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
    facts.remember(request.me.identity, _text(request))
    return go(request, reverse("memories"), "Remembered in your private memory.")


@page("POST")
def correct(request: Visit) -> HttpResponse:
    facts.correct(request.me.identity, request.me.reach, typed(request, "id"), _text(request))
    return stay(request, "Corrected.")


@page("POST")
def pin(request: Visit) -> HttpResponse:
    pinned = typed(request, "pinned") != "no"
    facts.pin(request.me.identity, request.me.reach, typed(request, "id"), pinned)
    return stay(request, "Pinned, so it won't fade." if pinned else "Unpinned.")


@page("POST")
def undo(request: Visit) -> HttpResponse:
    undone = facts.undo(request.me.identity, request.me.reach, typed(request, "id"))
    if undone in {"added", "superseded"}:
        return go(request, reverse("memories"), "Undone. The fact is gone.")
    return stay(request, "Undone.")


@page("POST")
def forget(request: Visit) -> HttpResponse:
    gone = forgetting.forget(request.me.identity, request.me.reach, [typed(request, "id")])
    toast = " ".join(
        ["Forgotten, with all that was made from it.", *inbox.describe_originals(gone)]
    )
    return (
        go(request, reverse("memories"), toast) if "leave" in request.POST else stay(request, toast)
    )


@page("POST")
def consolidate(request: Visit) -> HttpResponse:
    if services.get_upkeep_model() is None:
        raise Refused(ErrorCode.CONFLICT, facts.NO_MODEL)
    return stay(request, facts.describe_consolidation(facts.consolidate(request.me.identity)))


def _text(request: Visit) -> str:
    return typed(request, "text").replace("\r\n", "\n")


def _commonest(names: Iterable[str]) -> list[str]:
    return sorted(name for name, _ in Counter(names).most_common(SUGGESTED))
