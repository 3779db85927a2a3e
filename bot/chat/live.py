"""The live conversation as a turn may see it: without paused people, secrets or what was forgotten.

A message that is stored stands as its item. Any other gets an id of its own, and is not stored.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.utils import timezone

from bot.access import channels, people
from bot.actions import attachments, live_reading, live_uses, receipts, withdrawals
from bot.actions.live_reading import Reading
from bot.assistant.context import NAME, AnswerContext
from bot.chat import commands
from bot.core import services
from bot.events import Attachment, Incoming, Sender
from memory import Item, Space
from memory.context.turn import Image, Live
from memory.documents import extraction, library
from memory.documents.extraction import MediaModels
from memory.errors import Unreadable
from memory.formats import quotes
from memory.formats.items import LIVE
from memory.formats.secrets import redact
from memory.index.rows import hash_text
from memory.kinds import ItemKind, Role
from memory.spaces import lookup
from memory.spaces.bookkeeping import tombstones

MOST_FILES = 3
MOST_FILE_BYTES = 10 * 2**20
JUST_BEFORE = 2  # The files of so many of the last messages are what "this" may mean.
ROLES = {Sender.PERSON: Role.USER, Sender.BOT: Role.TOOL, Sender.SELF: Role.ASSISTANT}


@dataclass
class Seen:
    live: Live = field(default_factory=Live)
    files: list[Item] = field(default_factory=list)  # The parts of the files, in order.
    images: list[Image] = field(default_factory=list)
    origins: dict[str, Incoming] = field(default_factory=dict)  # Of the unstored items, by id.
    notes: list[str] = field(default_factory=list)
    at: datetime = field(default_factory=timezone.now)  # When the reading began.


def gather(
    context: AnswerContext, incoming: Incoming, reading: Reading, pointed_at: Incoming | None = None
) -> Seen:
    """Return what the turn may see of a reading. `pointed_at` is a message that is asked about."""
    seen, around = Seen(notes=list(reading.notes), at=reading.at), reading.surroundings
    messages, target = list(around.messages), incoming.reply_to
    if pointed_at:
        messages, target = sorted([*messages, pointed_at], key=lambda m: m.at), pointed_at.id
    thread = incoming.place.thread
    is_thread = bool(around.title) or any(thread and m.place.thread == thread for m in messages)
    meant = {target, *(m.id for m in messages[:1] if is_thread), *(m.id for m in reading.linked)}
    items = _convert(context, [*messages, *reading.linked], meant, seen)
    shown = [m for m in messages if m.id in items]
    if incoming.place.private and not pointed_at:  # The session has what was said here.
        shown = [m for m in shown if m.id == target or items[m.id].id in seen.origins]
    linked = [m for m in reading.linked if m.id in items]
    seen.live = Live(
        [items[m.id] for m in shown],
        items.get(target),
        [items[m.id] for m in linked if m not in shown],
        is_thread,
        # A title is its author's words too.
        redact(around.title) if not messages or messages[0].id in items else "",
        redact(around.topic),
        around.left_out,
    )
    asked = incoming.text.casefold()
    named = [m for m in shown if any(a.name.casefold() in asked for a in m.attachments)]
    nearby = [] if target or linked or incoming.attachments else shown[: -JUST_BEFORE - 1 : -1]
    holders = [*(m for m in [*linked, *shown[::-1]] if m.id in meant), *named, *nearby]
    _read_files(context, list({m.id: m for m in holders}.values()), items, seen)
    return seen


def _convert(
    context: AnswerContext, messages: Sequence[Incoming], meant: set[str], seen: Seen
) -> dict[str, Item]:
    """Return the items of the messages that may be shown, by the messages' ids."""
    if not messages:
        return {}
    catalog, paused = services.get_catalog(), people.list_paused_ids()
    cited = receipts.map_citations(context.place.platform, [m.id for m in messages])
    stored = {
        i.citation: i for i in lookup.read_cited(catalog, context.reach.spaces, cited.values())
    }
    deleted = withdrawals.find_deleted(context.place.platform, [m.id for m in messages])
    items = {}
    for message in messages:
        if people.make_speaker_id(message.speaker) in paused or message.id in deleted:
            continue
        space = _find_space(context, message)
        if message.id in cited:
            item = stored.get(cited[message.id])
        elif not (item := _find_imported(context, message, space)):
            item = _make_item(context, message, space, message.id in meant)
            if item:
                seen.origins[item.id] = message
        if item and item.text and catalog.drop_hidden([item]):
            items[message.id] = item
    return items


