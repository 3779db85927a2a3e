"""What arrives in a channel while a message there is being handled.

It waits for its turn, and so is not stored yet when the bot decides whether to speak unasked.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.events import Incoming, Sender, Trigger

MOST_KEPT = 30

_later: dict[tuple[str, str], dict[str, list[Incoming]]] = {}  # By channel, and then by message.


@contextmanager
def watch(incoming: Incoming) -> Iterator[None]:
    """Show the message to those before it, and collect what follows. Use it on the event loop."""
    if incoming.place.private or incoming.sender != Sender.PERSON:
        yield
        return
    watched = _later.setdefault(_make_key(incoming), {})
    for later in watched.values():
        if len(later) < MOST_KEPT:
            later.append(incoming)
    is_new = incoming.id not in watched and incoming.trigger in {Trigger.OVERHEARD, Trigger.THREAD}
    if is_new:
        watched[incoming.id] = []
    try:
        yield
    finally:
        if is_new:
            del watched[incoming.id]


def list_later(incoming: Incoming) -> list[Incoming]:
    """Return what other people have said in the channel since the message came."""
    later = list(_later.get(_make_key(incoming), {}).get(incoming.id, ()))
    return [each for each in later if each.speaker.id != incoming.speaker.id]


def _make_key(incoming: Incoming) -> tuple[str, str]:
    return incoming.place.platform, incoming.place.channel
