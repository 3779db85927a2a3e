"""One message's steps, the same on every surface."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace

from bot.access import admission, audience, people, platforms
from bot.access.limits import RequestKind
from bot.actions import attachments, conversations, documents, feedback, live_uses, recall
from bot.actions.attachments import Posted
from bot.assistant import answering, pending_replies
from bot.assistant.context import Answer, AnswerContext, AnswerStream, drain, explain_refusals
from bot.assistant.scheduled import store
from bot.chat import (
    commands,
    gathering,
    leases,
    listening,
    live,
    notices,
    recording,
    retries,
    triggers,
    volunteering,
)
from bot.chat.gathering import Gathered
from bot.core import markup, status
from bot.errors import EXPECTED, ErrorCode, Refused
from bot.events import Draft, Incoming, Place, Reply, Speaker, Trigger, Update
from bot.models import Identity, ScheduledItem
from memory import Item, Space
from memory.context.turn import Turn
from memory.documents.reading import ReadResult
from memory.formats.secrets import redact
from memory.storage.glance import Glance

log = logging.getLogger(__name__)

PAUSED = "You have paused memory, so this was not saved."
BARE_MENTION = "What do you make of this?"
QUOTE_SAVED = "That is saved. Ask me about it when you like."
FILTERED = "This draws only on what your filters let through."
ANSWER_LOST = "Your message is saved, but my answer could not be."


@dataclass(frozen=True)
class Admitted:
    """A message that this process has taken on."""

    incoming: Incoming
    identity: Identity
    command: str | None = None  # The subcommand that it gives, if it is one.
    awaited: ScheduledItem | None = None  # The confirmation or run that it may answer.
    glance: Glance = field(default_factory=Glance)

    @property
    def kept(self) -> bool:
        return self.incoming.kept and not self.identity.person.paused


def respond(incoming: Incoming) -> Iterator[Update]:
    """Yield drafts and then one reply. Yield nothing for a repeat, or if the bot stays silent."""
    speaking = False
    try:
        speaking = triggers.should_answer(incoming)
        incoming = people.drop_paused_quotes(incoming)
        if speaking:
            for update in _take_steps(incoming):
                yield notices.add_late_note(update, incoming)
        else:
            with leases.release_after(incoming):
                heard = listening.overhear(incoming)
            if heard and (unasked := volunteering.answer(incoming, heard)):
                yield unasked
    except Exception as error:
        reply = notices.make_failure_reply(error)
        if speaking:
            yield reply


def ask_about(speaker: Speaker, message: Incoming, question: str) -> Reply:
    """Answer a question about a message, for the asker alone. Nothing is stored."""
    try:
        identity = admission.admit(speaker, message.place, RequestKind.CHAT)
        if people.is_paused(people.make_speaker_id(message.speaker)) and message.speaker != speaker:
            raise Refused(ErrorCode.FORBIDDEN, "I can't read that person's messages.")
        asking = Incoming(speaker, Place(speaker.platform), question, kept=False)
        context = AnswerContext.build(identity, asking.place)
        gathered = gathering.look_around(context, asking, pointed_at=message)
        if gathered.seen.live.replied_to is None:
            raise Refused(ErrorCode.INVALID, "That message has nothing that I may read.")
        turn = gathering.add_to_turn(context.make_turn(redact(question)), gathered, asking)
        answer = drain(answering.write(gathered.context, turn, may_act=False))
        reply = _make_reply(Admitted(asking, identity), gathered, answer, "", Posted(), True)
        return replace(reply, private=True)
    except Exception as error:
        return notices.make_failure_reply(error)


def _take_steps(incoming: Incoming) -> Iterator[Update]:
    if (message := _admit(incoming)) is None:
        return
    if reply := (yield from _obey(message)):
        yield reply
        return
    with message.glance:
        space = recording.find_space(incoming, message.identity)
    asked = _record(message, space)
    with retries.hold(incoming, asked):
        yield Draft("", asked.session, asked.id) if asked else Draft("")
        reply = yield from _write_reply(message, space, asked)
    yield reply


def _write_reply(
    message: Admitted, space: Space, asked: Item | None
) -> Generator[Draft, None, Reply]:
    incoming = message.incoming
    files = Posted()
    if message.kept:
        files = attachments.read(incoming, message.identity, space, to_answer=True)
    if not message.incoming.text.strip():
        return _acknowledge(message, files.results)
    gathered, turn = _gather_context(message, space, asked, files)
    answer = yield from _answer(message, gathered.context, turn)
    answer = gathering.drop_own_quotes(answer)
    answer, answer_kept = _record_answer(message, gathered, answer)
    return _make_reply(message, gathered, answer, turn.session, files, answer_kept)


def _admit(incoming: Incoming) -> Admitted | None:
    """Return None for a repeat. Raise `Refused` if the bot won't serve the message."""
    if incoming.trigger == Trigger.MENTION and incoming.id:
        leases.reopen_overheard(incoming)
    if not leases.claim(incoming):
        return None
    if incoming.empty and gathering.points_at_something(incoming):
        incoming = replace(incoming, text=BARE_MENTION, kept=False)
    speaker, place = incoming.speaker, incoming.place
    is_new = incoming.kept and not incoming.retry_of
    if is_new and (line := commands.parse_spoken(incoming.text)) is not None:
        return Admitted(incoming, commands.admit(speaker, place, line), command=line)
    if incoming.empty:
        admission.admit(speaker, place)
        command = platforms.get_command_name(place.platform)
        raise Refused(ErrorCode.INVALID, f"Tell me or ask me something, or try {command} help.")
    identity = admission.admit(speaker, place, RequestKind.CHAT)
    if is_new and incoming.text.strip():
        return Admitted(incoming, identity, awaited=store.take_awaited(identity, place))
    return Admitted(incoming, identity)


