"""What the model has proposed and only the person can confirm, by a button or by replying yes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from bot.access import rights
from bot.assistant import memory_edits
from bot.assistant.context import Answer, AnswerContext, AnswerStream
from bot.assistant.scheduled import reminders, store
from bot.assistant.workflows import runs
from bot.events import Button
from bot.models import ScheduledItem, ScheduledKind
from memory import Item
from memory.errors import NotFound

LIFETIME = timedelta(days=1)
EXPIRED = "That is not yours to answer, or it has been answered or has expired."
LABELS = {"forget": "Forget", "share": "Share", "save": "Save", "run": "Run"}


@dataclass(frozen=True)
class ProposedAction:
    name: str
    text: str = ""  # For `save` and `remind`, the name or the time is its first line.
    ids: Sequence[str] = ()
    used: Sequence[Item] = ()  # What the text was made from.


def do(context: AnswerContext, action: ProposedAction) -> AnswerStream:
    first, _, rest = action.text.partition("\n")
    match action.name:
        case "remember":
            return memory_edits.remember(context, action.text, action.used)
        case "correct":
            return memory_edits.correct(context, action.ids[0], action.text, action.used)
        case "forget":
            return memory_edits.forget(context, action.ids)
        case "share":
            return memory_edits.share(context, action.ids[0])
        case "save":
            return memory_edits.save_workflow(context, first, rest)
        case "remind":
            once = f"{context.asked.id} {action.text}" if context.asked else ""
            when = reminders.parse(context, first)[0]
            return reminders.remind(context, when, rest, action.used, once)
    return (yield from runs.call(context, action.text))


def ask(
    context: AnswerContext, action: ProposedAction, question: str, *, by_reply: bool = True
) -> Answer:
    """One with no text has no file, so a person who has paused can still forget."""
    data = {"deed": action.name, "ids": list(action.ids), "worded": bool(action.text)}
    due = timezone.now() + LIFETIME
    offer = store.build(
        ScheduledKind.CONFIRMATION,
        context.identity,
        context.home,
        context.place,
        due=due,
        data=data,
    )
    if action.text:
        rights.require_unpaused(context.identity)
        store.save(offer, [store.make_content(offer, action.text, action.used)], action.used)
    else:
        offer.save()
    if by_reply:
        store.await_answer(offer)
    how = (
        "Reply yes or no."
        if by_reply
        else f"If so, use {context.format_command(f'confirm {offer.id}')}."
    )
    yes = Button(LABELS.get(action.name, "Yes"), f"confirm {offer.id}", action.name == "forget")
    return Answer(f"{question}\n\n{how}", buttons=(yes, Button("No", f"confirm {offer.id} no")))


def resolve(context: AnswerContext, offer: ScheduledItem, agreed: bool) -> AnswerStream:
    """The context is that of the offer's place."""
    action = ProposedAction(offer.data["deed"], ids=offer.data["ids"])
    if offer.data["worded"]:
        items = store.read(offer)
        if not items or not items[0].audience <= context.reach.spaces:
            raise NotFound(EXPIRED)
        action = replace(action, text=items[0].text, used=store.list_origins(items[0]))
    if not store.remove(offer) or (offer.due and offer.due < timezone.now()):
        raise NotFound(EXPIRED)
    if not agreed:
        return Answer("All right. Nothing has changed.", private=action.name == "share")
    return (yield from do(context, action))
