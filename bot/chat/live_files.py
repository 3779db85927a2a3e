"""Reading posted files for one turn, without storing them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.actions import attachments, live_reading, live_uses
from bot.core import services
from bot.events import Attachment, Incoming
from memory import Item
from memory.context.turn import Image
from memory.documents import extraction, library
from memory.documents.extraction import MediaModels
from memory.errors import Unreadable
from memory.formats.secrets import redact
from memory.kinds import ItemKind

MOST_FILES = 3
MOST_FILE_BYTES = 10 * 2**20


@dataclass
class Files:
    parts: list[Item] = field(default_factory=list)  # In order.
    images: list[Image] = field(default_factory=list)
    origins: dict[str, Incoming] = field(default_factory=dict)  # Of the unstored parts, by id.
    notes: list[str] = field(default_factory=list)  # On what was not read.


def read(holders: Sequence[tuple[Incoming, Item]]) -> Files:
    """Read the first few files of the messages, each of which comes with its item."""
    found = Files()
    posted = [(message, item, each) for message, item in holders for each in message.attachments]
    wanted = [each for *_, each in posted if each.size <= MOST_FILE_BYTES][:MOST_FILES]
    fetched = dict(zip(wanted, live_reading.fetch(wanted), strict=True))
    for message, item, attachment in posted:
        try:
            if (data := fetched.get(attachment)) is None:
                raise Unreadable("It is too large, one too many, or could not be fetched.")
            _read_file(message, attachment, data, item, found)
        except Unreadable as error:
            found.notes.append(f"{library.clean_name(attachment.name)} was not read. {error}")
    return found


def _read_file(
    message: Incoming, attachment: Attachment, data: bytes, holder: Item, found: Files
) -> None:
    catalog, id = services.get_catalog(), library.compute_id(data)
    parts = catalog.drop_hidden(library.read_parts(catalog, holder.space, id))
    if not parts and library.is_forgotten(catalog, holder.space, id):
        raise Unreadable("It was forgotten.")
    name = redact(library.clean_name(attachment.name))

    def make_part(key: str, text: str, author: str) -> Item:
        return Item(
            live_uses.make_id(message, key),
            ItemKind.DOCUMENT,
            holder.space,
            text,
            author,
            holder.at,
            speaker=holder.speaker,
            link=holder.link,
            drew_on=holder.drew_on,
            details={live_uses.FILE: attachment.id, library.DOCUMENT: id},
        )

    if image := attachments.make_image(data):
        parts = parts or [make_part(id, "An image.", name)]
        found.images.append(Image(image, parts[0]))
    elif not parts:
        passages, note = extraction.extract(attachment.name, data, MediaModels)
        if note:
            found.notes.append(f"{name}: {note}")
        parts = [
            make_part(f"{id} {number}", each.text, f"{name}, {each.place}" if each.place else name)
            for number, each in enumerate(passages)
        ]
    elif (stored := library.get(catalog, holder.space, id)) and stored.note:
        found.notes.append(f"{name}: {stored.note}")
    found.origins |= {part.id: message for part in parts if part.is_live}
    found.parts += parts