def _find_space(context: AnswerContext, message: Incoming) -> Space:
    """Return its channel's space. One that was handed over from out of reach is the asker's."""
    space = None if message.place.private else channels.get_space(message.place)
    return space if space and space in context.reach.spaces else context.home


def _find_imported(context: AnswerContext, message: Incoming, space: Space) -> Item | None:
    catalog = services.get_catalog()
    found = lookup.find_by_source(catalog, space, message.id)
    return found if found and found.audience <= context.reach.spaces else None


def _make_item(
    context: AnswerContext, message: Incoming, space: Space, is_meant: bool
) -> Item | None:
    # A command, and what the bot says to one, may repeat what has been forgotten since.
    if commands.parse_spoken(message.text) is not None:
        return None
    if message.sender == Sender.SELF and not is_meant:
        return None
    text, details = quotes.compose(message.text, people.drop_paused_quotes(message).quotes)
    speaker = people.make_speaker_id(message.speaker)
    name = context.preferences.name if speaker in context.speakers else message.speaker.name
    item = Item(
        _make_id(message),
        ItemKind.MESSAGE,
        space,
        redact(text),
        NAME if message.sender == Sender.SELF else name,
        message.at.replace(microsecond=0),
        role=ROLES[message.sender],
        speaker=speaker,
        source_id=message.id,
        link=message.link,
        details=details,
    )
    if tombstones.load_matcher(services.get_catalog(), space)(item):
        return None
    names = [f"(File: {redact(library.clean_name(each.name))})" for each in message.attachments]
    return replace(item, text=" ".join([item.text, *names]).strip())


def _read_files(
    context: AnswerContext, holders: Iterable[Incoming], items: dict[str, Item], seen: Seen
) -> None:
    files = [(message, each) for message in holders for each in message.attachments]
    wanted = [pair for pair in files if pair[1].size <= MOST_FILE_BYTES][:MOST_FILES]
    fetched = dict(zip(wanted, live_reading.fetch([each for _, each in wanted]), strict=True))
    for message, attachment in files:
        name = library.clean_name(attachment.name)
        try:
            if (data := fetched.get((message, attachment))) is None:
                raise Unreadable("It is too large, one too many, or could not be fetched.")
            _read_file(context, message, attachment, data, items[message.id], seen)
        except Unreadable as error:
            seen.notes.append(f"{name} was not read. {error}")


def _read_file(
    context: AnswerContext,
    message: Incoming,
    attachment: Attachment,
    data: bytes,
    holder: Item,
    seen: Seen,
) -> None:
    catalog, id = services.get_catalog(), library.compute_id(data)
    parts = catalog.drop_hidden(library.read_parts(catalog, holder.space, id))
    if not parts and library.is_forgotten(catalog, holder.space, id):
        raise Unreadable("It was forgotten.")
    name = redact(library.clean_name(attachment.name))
    base = replace(
        holder, kind=ItemKind.DOCUMENT, role=Role.USER, session="", sources=(), source_id=""
    )
    base = replace(base, details={live_uses.FILE: attachment.id, library.DOCUMENT: id})
    if image := attachments.make_image(data):
        stands_for = parts or [
            replace(base, id=_make_id(message, id), text="An image.", author=name)
        ]
        seen.images.append(Image(image, stands_for[0]))
        parts = stands_for
    elif not parts:
        found, note = extraction.extract(attachment.name, data, MediaModels)
        seen.notes += [f"{name}: {note}"] if note else []
        parts = [
            replace(
                base,
                id=_make_id(message, f"{id} {number}"),
                text=part.text,
                author=f"{name}, {part.place}" if part.place else name,
            )
            for number, part in enumerate(found)
        ]
    seen.origins |= {part.id: message for part in parts if part.is_live}
    seen.files += parts


def _make_id(message: Incoming, part: str = "") -> str:
    return f"{LIVE}{hash_text(f'{message.place.platform} {message.id} {part}'):016x}"
