"""Documents and imports: bringing them in, seeing how they went, and taking everything out."""

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from bot.access import limits, rights
from bot.actions import documents, inbox
from bot.actions.imports import learn, run, uploads
from bot.errors import ErrorCode, Refused
from bot.models import ImportState
from webadmin.visitor import Visit, go, is_partial, number, page, pager, typed

PAGE = 30
PARTS = 40


@page()
def listing(request: Visit) -> HttpResponse:
    me, offset = request.me, number(request, "offset") or 0
    dropped = inbox.list_statuses(me.identity)
    shown = {(each.space, each.id) for each in dropped}
    stored = [
        each
        for each in documents.list_documents(me.reach.spaces)
        if (each.space, each.id) not in shown
    ]
    found = sorted([*dropped, *stored], key=lambda each: -each.at.timestamp() if each.at else -1e18)
    context = {
        "documents": [(each, me.reach.names[each.space]) for each in found[offset : offset + PAGE]],
        "pager": pager(offset, PAGE, len(found)),
        "inbox": inbox.get_folder(me.identity),
    }
    return render(request, f"files/{'documents' if is_partial(request) else 'page'}.html", context)


@page()
def document(request: Visit, id: str) -> HttpResponse:
    me = request.me
    found = documents.get(me.reach, id, request.GET.get("space", ""))
    parts, description = documents.read_contents(found)
    if not parts:  # Its last passage has just been forgotten, or it could not be read.
        return redirect("files")
    around = typed(request, "around")
    position = next((at for at, part in enumerate(parts) if part.id == around), 0)
    offset = position // PARTS * PARTS if around else number(request, "offset") or 0
    context = {
        "document": found,
        "where": me.reach.names[found.space],
        "description": description,
        "parts": [
            (p, p.author.removeprefix(found.name).lstrip(", "))
            for p in parts[offset : offset + PARTS]
        ],
        "around": around,
        "pager": pager(offset, PARTS, len(parts)),
        "removable": documents.may_forget(me.identity, found),
    }
    return render(request, "files/document.html", context)


@page("POST")
def forget(request: Visit, id: str) -> HttpResponse:
    found = documents.get(request.me.reach, id, request.GET.get("space", ""))
    gone = documents.forget(request.me.identity, found)
    return go(request, reverse("files"), " ".join(["Forgotten.", *inbox.describe_originals(gone)]))


@page("POST")
def paste(request: Visit) -> HttpResponse:
    result = documents.add_text(request.me.identity, typed(request, "text"), typed(request, "name"))
    return go(request, reverse("files"), documents.describe_result(result))


@page("POST")
def upload(request: Visit) -> HttpResponse:
    """One piece of a file. Large files come in several, so that no request need be large."""
    identity, purpose = request.me.identity, typed(request, "purpose")
    piece = request.FILES.get("file")
    if piece is None or isinstance(piece, list):
        raise Refused(ErrorCode.INVALID, "Choose a file.")
    rights.require_unpaused(identity)
    start = number(request, "offset") or 0
    most = documents.MAX_BYTES if purpose == "document" else uploads.MAX_BYTES
    path = uploads.stage(identity, typed(request, "upload"), start, piece.chunks(), most)
    if typed(request, "more"):
        return JsonResponse({})
    try:
        limits.charge(identity, "command")
        if purpose == "document":
            result = documents.add_file(identity, piece.name or "", path.read_bytes())
            return JsonResponse(
                {"message": documents.describe_result(result), "state": result.document.state}
            )
        if typed(request, "dry"):
            return JsonResponse({"message": uploads.dry_run(identity, piece.name or "", path)})
        uploads.submit(identity, piece.name or "", path)
        return JsonResponse({"message": f"{piece.name} has arrived, and is being imported."})
    finally:
        path.unlink(missing_ok=True)


@page()
def history(request: Visit) -> HttpResponse:
    found = run.list_imports(request.me.identity).exclude(state=ImportState.UNDONE)[:PAGE]
    context = {"imports": [(each, learn.is_under_way(each)) for each in found]}
    return render(request, f"files/{'imports' if is_partial(request) else 'history'}.html", context)


@page("POST")
def undo(request: Visit, id: str) -> HttpResponse:
    count = run.take_back(run.get(request.me.identity, id))
    return go(request, reverse("imports"), f"Undone. Items removed: {count:,}.")


@page("GET", "POST")
def learn_from_import(request: Visit, id: str) -> HttpResponse:
    record = run.get(request.me.identity, id)
    if request.method == "POST":
        learn.begin(record)
        return go(request, reverse("imports"), "Learning has begun. It goes on in the background.")
    context = {"record": record, "estimate": learn.estimate(record)}
    return render(request, "files/learn.html", context)
