"""Search as you type."""

import time
from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from bot.actions import matches, recall, sessions
from memory import Hit, Session
from memory.errors import NotFound
from memory.search.snippets import make_snippet
from webadmin import forms
from webadmin.views.sessions import attach_sources, build_rows
from webadmin.visitor import PageRequest, Visitor, build_pager, require_sign_in

RESULTS = 30
LOOSE = 10
TITLES = 10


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


def read_filters(visitor: Visitor, data: dict[str, Any]) -> dict[str, Any]:
    """Return the filters that are set on the page, as the fields of a `Query`."""
    spaces = visitor.select_spaces(data["where"])
    if not spaces:
        raise NotFound("That channel is not one that you can read now.")
    filters = {name: data[name] for name in ("author", "since", "until")}
    filters["kinds"] = [data["kind"]] if data["kind"] else []
    filters["spaces"] = spaces if data["where"] else []
    return {name: value for name, value in filters.items() if value}


def _find_results(visitor: Visitor, data: dict[str, Any]) -> dict[str, Any]:
    started = time.perf_counter()
    query = data["q"]
    try:
        filters = read_filters(visitor, data)
    except NotFound as error:
        return {"notes": [str(error)]}
    found = matches.find_all(visitor.identity, query, reach=visitor.reach, **filters)
    total = len(found.close)
    offset = min(data["offset"], max(total - 1, 0) // RESULTS * RESULTS)
    is_last = offset + RESULTS >= total
    titled, titles = list[Session](), 0
    if not (offset or data["kind"] or data["author"]):
        wanted = sessions.Filter(
            filters.get("spaces"), since=data["since"], until=data["until"], title=query
        )
        titled, titles = sessions.list_sessions(visitor.reach, wanted, 0, TITLES)
    return {
        "took": (time.perf_counter() - started) * 1000,
        "results": _describe_hits(visitor, found.close[offset : offset + RESULTS], query),
        "loose": _describe_hits(visitor, found.loose[:LOOSE] if is_last else [], query),
        "is_whole": found.is_whole,
        "pager": build_pager(offset, RESULTS, total),
        "sessions": build_rows(visitor.reach, titled),
        "titles": titles,
        "notes": recall.list_search_notes(visitor.reach),
    }


def _describe_hits(visitor: Visitor, hits: Sequence[Hit], query: str) -> list[dict[str, Any]]:
    sources = recall.make_sources([hit.item for hit in hits], visitor.reach)
    return [
        {"hit": hit, "source": source, "pieces": make_snippet(hit.item.text, query)}
        for hit, source in zip(hits, sources, strict=True)
    ]
