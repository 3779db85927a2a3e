"""What the model has proposed and only the person can confirm, by a button or by replying yes."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from bot.access import rights
from bot.assistant.context import Answer, AnswerContext, AnswerStream
from bot.assistant.scheduled import store
from bot.assistant.scheduled.payloads import ConfirmationPayload
from bot.assistant.tools import registry
from bot.assistant.tools.base import ActionKind, ProposedAction
from bot.events import Button
from bot.models import ScheduledItem, ScheduledKind
from memory.errors import NotFound

LIFETIME = timedelta(days=1)
EXPIRED = "That is not yours to answer, or it has been answered or has expired."


def ask(
    context: AnswerContext, action: ProposedAction, question: Answer, *, by_reply: bool = True
) -> Answer:
    """Store the action, and return the question with the ways to answer it."""
    payload = ConfirmationPayload(action=action.kind, ids=action.ids, has_text=bool(action.text))
    pending = store.build(
        ScheduledKind.CONFIRMATION,
        context.identity,
        context.home,
        context.place,
        payload,
        due=timezone.now() + LIFETIME,
    )
    if action.text:
        rights.require_unpaused(context.identity)
        store.save(pending, [store.make_content(pending, action.text, action.used)], action.used)
    else:
        pending.save()  # With no file, so a person who has paused can still forget.
    command, tool = f"confirm {pending.id}", registry.BY_KIND[action.kind]
    if by_reply:
        store.await_answer(pending)
        how = "Reply yes or no."
    else:
        how = f"If so, use {context.format_command(command)}."
    buttons = (Button(tool.label, command, tool.destructive), Button("No", f"{command} no"))
    return replace(question, text=f"{question.text}\n\n{how}", buttons=buttons)


def resolve(context: AnswerContext, pending: ScheduledItem, agreed: bool) -> AnswerStream:
    """Carry out the action or drop it. The context is that of the place where it was proposed."""
    payload = ConfirmationPayload.read(pending)
    action = ProposedAction(ActionKind(payload.action), ids=payload.ids)
    if payload.has_text:
        items = store.read(pending)
        if not items or not items[0].audience <= context.reach.spaces:
            raise NotFound(EXPIRED)
        action = replace(action, text=items[0].text, used=store.list_origins(items[0]))
    if not store.remove(pending) or (pending.due and pending.due < timezone.now()):
        raise NotFound(EXPIRED)
    if not agreed:
        private = registry.BY_KIND[action.kind].shares
        return Answer("All right. Nothing has changed.", private=private)
    return (yield from registry.perform(context, action))
