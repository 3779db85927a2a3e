"""Files posted with a message. Each belongs to the space where it was posted."""

from dataclasses import replace

from bot.access import channels
from bot.actions import documents
from bot.core import services
from bot.errors import Refused
from bot.events import Attachment, Incoming
from bot.models import Identity, Receipt
from memory import Item, Space
from memory.documents import extraction, library
from memory.documents.library import Document, DocumentState
from memory.documents.reading import ReadResult
from memory.errors import Unreadable

QUOTED_PARTS = 5
MOST_FILES = 50  # Both platforms allow ten to a message.


def read(
    incoming: Incoming, identity: Identity, space: Space, with_models: bool
) -> list[ReadResult]:
    """Store the message's files. Without models, pictures and sound are not read."""
    if incoming.attachments and not incoming.place.private:
        channels.register(incoming.place)
    results = [_read(each, incoming, identity, space, with_models) for each in incoming.attachments]
    fields = {"platform": incoming.place.platform, "space": space.path}
    receipts = [
        Receipt(message=f"{incoming.id}#{number}", item=result.document.id, **fields)
        for number, result in enumerate(results)
        if result.new and incoming.id
    ]
    Receipt.objects.bulk_create(receipts, ignore_conflicts=True)
    return results


def list_openings(results: list[ReadResult]) -> list[Item]:
    """Return the files' first parts, for "what is this?", which no search would answer."""
    ready = [result.document for result in results if result.document.state == DocumentState.READY]
    share = max(QUOTED_PARTS // max(len(ready), 1), 1)
    catalog = services.get_catalog()
    return [
        part for each in ready for part in library.read_parts(catalog, each.space, each.id)[:share]
    ]


def forget(platform: str, message: str) -> None:
    """Follow the deletion of a message."""
    receipts = Receipt.objects.filter(
        platform=platform, message__in=[f"{message}#{n}" for n in range(MOST_FILES)]
    )
    for receipt in receipts:
        if document := library.get(services.get_catalog(), Space(receipt.space), receipt.item):
            documents.remove(document)
    receipts.delete()


def _read(
    attachment: Attachment, incoming: Incoming, identity: Identity, space: Space, with_models: bool
) -> ReadResult:
    at = incoming.at.replace(microsecond=0)
    document = Document(space, "", attachment.name, "attachment", at=at, link=incoming.link)
    try:
        extraction.check_size(attachment.size)
        data = attachment.fetch()
    except (Unreadable, Refused) as error:
        return ReadResult(replace(document, state=DocumentState.FAILED, note=str(error)))
    return documents.add(identity, document, data, models=with_models)
