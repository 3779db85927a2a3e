"""Documents and imports: bringing them in, seeing how they went, and taking everything out."""

from datetime import UTC, datetime

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from bot.access import limits, rights
from bot.access.limits import RequestKind
from bot.actions import documents, inbox
from bot.actions.imports import learn, run, uploads
from bot.models import ImportState
from webadmin import forms
from webadmin.visitor import PageRequest, build_pager, redirect_to, require_sign_in

PAGE_SIZE = 30
PARTS = 40
UNDATED = datetime.max.replace(tzinfo=UTC)  # Documents with no date are listed first.


@require_sign_in()
def list_documents(request: PageRequest) -> HttpResponse:
    visitor = request.visitor
    offset = forms.read(request, forms.PagingForm)["offset"]
    dropped = inbox.list_statuses(visitor.identity)
    shown = {(each.space, each.id) for each in dropped}
    stored = [
        each
        for each in documents.list_documents(visitor.reach.spaces)
        if (each.space, each.id) not in shown
    ]
    found = sorted([*dropped, *stored], key=lambda each: each.at or UNDATED, reverse=True)
    context = {
        "documents": [
            (each, visitor.reach.names[each.space]) for each in found[offset : offset + PAGE_SIZE]
        ],
        "pager": build_pager(offset, PAGE_SIZE, len(found)),
        "inbox": inbox.get_folder(visitor.identity),
    }
    template = "files/documents.html" if request.htmx else "files/page.html"
    return render(request, template, context)


@require_sign_in()
def show_document(request: PageRequest, id: str) -> HttpResponse:
    visitor = request.visitor
    data = forms.read(request, forms.DocumentForm)
    found = documents.get(visitor.reach, id, data["space"])
    parts, description = documents.read_contents(found)
    if not parts:  # Its last passage has just been forgotten, or it could not be read.
        return redirect("files")
    around, offset = data["around"], data["offset"]
    if around:
        position = next((at for at, part in enumerate(parts) if part.id == around), 0)
        offset = position // PARTS * PARTS
    context = {
        "document": found,
        "where": visitor.reach.names[found.space],
        "description": description,
        "parts": [
            (p, p.author.removeprefix(found.name).lstrip(", "))
            for p in parts[offset : offset + PARTS]
        ],
        "around": around,
        "pager": build_pager(offset, PARTS, len(parts)),
        "removable": documents.may_forget(visitor.identity, found),
    }
    return render(request, "files/document.html", context)


@require_sign_in("POST")
def forget_document(request: PageRequest, id: str) -> HttpResponse:
    query = forms.validate(forms.DocumentForm(request.GET))
    found = documents.get(request.visitor.reach, id, query["space"])
    gone = documents.forget(request.visitor.identity, found)
    return redirect_to(
        request, reverse("files"), " ".join(["Forgotten.", *inbox.describe_originals(gone)])
    )


@require_sign_in("POST")
def paste(request: PageRequest) -> HttpResponse:
    data = forms.read(request, forms.PasteForm)
    result = documents.add_text(request.visitor.identity, data["text"], data["name"])
    return redirect_to(request, reverse("files"), documents.describe_result(result))


@require_sign_in("POST")
def upload(request: PageRequest) -> HttpResponse:
    """Take one piece of a file. Large files come in several, so that no request is large."""
    identity = request.visitor.identity
    data = forms.read(request, forms.UploadForm)
    piece, purpose = data["file"], data["purpose"]
    rights.require_unpaused(identity)
    if not data["more"]:  # Before it is staged, so that a refused piece can be sent again.
        limits.charge(identity, RequestKind.COMMAND)
    max_bytes = documents.MAX_BYTES if purpose == "document" else uploads.MAX_BYTES
    path = uploads.stage(identity, data["upload"], data["offset"], piece.chunks(), max_bytes)
    if data["more"]:
        return JsonResponse({})
    try:
        if purpose == "document":
            result = documents.add_file(identity, piece.name, path.read_bytes())
            return JsonResponse(
                {"message": documents.describe_result(result), "state": result.document.state}
            )
        if data["dry"]:
            return JsonResponse({"message": uploads.dry_run(identity, piece.name, path)})
        record = uploads.submit(identity, piece.name, path)
        return JsonResponse({"message": f"{piece.name} has arrived.", "state": record.state})
    finally:
        path.unlink(missing_ok=True)


@require_sign_in()
def list_imports(request: PageRequest) -> HttpResponse:
    found = run.list_imports(request.visitor.identity).exclude(state=ImportState.UNDONE)[:PAGE_SIZE]
    context = {"imports": [(each, run.read_name(each), learn.find_job(each)) for each in found]}
    template = "files/imports.html" if request.htmx else "files/history.html"
    return render(request, template, context)


@require_sign_in("POST")
def undo_import(request: PageRequest, id: str) -> HttpResponse:
    record = run.get(request.visitor.identity, id)
    if record.state == ImportState.UNDONE:
        return redirect_to(request, reverse("imports"), "Already undone.")
    outcome = run.describe_undo(record, run.take_back(record))
    return redirect_to(request, reverse("imports"), f"Undone. {outcome}")


@require_sign_in("GET", "POST")
def learn_from_import(request: PageRequest, id: str) -> HttpResponse:
    record = run.get(request.visitor.identity, id)
    if request.method == "POST":
        learn.begin(record)
        return redirect_to(
            request, reverse("imports"), "Learning has begun. It goes on in the background."
        )
    context = {"record": record, "estimate": learn.estimate(record)}
    return render(request, "files/learn.html", context)
