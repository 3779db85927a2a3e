"""Reading and managing sessions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.access import budgets, people, rights
from bot.access.audience import Reach
from bot.actions import conversations
from bot.core import options, queue, services
from bot.errors import ErrorCode, Refused
from bot.models import Identity
from memory import Item, Session, Space
from memory.kinds import Role
from memory.search.query import MAX_QUERY_CHARS, extract_keywords
from memory.spaces import sessions, transcripts
from memory.spaces.sessions import Outline
from memory.spaces.transcripts import AddResult, Message, Page
from memory.upkeep import compaction, forgetting
from memory.upkeep.compaction import Report

SHOWN_PARTS = 3


@dataclass(frozen=True)
class Filter:
    spaces: Collection[Space] | None = None
    platform: str = ""
    since: datetime | None = None
    until: datetime | None = None
    archived: bool | None = None
    title: str = ""  # Words that the title must have.

    def admits(self, outline: Outline) -> bool:
        first, last = outline.first_at, outline.last_at
        return (
            self.archived in {None, outline.archived}
            and (not self.since or (last is not None and last >= self.since))
            and (not self.until or (first is not None and first < self.until))
            and (not self.platform or _get_platform(outline) == self.platform)
        )


def list_sessions(
    reach: Reach, wanted: Filter, offset: int, limit: int
) -> tuple[list[Session], int]:
    """Return one page of sessions, the latest first, and how many there are in all."""
    catalog = services.get_catalog()
    spaces = reach.spaces if wanted.spaces is None else reach.spaces & set(wanted.spaces)
    titled = (
        sessions.find_titled(catalog, spaces, extract_keywords(wanted.title[:MAX_QUERY_CHARS]))
        if wanted.title
        else None
    )
    if titled is not None:
        spaces = frozenset(space for space, _ in titled)
    found = [
        outline
        for outline in sessions.list_outlines(catalog, spaces)
        if (titled is None or (outline.space, outline.id) in titled) and wanted.admits(outline)
    ]
    return [sessions.describe(catalog, each) for each in found[offset : offset + limit]], len(found)


def get(reach: Reach, id: str) -> Session:
    """Return a session. What is out of reach looks the same as what doesn't exist."""
    own_first = dict.fromkeys([*reach.home, *reach.names])
    return sessions.get(services.get_catalog(), own_first, id)


def read_messages(
    reach: Reach, session: Session, offset: int | None, limit: int, around: str = ""
) -> Page:
    return transcripts.read(
        services.get_catalog(),
        session.space,
        session.id,
        reach.spaces,
        offset=offset,
        limit=limit,
        around=around,
    )


def list_contents(session: Session) -> list[Item]:
    """Return its messages and summaries, whatever they drew on. They must not be shown."""
    return forgetting.list_session_items(services.get_catalog(), session.space, session.id)


def get_summary(reach: Reach, session: Session) -> list[Item]:
    parts = sessions.list_summaries(services.get_catalog(), session.space, session.id)
    return services.get_catalog().drop_hidden(p for p in parts if p.audience <= reach.spaces)


def get_summary_beside(reach: Reach, session: Session, shown: Sequence[Item]) -> list[Item]:
    """Return only the parts of a long session's summary that are about these messages."""
    if not (shown and (at := shown[0].at)):
        return []
    parts = sessions.list_summaries_from(
        services.get_catalog(), session.space, session.id, at, SHOWN_PARTS
    )
    return services.get_catalog().drop_hidden(p for p in parts if p.audience <= reach.spaces)


def start(identity: Identity, title: str, platform: str) -> Session:
    rights.require_unpaused(identity)
    return sessions.start(services.get_catalog(), identity.space, title, platform)


def record(identity: Identity, session: Session, said: Sequence[Message]) -> AddResult:
    """Store messages without answering them."""
    rights.require_own(identity, session.space)
    rights.require_unpaused(identity)
    name = people.get_preferences(identity).name

    def credit(message: Message) -> Message:
        if message.role != Role.USER:  # Or the bot's guesses would be recalled as their words.
            return replace(message, speaker="")
        speaker = identity.id if message.author in {"", name, identity.name} else ""
        return replace(message, author=message.author or name, speaker=speaker)

    added = transcripts.add(services.get_catalog(), session.space, session.id, [*map(credit, said)])
    queue.request_after_writing(session.space)
    return added


def rename(identity: Identity, session: Session, title: str) -> None:
    rights.require_manager(identity, session.space)
    rights.require_unpaused(identity)
    sessions.rename(services.get_catalog(), session.space, session.id, title)


def set_archived(identity: Identity, session: Session, archived: bool) -> None:
    rights.require_manager(identity, session.space)
    sessions.set_archived(services.get_catalog(), session.space, session.id, archived)
    if archived:
        conversations.close(session.space, session.id)


def delete(identity: Identity, session: Session) -> None:
    rights.require_manager(identity, session.space)
    gone = forgetting.forget_session(services.get_catalog(), session.space, session.id)
    queue.request_after_forgetting({session.space, *(item.space for item in gone)})


def compact(identity: Identity, session: Session | None, seconds: float) -> Report:
    """Summarise one session now, or all of their own, and stop when `seconds` have passed."""
    spaces = [session.space] if session else people.list_own_spaces(identity)
    total = Report()
    for space in spaces:
        rights.require_manager(identity, space)
        report = compaction.compact(
            services.get_catalog(),
            space,
            budgets.get_upkeep_model(space),
            idle=options.get().idle_time,
            force=True,
            session=session.id if session else "",
            seconds=seconds / len(spaces),
        )
        queue.request_after_writing(space)
        if report.failures:
            raise Refused(ErrorCode.MODEL_FAILED, f"{report.failures[0]} No message was lost.")
        total.summarised += report.summarised
        total.archived += report.archived
        total.finished &= report.finished
    return total


def _get_platform(outline: Outline) -> str:
    return sessions.read_platform(services.get_catalog(), outline.space, outline.id)
