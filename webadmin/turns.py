"""Chat on the site and over the API, through the same pipeline as on the platforms."""

from collections.abc import AsyncIterator
from typing import Any

from bot.chat import dispatch
from bot.events import LOCAL, Incoming, Place, Reply, Update
from bot.models import Identity

WEB, API = Place(LOCAL, thread="web"), Place(LOCAL, thread="api")
AGENDA = Place(LOCAL, thread="agenda")
ASK = Place(LOCAL, thread="ask")  # A question on the search page, which is not stored.


def stream_updates(
    identity: Identity, place: Place, text: str, session: str, **fields: Any
) -> AsyncIterator[Update]:
    """Yield the updates for a message. `fields` are further ones of its `Incoming`."""
    incoming = Incoming(identity.speaker, place, text, session=session, kept=place != ASK, **fields)
    return dispatch.stream_updates(incoming)


async def get_reply(identity: Identity, place: Place, text: str, session: str) -> Reply:
    stream = stream_updates(identity, place, text, session)
    replies = [update async for update in stream if isinstance(update, Reply)]
    return replies[-1]
