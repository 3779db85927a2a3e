"""The titles of threads and forum posts, which are their authors' words as messages are."""

from collections.abc import Iterable
from dataclasses import replace

from bot.access import channels, people
from bot.actions import conversations, withdrawals
from bot.core import queue, services
from bot.events import Incoming
from memory import Item, Space
from memory.formats.secrets import redact
from memory.spaces import sessions


def choose(message: Incoming) -> str:
    """Return the title of the message's thread, or "" if that may not be stored."""
    place = message.place
    if not message.title or withdrawals.is_deleted(place.platform, place.thread):
        return ""
    if message.id != place.thread and not channels.is_listening(place):
        return ""
    author = replace(message.speaker, id=message.title_by or message.speaker.id)
    if people.is_paused(people.make_speaker_id(author)):
        return ""
    return redact(message.title)[: sessions.MAX_TITLE_CHARS]


def follow_rename(renamed: Incoming) -> None:
    """Replace a stored title. The old one goes even if the new one may not be stored."""
    place = renamed.place
    space, title = channels.get_space(place), choose(renamed)
    for session in conversations.list_thread_sessions(space, place):
        _replace(space, session, title)


def clear_by_thread(platform: str, thread: str) -> None:
    """Clear a thread's title. On Discord a thread has the id of the message that opened it."""
    for space, session in conversations.find_thread_sessions(platform, thread):
        _replace(space, session, "")


def clear_by_openings(gone: Iterable[Item]) -> None:
    """Clear the titles of the forum posts that any of the items opened."""
    for item in gone:
        if item.session and item.source_id and f"/{item.source_id}/" in item.link:
            _replace(item.space, item.session, "")


def _replace(space: Space, session: str, title: str) -> None:
    catalog = services.get_catalog()
    if sessions.read_title(catalog, space, session) not in {"", title}:
        queue.request_after_forgetting([space])  # The index has the old words too.
        sessions.rename(catalog, space, session, title)
