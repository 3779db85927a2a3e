"""Storing a person's message, and the answer to it."""

from bot.access import channels, people
from bot.access.audience import Reach
from bot.actions import conversations, forgetting, receipts
from bot.assistant.context import Answer
from bot.chat import leases
from bot.core import queue, services
from bot.events import Incoming
from bot.models import Identity, JobKind
from memory import Item, Space
from memory.search.everyday import find_uncommon_terms
from memory.spaces import lookup, revisions, sessions, transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import derivation

NAME = "Rosemary"


def find_space(incoming: Incoming, identity: Identity) -> Space:
    """Return the one space that the message belongs to."""
    if not incoming.place.private:
        return channels.get_space(incoming.place)
    if incoming.session:
        own = people.list_own_spaces(identity)
        return sessions.get(services.get_catalog(), own, incoming.session).space
    return identity.space


def record_message(incoming: Incoming, identity: Identity, space: Space) -> Item:
    if not incoming.place.private:
        channels.register(incoming.place)
    if item := _take_over_stored(incoming, space) or _take_over_backfilled(incoming, space):
        return item
    message = Message(
        incoming.text,
        author=people.get_preferences(identity).name,
        at=incoming.at.replace(microsecond=0),
        source_id=incoming.id,
        speaker=identity.id,
        link=incoming.link,
    )
    session = conversations.enter(space, incoming.place, incoming.session)
    (item,) = transcripts.add(services.get_catalog(), space, session, [message]).items
    receipts.note_stored(incoming, item)
    queue.request_after_writing(space)
    return item


def record_answer(incoming: Incoming, asked: Item, answer: Answer, reach: Reach) -> None:
    catalog = services.get_catalog()
    cited = answer.sources + answer.repeats
    details: dict[str, object] = {"answers": asked.id}
    if answer.quoted:
        # No search for echoes finds a reply that only quotes, so it cites all that it used.
        cited += answer.background
        details["quoted"] = True
    message = Message(
        answer.text,
        "assistant",
        NAME,
        sources=tuple(item.citation for item in dict.fromkeys(cited)),
        drew_on=answer.drew_on,
        details=details,
    )
    (item,) = transcripts.add(catalog, asked.space, asked.session, [message]).items
    # Something may have been forgotten or corrected while the model wrote.
    words = find_uncommon_terms(answer.text)
    used = [
        asked,
        *answer.sources,
        *(i for i in answer.background if words & find_uncommon_terms(i.text)),
    ]
    current = lookup.read_cited(catalog, reach.spaces, [each.citation for each in used])
    if not {each.text for each in used} <= {each.text for each in current}:
        forgetting.remove([item])
        return
    receipts.note_answer(incoming, item)
    conversations.note_answer(asked.space, incoming.place, item.id)
    queue.request([asked.space], [JobKind.EMBED])


def _take_over_stored(incoming: Incoming, space: Space) -> Item | None:
    """Return the message as an interrupted turn stored it, and remove that turn's answer."""
    catalog = services.get_catalog()
    if not leases.get_interrupted(incoming.place.platform, incoming.id):
        return None
    if item := lookup.find_by_source(catalog, space, incoming.id):
        receipts.note_stored(incoming, item)
        replies = derivation.find_derived(catalog, [item], ())
        unsent = [reply.citation for reply in replies if reply.details.get("answers") == item.id]
        revisions.remove(catalog, unsent)
        queue.request_after_writing(space)
    return item


def _take_over_backfilled(incoming: Incoming, space: Space) -> Item | None:
    """Return the message if a backfill or an import has stored it. No undo then takes it."""
    catalog = services.get_catalog()
    if incoming.place.private or not incoming.id:
        return None
    if item := lookup.find_by_source(catalog, space, incoming.id):
        revisions.revise(catalog, [item.citation], revisions.remove_import_mark)
        receipts.note_stored(incoming, item)
    return item
