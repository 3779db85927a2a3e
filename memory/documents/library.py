"""The documents of a space. Each has a folder, named by its content: a card, and its parts."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from memory.documents.splitting import Part
from memory.formats import contents, layout, records
from memory.formats.items import Item, make_id, read_time, write_time
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.kinds import ItemKind, Role
from memory.spaces import revisions
from memory.spaces.bookkeeping import tombstones
from memory.spaces.transcripts import SEGMENT_CHARS
from memory.upkeep import forgetting

CARD = "document.json"
OVERVIEW = "000000.md"
MAX_NAME_CHARS = 200


class DocumentState(StrEnum):
    WAITING = "waiting"
    READY = "ready"
    FAILED = "failed"
    FORGOTTEN = "forgotten"


class Origin(StrEnum):
    INBOX = "inbox"
    UPLOAD = "upload"
    TEXT = "text"
    ATTACHMENT = "attachment"
    IMPORT = "import"


UNATTENDED = {Origin.INBOX, Origin.IMPORT}
DOCUMENT = "document"  # The detail that says which document a part is of.
LEFT_OUT = "Parts that were forgotten before are left out."


@dataclass(frozen=True)
class Document:
    space: Space
    id: str
    name: str = ""
    origin: str = ""  # An Origin. This and the state are kept as the card has them.
    state: str = DocumentState.READY
    note: str = ""  # Why it failed, or what of it could not be read.
    parts: int = 0
    at: datetime | None = None
    speaker: str = ""
    link: str = ""
    imported: str = ""
    replaced_by: str = ""  # The id of the version that took its place in search.


def compute_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def get(catalog: Catalog, space: Space, id: str) -> Document | None:
    if not layout.is_id(id):
        return None
    try:
        fields = json.loads(catalog.files.read(_get_card_key(space, id)).text)
        at, parts = read_time(fields.pop("at")), int(fields.pop("parts", 0))
        words: dict[str, Any] = {name: str(value) for name, value in fields.items()}
        return Document(space, id, at=at, parts=parts, **words)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def list_all(catalog: Catalog, space: Space) -> list[Document]:
    """List the documents, the latest first, with those that failed or were forgotten."""
    found = (
        get(catalog, space, id) for id in catalog.files.backend.list_folders(space / "documents")
    )
    return sorted(filter(None, found), key=lambda each: (each.at, each.name), reverse=True)


def is_forgotten(catalog: Catalog, space: Space, id: str) -> bool:
    if (known := get(catalog, space, id)) and known.state != DocumentState.FAILED:
        return not read_parts(catalog, space, id)
    # Erasing a space takes the cards too, and leaves only tombstones.
    return tombstones.load_matcher(catalog, space)(make_item(Document(space, id), 1, Part("", "")))


def is_partly_forgotten(catalog: Catalog, space: Space, id: str) -> bool:
    """Return whether some or all of the document was forgotten."""
    if (known := get(catalog, space, id)) and known.state == DocumentState.READY:
        return LEFT_OUT in known.note or len(read_parts(catalog, space, id)) < known.parts
    return is_forgotten(catalog, space, id)


def store(
    catalog: Catalog,
    document: Document,
    parts: Iterable[Part],
    annotation: Mapping[str, Any] | None = None,
) -> Document:
    """Store a document with its parts. The card goes last, so after a crash it is read again.

    Parts that were forgotten are left out, unless a person has handed this over by their own act.
    """
    document, marks = _normalise(document), tombstones.read_marks(catalog, document.space)
    was_forgotten = tombstones.make_matcher(marks)
    items = [make_item(document, number, part) for number, part in enumerate(parts, 1)]
    if document.origin not in UNATTENDED:
        items = [replace(i, id=make_id(), source_id="") if was_forgotten(i) else i for i in items]
    else:
        kept = _remove_forgotten(marks, [item for item in items if not was_forgotten(item)])
        if kept != items:
            note = f"{document.note} {LEFT_OUT}".strip()
            items, annotation, document = kept, None, replace(document, note=note)
    if len(items) == 1 and annotation:
        items[0] = replace(items[0], details={**items[0].details, **annotation})
    write_parts(catalog, document, items)
    if len(items) > 1 and annotation and (summary := annotation.get("summary")):
        mark = {"imported": document.imported} if document.imported else {}
        write_overview(catalog, document, items, summary, {**annotation, **mark})
    return save(
        catalog, replace(document, parts=len(items)) if items else _make_forgotten(document)
    )


def write_parts(catalog: Catalog, document: Document, items: Sequence[Item]) -> None:
    """Write the items, in place of any parts that the document has."""
    segments = [""]
    for item in items:
        if len(segments[-1]) >= SEGMENT_CHARS:
            segments.append("")
        segments[-1] += records.write(item)
    folder = layout.get_document_folder(document.space, document.id)
    texts = {f"{folder}/{number:06}.md": text for number, text in enumerate(segments, 1) if text}
    for key, text in texts.items():
        _put(catalog, key, text)
    for key in catalog.files.backend.list_versions(folder):
        if key not in texts and re.search(r"/\d{6}\.md$", key) and not key.endswith(OVERVIEW):
            catalog.files.delete(key)


def write_overview(
    catalog: Catalog,
    document: Document,
    sources: Sequence[Item],
    summary: str,
    details: Mapping[str, Any],
) -> Item:
    """Store a summary that cites all its parts, so that it goes when any is forgotten."""
    item = replace(
        sources[0],
        id=make_id(),
        text=summary,
        author=f"{document.name}, summary",
        role=Role.SYSTEM,
        source_id="",
        sources=tuple(part.citation for part in sources),
        details={DOCUMENT: document.id, **details},
    )
    _put(catalog, _get_overview_key(document.space, document.id), records.write(item))
    return item


def read_overview(catalog: Catalog, space: Space, id: str) -> Item | None:
    where = layout.require_location(_get_overview_key(space, id))
    return next((s.item for s in contents.read(where, catalog.files.read(where.key).text)), None)


def save(catalog: Catalog, document: Document) -> Document:
    document = _normalise(document)
    assert document.at is not None
    fields = asdict(document) | {"space": "", "id": "", "at": write_time(document.at)}
    card = json.dumps({name: value for name, value in fields.items() if value}, indent=2)
    _put(catalog, _get_card_key(document.space, document.id), card + "\n")
    return document


def read_parts(catalog: Catalog, space: Space, id: str) -> list[Item]:
    keys = sorted(catalog.files.backend.list_versions(layout.get_document_folder(space, id)))
    return [
        span.item
        for where in filter(None, map(layout.locate, keys))
        if not where.key.endswith(OVERVIEW)
        for span in contents.read(where, catalog.files.read(where.key).text)
    ]


def revise(catalog: Catalog, document: Document, change: revisions.Change) -> list[Item]:
    """Apply `change` to the document's parts and its overview. Return them as they were."""
    where = (catalog, document.space, document.id)
    items = [*read_parts(*where), *filter(None, [read_overview(*where)])]
    return revisions.revise(catalog, [item.citation for item in items], change)


