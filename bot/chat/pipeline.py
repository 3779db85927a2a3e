"""One turn, the same on every surface: who and where, record, recall, answer, record."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from bot.access import admission, audience, channels, limits, people, platforms
from bot.access.audience import Reach
from bot.access.people import Preferences
from bot.actions import attachments, conversations, documents, forgetting, recall, receipts
from bot.assistant import answering, pending_replies
from bot.assistant.context import Answer, AnswerContext
from bot.assistant.scheduled import store
from bot.chat import commands, leases, notices
from bot.core import markup, queue, services
from bot.errors import EXPECTED, ErrorCode, Refused
from bot.events import Draft, Incoming, Reply, Update
from bot.models import Identity, JobKind, ScheduledItem
from memory import Item, Space
from memory.formats.secrets import redact
from memory.search.everyday import uncommon
from memory.spaces import lookup, revisions, sessions, transcripts
from memory.spaces.transcripts import Message
from memory.upkeep import derivation

log = logging.getLogger(__name__)

NAME = "Rosemary"
PAUSED = "You have paused memory, so this was not saved."
ANSWER_LOST = "Your message is saved, but my answer could not be."


def respond(incoming: Incoming) -> Iterator[Update]:
    """Drafts, and then one reply. Nothing for a repeat, or for a message only overheard."""
    try:
        if not incoming.addressed:
            _overhear(incoming)
        elif leases.claim(incoming):
            yield from _respond(incoming)
    except Exception as error:
        reply = notices.make_failure_reply(error)
        if incoming.addressed:
            yield reply


def _overhear(incoming: Incoming) -> None:
    if not (
        (incoming.text.strip() or incoming.attachments) and channels.is_listening(incoming.place)
    ):
        return
    admission.check(incoming.speaker, incoming.place)
    identity = people.identify(incoming.speaker)
    if identity.person.paused:
        return
    leases.expect(incoming.place.platform, incoming.id, incoming.link)
    if leases.claim(incoming):
        try:
            space = channels.get_space(incoming.place)
            if incoming.text.strip():
                _record(incoming, identity, people.get_preferences(identity), space)
            attachments.read(incoming, identity, space)
            leases.release(incoming)
        finally:
            leases.release(incoming, finished=False)  # Nobody is told of a failure, so try again.


def _respond(incoming: Incoming) -> Iterator[Update]:
    place = incoming.place
    if (line := commands.parse_spoken(incoming.text)) is not None:
        leases.release(incoming)  # Better left unconfirmed than carried out twice.
        yield commands.run(incoming.speaker, place, line, incoming)
        return
    admission.check(incoming.speaker, place)
    identity = people.identify(incoming.speaker)
    if not (incoming.text.strip() or incoming.attachments):
        command = platforms.get_command_name(place.platform)
        raise Refused(ErrorCode.INVALID, f"Tell me or ask me something, or try {command} help.")
    limits.charge(identity, "chat")
    awaited = (
        store.take_awaited(identity, place) if incoming.kept and incoming.text.strip() else None
    )
    if awaited and (agreed := pending_replies.parse_verdict(awaited, incoming.text)) is not None:
        leases.release(incoming)  # It is a command in all but form.
        yield from _confirmed(
            AnswerContext.build(identity, place), awaited, agreed, incoming.session
        )
        return
    preferences, space = people.get_preferences(identity), _space(incoming, identity)
    kept = incoming.kept and not identity.person.paused
    asked = (
        _record(incoming, identity, preferences, space) if kept and incoming.text.strip() else None
    )
    yield Draft("")
    files = attachments.read(incoming, identity, space) if kept else []
    statuses = tuple(map(documents.describe_result, files))
    if not incoming.text.strip():
        text = "\n".join(markup.format_excerpt(line, 1000) for line in statuses or [PAUSED])
        yield notices.add_first_contact(Reply(text), identity, place)
        return

    context = AnswerContext(identity, place, audience.get_reach(identity, place), asked)
    turn = context.make_turn(
        asked.text if asked else redact(incoming.text),
        home=[space, *(other for other in context.reach.home if other != space)],
        session=asked.session
        if asked
        else incoming.session or conversations.get_ongoing(space, place),
        id=asked.id if asked else "",
        attached=attachments.list_openings(files),
    )
    if awaited and pending_replies.is_question(awaited):
        answer = yield from answering.explain_refusals(
            pending_replies.answer(context, awaited, turn.text)
        )
    else:
        answer = yield from answering.write(context, turn, may_act=incoming.kept)
    reply = _reply(context, answer, turn.session, saved=kept)
    reply = replace(reply, notes=(*statuses, *reply.notes))
    if incoming.kept and not kept:
        reply = replace(reply, notes=(*reply.notes, PAUSED))
    if asked and answer.text and not answer.private:
        try:
            _record_answer(incoming, asked, answer, context.reach)
        except EXPECTED:
            log.exception("An answer could not be stored.")
            reply = replace(reply, notes=(*reply.notes, ANSWER_LOST))
    yield notices.add_first_contact(
        notices.add_redaction_note(reply, incoming.text), identity, place
    )


def _confirmed(
    context: AnswerContext, scheduled: ScheduledItem, agreed: bool, session: str
) -> Iterator[Update]:
    answer = yield from answering.explain_refusals(
        pending_replies.decide(context, scheduled, agreed)
    )
    yield replace(context.make_reply(answer), session=session)


def _space(incoming: Incoming, identity: Identity) -> Space:
    if not incoming.place.private:
        return channels.get_space(incoming.place)
    if incoming.session:
        return sessions.get(
            services.get_catalog(), people.list_own_spaces(identity), incoming.session
        ).space
    return identity.space


def _record(incoming: Incoming, identity: Identity, preferences: Preferences, space: Space) -> Item:
    if not incoming.place.private:
        channels.register(incoming.place)
    if item := _stored_before(incoming, space):
        return item
    message = Message(
        incoming.text,
        author=preferences.name,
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


def _stored_before(incoming: Incoming, space: Space) -> Item | None:
    """The message as an interrupted turn stored it. That turn's answer gives way to a new one."""
    catalog = services.get_catalog()
    if not leases.get_interrupted(incoming.place.platform, incoming.id):
        return None
    if item := lookup.by_source(catalog, space, incoming.id):
        receipts.note_stored(incoming, item)
        replies = derivation.made_from(catalog, [item], ())
        unsent = [reply.citation for reply in replies if reply.details.get("answers") == item.id]
        revisions.remove(catalog, unsent)
        queue.request_after_writing(space)
    return item


