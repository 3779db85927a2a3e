"""Which session each DM, channel and thread is in."""

from django.db.models import Q, QuerySet
from django.utils import timezone

from bot.access import channels
from bot.core import options, services, sql
from bot.events import LOCAL, Place
from bot.models import Conversation
from memory import Space
from memory.importers import merging
from memory.spaces import sessions

_WHERE = "WHERE space = %s AND thread = %s"


def get_ongoing(space: Space, place: Place) -> str:
    """Return the session that a message here would continue, or "" if it would begin one."""
    found = _find(space, place)
    if found is None:
        return _find_backfilled(space, place)
    if not sessions.exists(services.get_catalog(), space, found.session):
        return ""
    # However long a thread on a platform rests, it stays one conversation.
    lasting = place.thread and place.platform != LOCAL
    return (
        found.session if lasting or timezone.now() - found.updated < options.get().idle_time else ""
    )


def enter(space: Space, place: Place, session: str = "", title: str = "") -> str:
    """Return the session for a message here, and start it if need be."""
    session = session or get_ongoing(space, place)
    if not session:
        session = sessions.start(services.get_catalog(), space, title, place.platform).id
        if place.thread and not place.private:  # A row of its own, as `new` moves the thread on.
            Conversation.objects.create(space=space.path, thread=f"{_make_key(place)} {session}")
    row = Conversation(space=space.path, thread=_make_key(place), session=session)
    sql.insert(row, unique="space, thread", update=["session", "updated"])
    return session


def list_thread_sessions(space: Space, place: Place) -> set[str]:
    """Return every session that a channel's thread has had."""
    begun = Conversation.objects.filter(space=space.path, thread__startswith=f"{_make_key(place)} ")
    ongoing = {get_ongoing(space, place), _find_backfilled(space, place)}
    return {*ongoing, *(each.thread.rpartition(" ")[2] for each in begun)} - {""}


def find_thread_sessions(platform: str, thread: str) -> set[tuple[Space, str]]:
    """Return the sessions of a thread that was heard live, in whichever channel it is."""
    key = _make_key(Place(platform, thread=thread))
    found = Conversation.objects.filter(Q(thread=key) | Q(thread__startswith=f"{key} "))
    named = {(Space(each.space), each.session or each.thread.partition(" ")[2]) for each in found}
    return {(space, session) for space, session in named if session}


def map_threads(space: Space, platform: str) -> dict[str, str]:
    """Return the session that each of a channel's threads is in, for those heard live."""
    found = Conversation.objects.filter(space=space.path).exclude(session="")
    rows = found.values_list("thread", "session")
    return {key.removeprefix(f"{platform}:"): session for key, session in rows}


def leave(space: Space, place: Place) -> None:
    """Let the next message here begin a session."""
    if not _query(space, place).update(session="") and _find_backfilled(space, place):
        Conversation.objects.get_or_create(space=space.path, thread=_make_key(place))


def close(space: Space, session: str) -> None:
    """Let no further message continue the session by itself."""
    Conversation.objects.filter(space=space.path, session=session).update(session="")


def note_answer(space: Space, place: Place, id: str) -> None:
    statement = f"UPDATE bot_conversation SET answer = %s {_WHERE}"
    sql.run(statement, id, space.path, _make_key(place))


def get_last_answer(space: Space, place: Place) -> str:
    """Return the id of the thread's last answer, or else of the space's.

    Slack's commands don't say which thread they come from.
    """
    answered = Conversation.objects.filter(space=space.path).exclude(answer="")
    here = answered.filter(thread=_make_key(place)).first() if place.thread else None
    found = here or answered.order_by("-updated").first()
    return found.answer if found else ""


def get_last_session(space: Space, place: Place) -> str:
    """Return the session that was last spoken in here, however long ago, unless it was left."""
    found = _find(space, place)
    return found.session if found else ""


def get_exchange(place: Place) -> Conversation | None:
    """Return the thread's conversation, if the bot has answered in it."""
    return _query(channels.get_space(place), place).exclude(answer="").first()


def open_exchange(space: Space, place: Place, partner: str, shared: bool) -> None:
    """Let the person go on without a mention. `shared` says that others have spoken there."""
    _query(space, place).update(partner=partner, shared=shared)


def close_exchange(place: Place) -> None:
    _query(channels.get_space(place), place).exclude(partner="").update(partner="", shared=True)


def _find_backfilled(space: Space, place: Place) -> str:
    if place.private or not place.thread:
        return ""
    session = merging.name_session(place.platform, space, place.channel, place.thread)
    return session if sessions.exists(services.get_catalog(), space, session) else ""


def _find(space: Space, place: Place) -> Conversation | None:
    return sql.load_first(Conversation, _WHERE, space.path, _make_key(place))


def _query(space: Space, place: Place) -> QuerySet[Conversation]:
    return Conversation.objects.filter(space=space.path, thread=_make_key(place))


def _make_key(place: Place) -> str:
    return f"{place.platform}:{place.thread}"
