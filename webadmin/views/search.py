"""Search as you type."""

import time
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from bot.actions import recall
from memory.search.snippets import snippet
from webadmin.visitor import Visit, days, is_partial, page, typed

RESULTS = 30


@page()
def search(request: Visit) -> HttpResponse:
    query = typed(request, "q")
    context = {"query": query, "kinds": recall.KINDS} | (_found(request, query) if query else {})
    return render(request, f"search/{'results' if is_partial(request) else 'page'}.html", context)


def _found(request: Visit, query: str) -> dict[str, Any]:
    me, started = request.me, time.perf_counter()
    spaces, kind = me.spaces(typed(request, "where")), typed(request, "kind")
    if not spaces:
        return {}
    hits = recall.search(
        me.identity,
        query,
        limit=RESULTS,
        kinds=[kind] if kind else [],
        reach=me.reach,
        author=typed(request, "author"),
        spaces=spaces,
        **days(request),
    )
    took = (time.perf_counter() - started) * 1000
    sources = recall.make_sources([hit.item for hit in hits], me.reach)
    results = [
        {"hit": hit, "source": source, "pieces": snippet(hit.item.text, query)}
        for hit, source in zip(hits, sources, strict=True)
    ]
    return {"results": results, "took": took, "notes": recall.list_search_notes()}
