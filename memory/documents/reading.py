"""Reading one file into a space."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from memory.documents import copies, extraction, library, rereading, versions
from memory.documents.extraction import Extraction, MediaModels
from memory.documents.library import Document, DocumentState, Origin
from memory.errors import Unreadable
from memory.formats.secrets import REDACTED
from memory.index.catalog import Catalog
from memory.model import ModelError

RESTORED = "The passages that were missing are back."
READ_AGAIN = "It was read again, and answers made from passages that changed are removed."
REPLACES = (
    "It takes the place of your other file of that name in search. That one is kept in Files."
)


class ReadResult(NamedTuple):
    document: Document
    new: bool = False
    transient: bool = False  # It failed for a reason that may not last.
    changes: tuple[str, ...] = ()  # Sentences on what it did to what was stored before.


def read(
    catalog: Catalog, document: Document, data: bytes, get_models: Callable[[], MediaModels]
) -> ReadResult:
    """Store the file as a document.

    Identical content is stored once. A failure is returned, and not stored.
    """
    space, id = document.space, library.compute_id(data)
    document = replace(document, id=id)
    if library.is_forgotten(catalog, space, id):
        if document.origin in library.UNATTENDED:
            return ReadResult(replace(document, state=DocumentState.FORGOTTEN))
    elif (known := library.get(catalog, space, id)) and known.state == DocumentState.READY:
        return _read_again(catalog, known, document, data)
    try:
        parts, note = _extract(document, data, get_models)
    except (Unreadable, ModelError) as error:
        transient = isinstance(error, ModelError) and (error.is_retryable or error.is_outage)
        return ReadResult(
            replace(document, state=DocumentState.FAILED, note=str(error)), transient=transient
        )
    stored = library.store(catalog, replace(document, note=note), parts)
    is_text = stored.state == DocumentState.READY and not extraction.needs_model(stored.name, data)
    replaces = is_text and versions.replace_earlier(catalog, stored, stored.origin)
    return ReadResult(stored, new=True, changes=(REPLACES,) * replaces)


def _read_again(catalog: Catalog, known: Document, given: Document, data: bytes) -> ReadResult:
    """Bring the stored document up to date with a file that has come again."""
    changes: list[str] = []
    by_hand = is_new_posting = given.origin in {Origin.UPLOAD, Origin.TEXT}
    if given.origin == Origin.ATTACHMENT:  # A message may be handled twice, as after a crash.
        is_new_posting = all(
            each.link != given.link for each in copies.list_postings(catalog, known)
        )
    if known.replaced_by and is_new_posting:
        known = versions.bring_back(catalog, known)
        changes.append("It is back in search.")
    is_text = not extraction.needs_model(known.name, data)
    is_partial = library.is_partly_forgotten(catalog, known.space, known.id)
    if is_partial and not (by_hand and is_text):  # Only an upload brings back what was forgotten.
        changes += [] if library.LEFT_OUT in known.note else [library.LEFT_OUT]
    elif is_text and not known.replaced_by and (is_partial or known.origin != Origin.IMPORT):
        try:
            parts, note = _extract(known, data, MediaModels)
        except Unreadable as error:
            changes.append(f"It could not be read again. {error}")
        else:
            known, added, removed = rereading.update(catalog, replace(known, note=note), parts)
            changes += [READ_AGAIN] * bool(removed)
            changes += [RESTORED] * bool(added and (is_partial or not removed))
    if known.origin in library.UNATTENDED and known.origin != given.origin:
        known = library.keep(catalog, known, given.origin)
    own = (known.speaker, known.name) == (given.speaker, library.clean_name(given.name))
    if (
        is_new_posting
        and own
        and is_text
        and versions.replace_earlier(catalog, known, given.origin)
    ):
        changes.append(REPLACES)
    return ReadResult(known, changes=tuple(changes))


def _extract(document: Document, data: bytes, get_models: Callable[[], MediaModels]) -> Extraction:
    name = "" if document.origin == Origin.TEXT else document.name
    parts, note = extraction.extract(name, data, get_models)
    if REDACTED.encode() not in data and any(REDACTED in part.text for part in parts):
        note = f"{note} What looked like a password, key or token was redacted.".strip()
    return Extraction(parts, note)