def _record_answer(incoming: Incoming, asked: Item, answer: Answer, reach: Reach) -> None:
    catalog = services.get_catalog()
    # No search for echoes finds a reply that only quotes, so it cites all that it used.
    cited = answer.sources + answer.repeats + answer.background * answer.quoted
    message = Message(
        answer.text,
        "assistant",
        NAME,
        sources=tuple(item.citation for item in dict.fromkeys(cited)),
        drew_on=answer.drew_on,
        details={"answers": asked.id} | ({"quoted": True} if answer.quoted else {}),
    )
    (item,) = transcripts.add(catalog, asked.space, asked.session, [message]).items
    # Something may have been forgotten or corrected while the model wrote.
    words = uncommon(answer.text)
    used = [asked, *answer.sources, *(i for i in answer.background if words & uncommon(i.text))]
    current = lookup.cited(catalog, reach.spaces, [each.citation for each in used])
    if not {each.text for each in used} <= {each.text for each in current}:
        forgetting.remove([item])
        return
    receipts.note_answer(incoming, item)
    conversations.note_answer(asked.space, incoming.place, item.id)
    queue.request([asked.space], [JobKind.EMBED])


def _reply(context: AnswerContext, answer: Answer, session: str, saved: bool) -> Reply:
    notes = tuple(recall.list_search_notes())
    if answer.failure and not answer.text:
        text = markup.escape(f"{answer.failure}{' Your message is saved.' if saved else ''}")
        return Reply(text, notes=notes, session=session, problem=ErrorCode.MODEL_FAILED)
    reply = context.make_reply(answer)
    return replace(reply, notes=(*reply.notes, *notes), session=session)