def forget(catalog: Catalog, document: Document) -> list[Item]:
    """Forget the document. Only its id stays, so that the same content is not read again."""
    gone = forgetting.forget(catalog, read_parts(catalog, document.space, document.id))
    save(catalog, _make_forgotten(document))
    _delete_files(catalog, document, keep=CARD)
    return gone


def withdraw(catalog: Catalog, document: Document) -> list[Item]:
    """Remove it as if it had never come, for an old version or an import that is undone."""
    gone = read_parts(catalog, document.space, document.id)
    with forgetting.withdraw_derived(catalog, document.space, gone):
        _delete_files(catalog, document)
    return gone


def keep(catalog: Catalog, document: Document, origin: str) -> Document:
    """Give the document the origin by which it came again, so that it outlasts the first."""
    revise(catalog, document, revisions.remove_import_mark)
    return save(catalog, replace(document, origin=origin, imported=""))


def tidy(catalog: Catalog, space: Space) -> None:
    """Drop the names of documents whose parts have all been forgotten one by one."""
    with catalog.open_index(space) as index:
        table = index.table
        numbers = set(
            table.rows["file"][table.rows.find("kind", contents.KINDS.index(ItemKind.DOCUMENT))]
        )
        filled = {table.files[number].rpartition("/")[0] for number in numbers}
    for id in filter(layout.is_id, catalog.files.backend.list_folders(space / "documents")):
        if layout.get_document_folder(space, id) in filled:
            continue
        document = get(catalog, space, id)
        if (
            document
            and document.state == DocumentState.READY
            and not read_parts(catalog, space, id)
        ):
            forget(catalog, document)


def clean_name(name: str) -> str:
    plain = "".join(char if char.isprintable() else " " for char in name)
    return redact(plain.strip())[:MAX_NAME_CHARS]


def make_source_id(text: str) -> str:
    """Name a part by its words, so that a forgotten one stays out of the file's next version."""
    return f"part:{hash_text(text):016x}"


def make_item(document: Document, number: int, part: Part) -> Item:
    id = hashlib.blake2b(f"{document.space} {document.id} {number}".encode(), digest_size=8)
    details = {DOCUMENT: document.id, "imported": document.imported}
    return Item(
        id.hexdigest(),
        ItemKind.DOCUMENT,
        document.space,
        part.text,
        # As its author, the citation shows wherever an item does.
        f"{document.name}, {part.place}" if part.place else document.name,
        document.at,
        speaker=document.speaker,
        source_id=make_source_id(part.text),
        link=document.link,
        details={name: value for name, value in details.items() if value},
    )


def _remove_forgotten(marks: frozenset[str], items: list[Item]) -> list[Item]:
    left = (replace(item, text=tombstones.remove_forgotten(marks, item)) for item in items)
    return [item for item in left if item.text]


def _normalise(document: Document) -> Document:
    at = document.at or datetime.now(UTC)
    return replace(document, name=clean_name(document.name), at=at)


def _make_forgotten(document: Document) -> Document:
    return Document(document.space, document.id, state=DocumentState.FORGOTTEN)


def _delete_files(catalog: Catalog, document: Document, keep: str = "") -> None:
    for key in catalog.files.backend.list_versions(
        layout.get_document_folder(document.space, document.id)
    ):
        if key.rpartition("/")[2] != keep:
            catalog.files.delete(key)


def _put(catalog: Catalog, key: str, text: str) -> None:
    catalog.files.update(key, lambda _: text)


def _get_card_key(space: Space, id: str) -> str:
    return f"{layout.get_document_folder(space, id)}/{CARD}"


def _get_overview_key(space: Space, id: str) -> str:
    return f"{layout.get_document_folder(space, id)}/{OVERVIEW}"
