"""Files posted with a message. Each belongs to the space where it was posted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import eq

from bot.access import channels
from bot.actions import documents
from bot.core import services
from bot.errors import Refused
from bot.events import Attachment, Incoming
from bot.models import Identity, Receipt
from memory import Item, Space
from memory.context.turn import Image
from memory.documents import copies, extraction, library
from memory.documents.library import Document, DocumentState
from memory.documents.reading import ReadResult
from memory.errors import Unreadable
from memory.model import media

MOST_FILES = 50  # Both platforms allow ten to a message.


@dataclass
class Posted:
    """What became of a message's files."""

    results: list[ReadResult] = field(default_factory=list)
    parts: list[Item] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)


def read(incoming: Incoming, identity: Identity, space: Space, to_answer: bool) -> Posted:
    """Store the message's files. Unless it is `to_answer`, pictures and sound are not read."""
    if incoming.attachments and not incoming.place.private:
        channels.register(incoming.place)
    catalog, found = services.get_catalog(), Posted()
    for number, attachment in enumerate(incoming.attachments):
        at = incoming.at.replace(microsecond=0)
        posted = Document(
            space, "", attachment.name, "attachment", at=at, speaker=identity.id, link=incoming.link
        )
        result, data = _read(attachment, posted, identity, to_answer)
        found.results.append(result)
        if result.document.state != DocumentState.READY:
            continue
        if incoming.id:
            _note_posting(incoming, number, result, posted)
        if to_answer and (parts := library.read_parts(catalog, space, result.document.id)):
            found.parts += parts
            if url := make_image(data):
                found.images.append(Image(url, parts[0]))
    return found


def make_image(data: bytes) -> str:
    """Return the file as a data URL if it is an image that a model can take, or else ""."""
    kind = extraction.find_image_type(data)
    return media.make_url(data, kind) if kind and len(data) <= media.MAX_IMAGE_BYTES else ""


def _note_posting(incoming: Incoming, number: int, result: ReadResult, posted: Document) -> None:
    if not result.new:
        copies.add(services.get_catalog(), result.document, posted)
    fields = {"space": posted.space.path, "item": result.document.id, "link": incoming.link}
    Receipt.objects.update_or_create(
        platform=incoming.place.platform,
        message=f"{incoming.id}#{number}",
        defaults={**fields, "file": incoming.attachments[number].id},
    )


def list_posted(platform: str, message: str) -> list[Receipt]:
    """Return the receipts of a message's stored files."""
    names = [f"{message}#{number}" for number in range(MOST_FILES)]
    return list(Receipt.objects.filter(platform=platform, message__in=names).exclude(item=""))


def list_by_file(platform: str, file: str) -> list[Receipt]:
    if not file:
        return []
    return list(Receipt.objects.filter(platform=platform, file=file).exclude(item=""))


def list_removed(platform: str, message: str, left: Sequence[Attachment]) -> list[Receipt]:
    """Return the receipts of the files that a message no longer has."""
    ids = {each.id for each in left}
    names = {library.clean_name(each.name) for each in left}

    def is_left(receipt: Receipt) -> bool:
        if receipt.file and all(ids):
            return receipt.file in ids
        # An older receipt has no id for the file, which is then known by its name.
        return any(each.name in names for each in _list_postings(receipt))

    return [receipt for receipt in list_posted(platform, message) if not is_left(receipt)]


def get_document(receipt: Receipt) -> Document | None:
    document = library.get(services.get_catalog(), Space(receipt.space), receipt.item)
    return document if document and document.state == DocumentState.READY else None


def list_unshared_parts(receipts: Sequence[Receipt]) -> list[Item]:
    """Return the parts of the files that would go with these receipts."""
    catalog, parts = services.get_catalog(), []
    for receipt in receipts:
        document = get_document(receipt)
        if document and len(copies.list_postings(catalog, document)) == 1:
            parts += library.read_parts(catalog, document.space, document.id)
    return parts


def withdraw(receipts: Sequence[Receipt]) -> None:
    """Take back posted files. One that another message also holds stays, credited to that one."""
    for receipt in receipts:
        if document := get_document(receipt):
            if not receipt.link:  # An older receipt, which only a file's first posting got.
                receipt.link = document.link
                receipt.save(update_fields=["link"])
            twins = list_posted(receipt.platform, receipt.message.rpartition("#")[0])
            if not any(each.item == receipt.item and each != receipt for each in twins):
                documents.withdraw_postings(document, partial(eq, receipt.link))
        receipt.delete()


def _list_postings(receipt: Receipt) -> list[Document]:
    document = get_document(receipt)
    postings = copies.list_postings(services.get_catalog(), document) if document else []
    return [each for each in postings if receipt.link in {"", each.link}]


def _read(
    attachment: Attachment, document: Document, identity: Identity, with_models: bool
) -> tuple[ReadResult, bytes]:
    try:
        extraction.check_size(attachment.size)
        data = attachment.fetch()
    except (Unreadable, Refused) as error:
        return ReadResult(replace(document, state=DocumentState.FAILED, note=str(error))), b""
    return documents.add(identity, document, data, models=with_models), data
