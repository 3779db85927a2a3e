"""Search as you type."""

import time
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from bot.actions import recall
from memory.search.snippets import make_snippet
from webadmin import forms
from webadmin.views.sessions import attach_sources
from webadmin.visitor import PageRequest, Visitor, require_sign_in

RESULTS = 30


@require_sign_in()
def search(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.SearchForm)
    context = {"query": data["q"], "kinds": recall.KINDS}
    if data["q"]:
        context |= _find_results(request.visitor, data)
    template = "search/results.html" if request.htmx else "search/page.html"
    return render(request, template, context)


@require_sign_in()
def show_conversation(request: PageRequest) -> HttpResponse:
    reach = request.visitor.reach
    found = recall.read_conversation(reach, forms.read(request, forms.ItemForm)["id"])
    context = {
        "conversation": found,
        "said": attach_sources(reach, found.messages),
        "around": found.around.id,
    }
    return render(request, "search/conversation.html", context)


def _find_results(visitor: Visitor, data: dict[str, Any]) -> dict[str, Any]:
    started = time.perf_counter()
    query, kind = data["q"], data["kind"]
    spaces = visitor.select_spaces(data["where"])
    if not spaces:
        return {}
    hits = recall.search(
        visitor.identity,
        query,
        limit=RESULTS,
        kinds=[kind] if kind else [],
        reach=visitor.reach,
        author=data["author"],
        spaces=spaces,
        since=data["since"],
        until=data["until"],
    )
    took = (time.perf_counter() - started) * 1000
    sources = recall.make_sources([hit.item for hit in hits], visitor.reach)
    results = [
        {"hit": hit, "source": source, "pieces": make_snippet(hit.item.text, query)}
        for hit, source in zip(hits, sources, strict=True)
    ]
    return {"results": results, "took": took, "notes": recall.list_search_notes()}
