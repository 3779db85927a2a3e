"""Whether the bot speaks. Adapters only report why a message arrived."""

from bot.actions import conversations
from bot.events import Incoming, Trigger

CALLS = {Trigger.DIRECT, Trigger.MENTION, Trigger.REPLY}


def should_answer(incoming: Incoming) -> bool:
    """Tell whether the message is for the bot, by its trigger and the conversation so far."""
    if incoming.trigger != Trigger.THREAD:
        return incoming.trigger in CALLS
    # In a thread with the bot, a message is for it unless it opens with someone's name.
    if incoming.calls_other:
        return False
    return incoming.during_answer or conversations.has_answered_in(incoming.place)
