"""Reading one file into a space."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from memory.documents import extraction, library
from memory.documents.extraction import MediaModels
from memory.documents.library import Document, DocumentState, Origin
from memory.errors import Unreadable
from memory.formats.secrets import REDACTED
from memory.index.catalog import Catalog
from memory.model import ModelError


class ReadResult(NamedTuple):
    document: Document
    new: bool = False
    transient: bool = False  # It failed for a reason that may not last.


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
        if known.origin in library.UNATTENDED and known.origin != document.origin:
            known = library.keep(catalog, known, document.origin)
        return ReadResult(known)
    try:
        name = "" if document.origin == Origin.TEXT else document.name
        parts, note = extraction.extract(name, data, get_models)
    except (Unreadable, ModelError) as error:
        transient = isinstance(error, ModelError) and (error.is_retryable or error.is_outage)
        return ReadResult(
            replace(document, state=DocumentState.FAILED, note=str(error)), transient=transient
        )
    if REDACTED.encode() not in data and any(REDACTED in part.text for part in parts):
        note = f"{note} What looked like a password, key or token was redacted.".strip()
    return ReadResult(library.store(catalog, replace(document, note=note), parts), new=True)
