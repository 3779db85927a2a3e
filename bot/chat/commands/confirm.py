"""The command that answers a question from the bot, as its buttons do."""

from bot.access import admission
from bot.assistant import confirmations
from bot.assistant.context import AnswerContext, drain
from bot.assistant.scheduled import outbox, store
from bot.chat.commands.request import Command, Request, reply_in_context, reply_privately
from bot.core import markup
from bot.events import Reply
from bot.models import ScheduledKind
from memory import Space
from memory.errors import NotFound


def confirm(request: Request) -> Reply:
    id, _, verdict = request.words.replace("`", "").partition(" ")
    pending = store.get(request.identity, ScheduledKind.CONFIRMATION, id, confirmations.EXPIRED)
    context, place = request.make_private_context(), request.place
    if pending.channel:
        admission.check(pending.identity.speaker, pending.place)
        if Space(pending.space) not in request.reach.spaces:
            raise NotFound(confirmations.EXPIRED)
        context = AnswerContext.build(pending.identity, pending.place)
    answer = drain(confirmations.resolve(context, pending, verdict.strip().lower() in {"", "yes"}))
    if pending.channel in {"", place.channel} or answer.private:
        return reply_in_context(context, answer)
    outbox.enqueue(pending.identity, context.home, pending.place, answer)
    return reply_privately(
        f"Done. I'll say so in {markup.escape(context.reach.names[context.home])}."
    )


COMMANDS = [
    Command(
        "confirm",
        "Agree to what I offered, or add no",
        confirm,
        "id",
        required=True,
        protective=True,
    )
]
