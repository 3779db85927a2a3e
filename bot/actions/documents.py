"""A person's documents: adding, listing and forgetting them."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from bot.access import budgets, people, rights
from bot.access.audience import Reach
from bot.core import options, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity, JobKind
from memory import Item, Space
from memory.documents import copies, describing, extraction, library, reading
from memory.documents.describing import Description
from memory.documents.extraction import MediaModels
from memory.documents.library import Document, DocumentState
from memory.documents.reading import ReadResult
from memory.errors import NotFound

MAX_BYTES = extraction.MAX_BYTES
PASTED = "Pasted text"


def add_file(identity: Identity, name: str, data: bytes) -> ReadResult:
    """Add a file to their own space. One that can't be read is listed with the reason."""
    result = add(identity, Document(identity.space, "", name, "upload"), data)
    if result.document.state == DocumentState.FAILED:
        return result._replace(document=library.save(services.get_catalog(), result.document))
    return result


def add_text(identity: Identity, text: str, name: str = "") -> ReadResult:
    if not text.strip():
        raise Refused(ErrorCode.INVALID, "Give some text to remember.")
    document = Document(identity.space, "", name.strip() or PASTED, "text")
    result = add(identity, document, text.encode(errors="replace"))
    if result.document.state == DocumentState.FAILED:
        raise Refused(ErrorCode.INVALID, result.document.note)
    return result


def add(identity: Identity, document: Document, data: bytes, models: bool = True) -> ReadResult:
    """Add a document. The caller has checked the right to write in its space."""
    rights.require_unpaused(identity)
    document = replace(document, speaker=identity.id)
    with_senses = (lambda: get_media_models(identity, document.space)) if models else MediaModels
    result = reading.read(services.get_catalog(), document, data, with_senses)
    if result.new or result.changes:
        queue.request([document.space], [JobKind.DESCRIBE, JobKind.EMBED])
    return result


def get_media_models(identity: Identity, space: Space) -> MediaModels:
    speakers = people.list_speaker_ids(identity)
    if not (usual := budgets.get_chat_model(speakers, space)):
        return MediaModels()
    names = (
        options.get().vision_model or usual.name,
        options.get().transcription_model,
    )
    return MediaModels(
        *(
            None if n.lower() == "off" else budgets.get_media_model(speakers, space, n)
            for n in names
        )
    )


def list_documents(spaces: Iterable[Space]) -> list[Document]:
    """Return the documents that are not forgotten, the latest first."""
    found = [each for space in spaces for each in library.list_all(services.get_catalog(), space)]
    kept = [each for each in found if each.state != DocumentState.FORGOTTEN]
    return sorted(kept, key=lambda each: (each.at, each.name), reverse=True)


def get(reach: Reach, id: str, where: str = "") -> Document:
    """Return a document. The same content has one id in every space, so `where` may name one."""
    for space in sorted(reach.spaces, key=lambda space: not space.is_personal):
        found = (
            library.get(services.get_catalog(), space, id) if where in {"", space.path} else None
        )
        if found and found.state != DocumentState.FORGOTTEN:
            return found
    raise NotFound("There is no such document.")


def read_contents(document: Document) -> tuple[list[Item], Description | None]:
    where = (services.get_catalog(), document.space, document.id)
    parts = library.read_parts(*where)
    if services.get_catalog().drop_hidden(parts) != parts:
        raise NotFound("There is no such document.")
    return parts, describing.read_description(*where)


def may_forget(identity: Identity, document: Document) -> bool:
    own = document.speaker in people.list_speaker_ids(identity)
    return own or rights.manages(identity, document.space)


def forget(identity: Identity, document: Document) -> list[Item]:
    if not may_forget(identity, document):
        raise Refused(
            ErrorCode.FORBIDDEN, "Only the person who added that, or a moderator, can forget it."
        )
    return remove(document)


def remove(document: Document) -> list[Item]:
    """Forget a document. The caller has checked the right to."""
    queue.request_after_forgetting([document.space])
    if document.state == DocumentState.FAILED:
        return library.withdraw(services.get_catalog(), document)
    return library.forget(services.get_catalog(), document)


def withdraw_postings(document: Document, matches: Callable[[str], bool]) -> None:
    """Take back the postings whose links match, and forget the document with the last of them."""
    queue.request_after_forgetting([document.space])
    if not copies.withdraw(services.get_catalog(), document, lambda each: matches(each.link)):
        remove(document)


def describe_result(result: ReadResult) -> str:
    """Return one plain sentence on what became of a file."""
    document = result.document
    if document.state == DocumentState.FAILED:
        return f"{library.clean_name(document.name)} was not read. {document.note}"
    done = "is saved" if result.new else "was saved already"
    return " ".join([f"{document.name} {done}.", *result.changes, document.note]).strip()
