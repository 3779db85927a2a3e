"""One message's steps, the same on every surface."""

import logging
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from bot.access import admission, audience, channels, people, platforms
from bot.access.limits import RequestKind
from bot.actions import attachments, conversations, documents, recall
from bot.assistant import answering, pending_replies
from bot.assistant.context import Answer, AnswerContext, AnswerStream, explain_refusals
from bot.assistant.scheduled import store
from bot.chat import commands, leases, notices, recording
from bot.chat.triggers import should_answer
from bot.core import markup
from bot.errors import EXPECTED, ErrorCode, Refused
from bot.events import Draft, Incoming, Reply, Update
from bot.models import Identity, ScheduledItem
from memory import Item, Space
from memory.context.turn import Turn
from memory.documents.reading import ReadResult
from memory.formats.secrets import redact

log = logging.getLogger(__name__)

PAUSED = "You have paused memory, so this was not saved."
ANSWER_LOST = "Your message is saved, but my answer could not be."


@dataclass(frozen=True)
class Admitted:
    """A message that this process has taken on."""

    incoming: Incoming
    identity: Identity
    command: str | None = None  # The subcommand that it gives, if it is one.
    awaited: ScheduledItem | None = None  # The confirmation or run that it may answer.

    @property
    def kept(self) -> bool:
        return self.incoming.kept and not self.identity.person.paused


def respond(incoming: Incoming) -> Iterator[Update]:
    """Yield drafts and then one reply. Yield nothing for a repeat, or if the bot stays silent."""
    speaking = False
    try:
        speaking = should_answer(incoming)
        if speaking:
            for update in _take_steps(incoming, speaking):
                yield notices.add_late_note(update, incoming)
        else:
            with leases.release_after(incoming):
                yield from _take_steps(incoming, speaking)
    except Exception as error:
        reply = notices.make_failure_reply(error)
        if speaking:
            yield reply


def _take_steps(incoming: Incoming, speaking: bool) -> Iterator[Update]:
    message = _admit(incoming) if speaking else _admit_overheard(incoming)
    if message is None:
        return
    if reply := (yield from _obey(message)):
        yield reply
        return
    space = recording.find_space(incoming, message.identity)
    asked = _record(message, space)
    if not speaking:
        # Every picture in a busy channel would cost a model call that nobody asked for.
        _read_files(message, space, with_models=False)
        return
    yield Draft("")
    files = _read_files(message, space, with_models=True)
    if not incoming.text.strip():
        yield _acknowledge(message, files)
        return
    context, turn = _gather_context(message, space, asked, files)
    answer = yield from _answer(message, context, turn)
    answer_kept = _record_answer(incoming, context, answer)
    yield _make_reply(message, context, answer, turn.session, files, answer_kept)


def _admit(incoming: Incoming) -> Admitted | None:
    """Return None for a repeat. Raise `Refused` if the bot won't serve the message."""
    if not leases.claim(incoming):
        return None
    speaker, place = incoming.speaker, incoming.place
    if (line := commands.parse_spoken(incoming.text)) is not None:
        return Admitted(incoming, commands.admit(speaker, place, line), command=line)
    if incoming.empty:
        admission.admit(speaker, place)
        command = platforms.get_command_name(place.platform)
        raise Refused(ErrorCode.INVALID, f"Tell me or ask me something, or try {command} help.")
    identity = admission.admit(speaker, place, RequestKind.CHAT)
    if incoming.kept and incoming.text.strip():
        return Admitted(incoming, identity, awaited=store.take_awaited(identity, place))
    return Admitted(incoming, identity)


def _admit_overheard(incoming: Incoming) -> Admitted | None:
    """Return None unless the message is to be stored."""
    if incoming.empty or not channels.is_listening(incoming.place):
        return None
    if people.is_paused(people.make_speaker_id(incoming.speaker)):
        return None  # Before admission, which would give an erased person an account.
    identity = admission.admit(incoming.speaker, incoming.place)
    leases.expect(incoming.place.platform, incoming.id, incoming.link)
    return Admitted(incoming, identity) if leases.claim(incoming) else None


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
    if not (message.kept and message.incoming.text.strip()):
        return None
    return recording.record_message(message.incoming, message.identity, space)


def _read_files(message: Admitted, space: Space, with_models: bool) -> list[ReadResult]:
    if not message.kept:
        return []
    return attachments.read(message.incoming, message.identity, space, with_models)


def _acknowledge(message: Admitted, files: list[ReadResult]) -> Reply:
    """Say what became of files that came with no words."""
    lines = [documents.describe_result(file) for file in files] or [PAUSED]
    reply = Reply("\n".join(markup.format_excerpt(line, 1000) for line in lines))
    return notices.add_first_contact(reply, message.identity, message.incoming.place)


def _gather_context(
    message: Admitted, space: Space, asked: Item | None, files: list[ReadResult]
) -> tuple[AnswerContext, Turn]:
    incoming, identity, place = message.incoming, message.identity, message.incoming.place
    context = AnswerContext(identity, place, audience.get_reach(identity, place), asked)
    if asked:
        text, id, session = asked.text, asked.id, asked.session
    else:
        text, id = redact(incoming.text), ""
        session = incoming.session or conversations.get_ongoing(space, place)
    home = [space, *(other for other in context.reach.home if other != space)]
    attached = attachments.list_openings(files)
    return context, context.make_turn(text, home=home, session=session, id=id, attached=attached)


def _answer(message: Admitted, context: AnswerContext, turn: Turn) -> AnswerStream:
    if message.awaited and pending_replies.is_question(message.awaited):
        return explain_refusals(pending_replies.answer(context, message.awaited, turn.text))
    return answering.write(context, turn, may_act=message.incoming.kept)


def _record_answer(incoming: Incoming, context: AnswerContext, answer: Answer) -> bool:
    """Store the answer beside its question. Return False if that failed."""
    if context.asked and answer.text and not answer.private:
        try:
            recording.record_answer(incoming, context.asked, answer)
        except EXPECTED:
            log.exception("An answer could not be stored.")
            return False
    return True


def _make_reply(
    message: Admitted,
    context: AnswerContext,
    answer: Answer,
    session: str,
    files: list[ReadResult],
    answer_kept: bool,
) -> Reply:
    incoming = message.incoming
    if answer.failure and not answer.text:
        saved = " Your message is saved." if message.kept else ""
        reply = Reply(markup.escape(f"{answer.failure}{saved}"), problem=ErrorCode.MODEL_FAILED)
    else:
        reply = context.make_reply(answer)
    notes = [*map(documents.describe_result, files), *reply.notes, *recall.list_search_notes()]
    if incoming.kept and not message.kept:
        notes.append(PAUSED)
    if not answer_kept:
        notes.append(ANSWER_LOST)
    reply = replace(reply, notes=tuple(notes), session=session)
    reply = notices.add_redaction_note(reply, incoming.text)
    return notices.add_first_contact(reply, message.identity, incoming.place)
