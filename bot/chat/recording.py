"""Storing a person's message, and the answer to it."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from bot.access import channels, people
from bot.actions import conversations, forgetting, live_uses, receipts, titles, withdrawals
from bot.assistant.context import Answer
from bot.chat import leases
from bot.core import options, queue, services
from bot.events import Incoming
from bot.models import Identity, JobKind
from memory import Item, Space
from memory.formats import quotes
from memory.kinds import Role
from memory.spaces import lookup, replies, revisions, sessions, transcripts
from memory.spaces.transcripts import Message
from memory.storage.glance import Glance
from memory.upkeep import derivation, rewording


def find_space(incoming: Incoming, identity: Identity) -> Space:
    """Return the one space that the message belongs to."""
    if not incoming.place.private:
        return channels.get_space(incoming.place)
    if incoming.session:
        own = people.list_own_spaces(identity)
        return sessions.get(services.get_catalog(), own, incoming.session).space
    return identity.space


def record_message(
    incoming: Incoming, identity: Identity | None, space: Space, glance: Glance | None = None
) -> Item:
    """Store a message. One with no identity is a bot's post."""
    if not incoming.place.private:
        channels.register(incoming.place)
    if item := _take_over_stored(incoming, space):
        return item
    with glance or Glance():
        item = _find_backfilled(incoming, space)
        stored = item or _add_message(incoming, identity, space)
    if item:  # No undo takes it now.
        revisions.revise(services.get_catalog(), [item.citation], revisions.remove_import_mark)
    receipts.note_stored(incoming, stored)
    if not item:
        queue.request_after_writing(space)
    return stored


def record_answer(
    incoming: Incoming,
    asked: Item,
    answer: Answer,
    origins: Mapping[str, Incoming],
    began: datetime,
    glance: Glance | None = None,
) -> Item | None:
    """Store an answer, or return None if what it used has changed since `began`.

    `origins` has the messages that were read live, by their items' ids.
    """
    catalog, used = services.get_catalog(), [*answer.sources, *answer.used]
    details = replies.make_details(asked.space, answer.shown, answer.sources, answer.used)
    details["answers"] = asked.id
    if answer.quoted:
        details["quoted"] = True
    if answer.failure:
        details[replies.FAILED] = str(answer.failure.kind)
    message = Message(
        answer.text,
        Role.ASSISTANT,
        options.get().name,
        sources=tuple(item.citation for item in dict.fromkeys(answer.sources)),
        drew_on=answer.drew_on,
        details=details,
    )
    read_live = [origins[each.id].id for each in used if each.id in origins]
    read_live += [each.details[live_uses.FILE] for each in used if live_uses.FILE in each.details]
    stored = [each for each in [asked, *used] if not each.is_live]
    # The write renews the glance, so the check sees all that happened while the model wrote.
    with glance or Glance():
        (item,) = transcripts.add(catalog, asked.space, asked.session, [message]).items
        has_changed = _has_changed(stored)
    if has_changed or withdrawals.has_any(incoming.place.platform, read_live, began):
        forgetting.remove([item])
        return None
    receipts.note_answer(incoming, item)
    conversations.note_answer(asked.space, incoming.place, item.id)
    queue.request([asked.space], [JobKind.EMBED])
    return item


def _add_message(incoming: Incoming, identity: Identity | None, space: Space) -> Item:
    catalog = services.get_catalog()
    with catalog.open_index(space):
        pass  # First, as what this learns of the files saves asking about each.
    text, held = quotes.compose(incoming.text, incoming.quotes)
    reply_to = incoming.reply_to or _find_parent(incoming, space)
    session = conversations.enter(space, incoming.place, incoming.session, titles.choose(incoming))
    message = Message(
        text,
        Role.USER if identity else Role.TOOL,
        people.get_preferences(identity).name if identity else incoming.speaker.name[:150],
        at=incoming.at.replace(microsecond=0),
        source_id=incoming.id,
        speaker=people.make_speaker_id(incoming.speaker) if identity is None else identity.id,
        link=incoming.link,
        details={**held, "reply_to": reply_to} if reply_to else held,
    )
    return transcripts.add(catalog, space, session, [message]).items[0]


def _find_parent(incoming: Incoming, space: Space) -> str:
    """Return the message that it begins a thread under, which is in another session."""
    if incoming.opening in {"", incoming.id} or incoming.place.private:
        return ""
    return "" if conversations.get_ongoing(space, incoming.place) else incoming.opening


def _has_changed(items: Sequence[Item]) -> bool:
    """Tell whether any was forgotten, or given another meaning, while the model wrote."""
    found = lookup.read_stored(services.get_catalog(), [item.citation for item in items])
    now = {item.citation: item.text for item in found}
    return not all(
        item.citation in now and rewording.keeps_meaning(item.text, now[item.citation])
        for item in items
    )


def _take_over_stored(incoming: Incoming, space: Space) -> Item | None:
    """Return the message as an interrupted turn stored it, and remove that turn's answer."""
    catalog = services.get_catalog()
    if not leases.get_interrupted(incoming.place.platform, incoming.id):
        return None
    if item := lookup.find_by_source(catalog, space, incoming.id):
        receipts.note_stored(incoming, item)
        made = derivation.find_derived(catalog, [item], ())
        unsent = [reply.citation for reply in made if reply.question == item.citation]
        revisions.remove(catalog, unsent)
        queue.request_after_writing(space)
    return item


def _find_backfilled(incoming: Incoming, space: Space) -> Item | None:
    """Return the message if a backfill or an import has stored it."""
    if incoming.place.private or not incoming.id:
        return None
    return lookup.find_by_source(services.get_catalog(), space, incoming.id)
