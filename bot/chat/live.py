"""The live conversation as a turn may see it: without paused people, secrets or what was forgotten.

A message that is stored stands as its item. Any other gets an id of its own, and is not stored.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.utils import timezone

from bot.access import channels, people
from bot.actions import live_uses, receipts, withdrawals
from bot.actions.live_reading import Reading
from bot.assistant.context import AnswerContext
from bot.chat import commands, live_files
from bot.core import options, services
from bot.events import Incoming, Sender
from memory import Item, Space
from memory.context.turn import Image, Live
from memory.documents import library
from memory.formats import quotes
from memory.formats.secrets import redact
from memory.kinds import ItemKind, Role
from memory.spaces import lookup
from memory.spaces.bookkeeping import tombstones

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

    def add_files(self, found: live_files.Files) -> None:
        self.files += found.parts
        self.images += found.images
        self.origins |= found.origins
        self.notes += found.notes


def gather(
    context: AnswerContext, incoming: Incoming, reading: Reading, pointed_at: Incoming | None = None
) -> Seen:
    """Return what the turn may see of a reading. `pointed_at` is a message that is asked about."""
    seen, around = Seen(notes=list(reading.notes), at=reading.at), reading.surroundings
    messages, target = list(around.messages), incoming.reply_to
    if pointed_at:
        messages, target = sorted([*messages, pointed_at], key=lambda m: m.at), pointed_at.id
    thread = incoming.place.thread
    is_thread = bool(around.title) or thread in {m.place.thread for m in messages} - {""}
    meant = {target, *(m.id for m in reading.linked)}
    if is_thread and messages:
        meant.add(messages[0].id)
    items: dict[str, Item] = {}
    if messages or reading.linked:
        with context.glance.renew():  # The platform may have been slow.
            items = _convert(context, [*messages, *reading.linked], meant, seen)
    shown = [m for m in messages if m.id in items]
    if incoming.place.private and not pointed_at:  # The session has what was said here.
        shown = [m for m in shown if m.id == target or items[m.id].id in seen.origins]
    linked = [m for m in reading.linked if m.id in items]
    title = redact(around.title)
    if messages and messages[0].id not in items:  # A title is its author's words too.
        title = ""
    seen.live = Live(
        [items[m.id] for m in shown],
        items.get(target),
        [items[m.id] for m in linked if m not in shown],
        is_thread,
        title,
        redact(around.topic),
        around.left_out,
    )
    holders = [m for m in [*linked, *reversed(shown)] if m.id in meant]
    holders += _find_named_files(incoming.text, shown)
    if not (target or linked or incoming.attachments):
        holders += reversed(shown[-JUST_BEFORE:])
    unique = map(people.drop_paused_quotes, {m.id: m for m in holders}.values())
    seen.add_files(live_files.read([(m, items[m.id]) for m in unique]))
    return seen


def read_own_files(context: AnswerContext, incoming: Incoming) -> live_files.Files:
    """Read the files of a question that is not stored, as its author has paused."""
    item = Item(live_uses.make_id(incoming), ItemKind.MESSAGE, context.home, "", link=incoming.link)
    return live_files.read([(incoming, item)])


def _find_named_files(question: str, messages: Sequence[Incoming]) -> list[Incoming]:
    """Return the messages with a file whose name is in the question."""
    asked = question.casefold()
    return [m for m in messages if any(each.name.casefold() in asked for each in m.attachments)]


def _convert(
    context: AnswerContext, messages: Sequence[Incoming], meant: set[str], seen: Seen
) -> dict[str, Item]:
    """Return the items of the messages that may be shown, by the messages' ids."""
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
        else:
            item = _find_imported(context, message, space)
            item = item or _make_item(context, message, space, message.id in meant)
        if item is None or not item.text or not catalog.drop_hidden([item]):
            continue
        items[message.id] = item
        if item.is_live:
            seen.origins[item.id] = message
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
    message = people.drop_paused_quotes(message)
    text, details = quotes.compose(message.text, message.quotes)
    speaker = people.make_speaker_id(message.speaker)
    name = context.preferences.name if speaker in context.speakers else message.speaker.name
    item = Item(
        live_uses.make_id(message),
        ItemKind.MESSAGE,
        space,
        redact(text),
        options.get().name if message.sender == Sender.SELF else name,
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
