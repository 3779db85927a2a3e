"""Spaces, and shorthand for filling and inspecting them."""

from datetime import UTC, datetime

from memory import Space
from memory.spaces import transcripts
from memory.spaces.transcripts import Message

ANN, BOB = Space.person("ann"), Space.person("bob")
GENERAL, BOARD = Space.channel("acme", "general"), Space.channel("acme", "board")
LONG_AGO = datetime(2023, 5, 1, 9, 30, tzinfo=UTC)


def say(catalog, space, session, text, **fields):
    return transcripts.add(catalog, space, session, [Message(text, **fields)]).items[0]


def reply(catalog, space, session, text, *sources, **fields):
    cited = tuple(source.citation for source in sources)
    return say(catalog, space, session, text, role="assistant", sources=cited, **fields)


def chatter(catalog, space, session, count, at=LONG_AGO):
    messages = [Message(f"Crate {n} holds apples.", author="Ann", at=at) for n in range(count)]
    return transcripts.add(catalog, space, session, messages).items


def said(catalog, space, session):
    page = transcripts.read(catalog, space, session, [space, GENERAL, BOARD], limit=10_000)
    return [item.text for item in page.items]


def found(store, spaces, query):
    return [hit.item.text for hit in store.search(spaces, query)]


def holding(folder, word):
    """The files with the word in them, in any case."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if word.encode() in path.read_bytes().lower()]
