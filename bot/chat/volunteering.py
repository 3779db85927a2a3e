"""The automatic answer to an overheard question that an earlier conversation answered."""

from dataclasses import replace

from django.utils import timezone

from bot.access import limits, people
from bot.access.limits import RequestKind
from bot.actions import feedback, repeats
from bot.assistant import automatic
from bot.assistant.context import AnswerContext
from bot.chat import recording, triggers
from bot.events import Incoming, Reply
from memory import Item
from memory.formats.secrets import redact
from memory.search.repeats import finding


def answer(incoming: Incoming, asked: Item) -> Reply | None:
    """Return the reply, if `should_answer` allows one. Only a match costs a model call."""
    if not triggers.is_open_question(incoming):
        return None
    began, thread = timezone.now(), incoming.opening or incoming.id
    title = redact(incoming.title) if incoming.opening == incoming.id else ""
    text = finding.join_title(title, asked.own_text)
    if not finding.can_repeat(text) or (thread != incoming.id and repeats.is_taken(asked, thread)):
        return None
    context = AnswerContext.build(people.identify(incoming.speaker), incoming.place)
    repeat = repeats.look_up(context.identity, context.reach, asked, text, thread)
    if not (repeat and triggers.should_answer(incoming, asked)):
        return None
    limits.charge(context.identity, RequestKind.CHAT)
    written = automatic.write(context, text, repeat)
    # Someone may have answered while the model wrote.
    if not (written and triggers.should_answer(incoming, asked)):
        return None
    if not repeats.claim(asked, thread, repeat.answer[0]):
        return None
    if (stored := recording.record_answer(incoming, asked, written, {}, began)) is None:
        return None
    repeats.note_reply(asked, thread, stored)
    reply = context.make_reply(replace(written, buttons=feedback.make_buttons(stored)))
    return replace(reply, session=asked.session, unasked=True)