def _obey(message: Admitted) -> Generator[Draft, None, Reply | None]:
    """Carry out a command, or a plain yes or no. Return None for any other message."""
    incoming, awaited = message.incoming, message.awaited
    if message.command is not None:
        leases.release(incoming)  # Better left unconfirmed than carried out twice.
        return commands.execute(message.identity, incoming.place, message.command, incoming)
    if awaited and (agreed := pending_replies.parse_verdict(awaited, incoming.text)) is not None:
        leases.release(incoming)
        context = AnswerContext.build(message.identity, incoming.place)
        answer = yield from explain_refusals(pending_replies.decide(context, awaited, agreed))
        return replace(context.make_reply(answer), session=incoming.session)
    return None


def _record(message: Admitted, space: Space) -> Item | None:
    if not (message.kept and (message.incoming.text.strip() or message.incoming.quotes)):
        return None
    if message.incoming.retry_of:
        reach = audience.get_reach(message.identity, message.incoming.place)
        return retries.take_up(message.incoming, space, reach.spaces)
    return recording.record_message(message.incoming, message.identity, space, message.glance)


def _acknowledge(message: Admitted, files: list[ReadResult]) -> Reply:
    """Say what became of files and forwards that came with no words."""
    lines = [documents.describe_result(file) for file in files]
    if message.incoming.quotes or not lines:
        lines.append(QUOTE_SAVED if message.kept else PAUSED)
    reply = Reply("\n".join(markup.format_excerpt(line, 1000) for line in lines))
    return notices.add_first_contact(reply, message.identity, message.incoming.place)


def _gather_context(
    message: Admitted, space: Space, asked: Item | None, files: Posted
) -> tuple[Gathered, Turn]:
    incoming, identity, place = message.incoming, message.identity, message.incoming.place
    reach = audience.get_reach(identity, place)
    context = AnswerContext(
        identity, place, reach, asked, incoming.within, incoming.mentioned, message.glance
    )
    gathered = gathering.look_around(context, incoming)
    if incoming.attachments and not message.kept:
        gathered.seen.add_files(live.read_own_files(context, incoming))
    if incoming.attachments:  # Reading them may have taken minutes.
        message.glance.renew()
    if asked:
        text, id, session = asked.own_text, asked.id, asked.session
    else:
        text, id = redact(incoming.text), ""
        session = incoming.session or conversations.get_ongoing(space, place)
    home = [space, *(other for other in context.reach.home if other != space)]
    with message.glance:
        turn = gathered.context.make_turn(text, home=home, session=session, id=id)
    return gathered, gathering.add_to_turn(turn, gathered, incoming, files)


def _answer(message: Admitted, context: AnswerContext, turn: Turn) -> AnswerStream:
    if message.awaited and pending_replies.is_question(message.awaited):
        return explain_refusals(pending_replies.answer(context, message.awaited, turn.text))
    return answering.write(context, turn, may_act=message.incoming.kept)


def _record_answer(message: Admitted, gathered: Gathered, answer: Answer) -> tuple[Answer, bool]:
    """Store the answer beside its question. Return it with its buttons, and whether that worked."""
    incoming, asked, seen = message.incoming, gathered.context.asked, gathered.seen
    try:
        # Even an answer that is not stored may have left a reminder or a confirmation.
        if asked:
            live_uses.note([*answer.sources, *answer.used], seen.origins)
        if asked and answer.text and not answer.private:
            stored = recording.record_answer(
                incoming, asked, answer, seen.origins, seen.at, message.glance
            )
            triggers.expect_follow_up(incoming.place, asked, answer, seen.live)
            if stored and not (incoming.place.private or answer.buttons or answer.failure):
                answer = replace(answer, buttons=feedback.make_buttons(stored))
    except EXPECTED:
        log.exception("An answer could not be stored.")
        return answer, False
    return answer, True


def _make_reply(
    message: Admitted,
    gathered: Gathered,
    answer: Answer,
    session: str,
    files: Posted,
    answer_kept: bool,
) -> Reply:
    incoming = message.incoming
    if answer.failure:
        status.note_failed_answer()
    if answer.failure and not answer.text:
        saved = " Your message is saved." if message.kept else ""
        reply = Reply(markup.escape(f"{answer.failure}{saved}"), problem=ErrorCode.MODEL_FAILED)
    else:
        reply = gathered.context.make_reply(answer)
    notes = [*map(documents.describe_result, files.results), *dict.fromkeys(gathered.seen.notes)]
    notes += [*reply.notes, *recall.list_search_notes(gathered.context.reach)]
    if incoming.within:
        notes.append(FILTERED)
    if incoming.kept and not message.kept:
        notes.append(PAUSED)
    if not answer_kept:
        notes.append(ANSWER_LOST)
    reply = replace(reply, notes=tuple(notes), session=session)
    reply = notices.add_redaction_note(reply, incoming.text)
    return notices.add_first_contact(reply, message.identity, incoming.place)
