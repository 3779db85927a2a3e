"""Sessions and their messages."""

from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router
from pydantic import BaseModel, Discriminator, RootModel, Tag

import memory
from bot.access import audience
from bot.access.audience import Reach
from bot.actions import sessions
from bot.chat import notices
from memory.spaces import replies, transcripts
from memory.spaces.sessions import MAX_TITLE_CHARS
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Deleted, Paging, build_responses

router = Router(tags=["Sessions"])

MAX_BATCH = 1000


class NewSession(BaseModel):
    title: str | None = Field(default=None, max_length=MAX_TITLE_CHARS)


UNTITLED = NewSession()


class SessionChange(NewSession):
    archived: bool | None = None


class SessionQuery(Paging):
    platform: str = ""
    archived: bool | None = None


class Session(BaseModel):
    id: str
    title: str
    platform: str
    where: str
    messages: int
    started: datetime | None
    updated: datetime | None
    archived: bool

    @classmethod
    def from_session(cls, session: memory.Session, reach: Reach) -> "Session":
        return cls(**vars(session), where=reach.names[session.space])


class SummarisedSession(Session):
    summary: str


class Sessions(BaseModel):
    sessions: list[Session]
    total: int


class NewMessage(BaseModel):
    role: Literal["user", "assistant", "system", "tool"]
    content: str
    author: str | None = Field(default=None, description="By default, the caller's name.")
    at: datetime | None = Field(default=None, description="ISO 8601. UTC if it has no zone.")
    source_id: str | None = Field(default=None, description="Stored once within a session.")

    def build_stored_message(self) -> transcripts.Message:
        author, source_id = self.author or "", self.source_id or ""
        return transcripts.Message(self.content, self.role, author, self.at, source_id)


class NewMessages(RootModel[Any]):
    root: Annotated[
        Annotated[NewMessage, Tag("message")]
        | Annotated[list[NewMessage], Field(max_length=MAX_BATCH), Tag("messages")],
        Discriminator(lambda given: "messages" if isinstance(given, list) else "message"),
    ]


class Message(BaseModel):
    id: str
    role: str
    content: str
    author: str
    at: datetime | None
    source_id: str | None
    link: str | None
    removed: bool = Field(description="A reply that went with something forgotten. It is empty.")
    failed: bool = Field(description="A reply that the model broke off, or could not write.")

    @classmethod
    def from_item(cls, item: memory.Item) -> "Message":
        return cls(
            id=item.id,
            role=item.role,
            content=item.text,
            author=item.author,
            at=item.at,
            source_id=item.source_id or None,
            link=item.link or None,
            removed=replies.is_marker(item),
            failed=replies.is_failed(item),
        )


class Messages(BaseModel):
    messages: list[Message]
    total: int


class Recorded(BaseModel):
    ids: list[str] = Field(description="One for each message; for a repeat, the first one's.")
    new: int
    skipped: int
    notes: list[str] = Field(description="Says which messages had a secret taken out.")


@router.post("/sessions", response=build_responses(Session))
def start_session(request: ApiRequest, body: NewSession = UNTITLED) -> Session:
    session = sessions.start(request.auth, body.title or "", "api")
    return Session.from_session(session, audience.get_private_reach(request.auth))


@router.get("/sessions", response=build_responses(Sessions))
def list_sessions(request: ApiRequest, query: Query[SessionQuery]) -> Sessions:
    """The caller's own sessions and those of the channels that they can read, the latest first."""
    reach = audience.get_private_reach(request.auth)
    wanted = sessions.Filter(platform=query.platform, archived=query.archived)
    found, total = sessions.list_sessions(reach, wanted, query.offset, query.limit)
    return Sessions(sessions=[Session.from_session(each, reach) for each in found], total=total)


@router.get("/sessions/{id}", response=build_responses(SummarisedSession))
def get_session(request: ApiRequest, id: str) -> SummarisedSession:
    reach = audience.get_private_reach(request.auth)
    session = sessions.get(reach, id)
    summary = "\n\n".join(part.text for part in sessions.get_summary(reach, session))
    return SummarisedSession(**dict(Session.from_session(session, reach)), summary=summary)


@router.patch("/sessions/{id}", response=build_responses(Session))
def change_session(request: ApiRequest, id: str, body: SessionChange) -> Session:
    reach = audience.get_private_reach(request.auth)
    session = sessions.get(reach, id)
    if body.title is not None:
        sessions.rename(request.auth, session, body.title)
    if body.archived is not None:
        sessions.set_archived(request.auth, session, body.archived)
    return Session.from_session(sessions.get(reach, id), reach)


@router.delete("/sessions/{id}", response=build_responses(Deleted))
def delete_session(request: ApiRequest, id: str) -> Deleted:
    """Forget the session, and all that was made from it."""
    sessions.delete(request.auth, sessions.get(audience.get_private_reach(request.auth), id))
    return Deleted(id=id)


@router.post("/sessions/{id}/archive", response=build_responses(Session))
def archive_session(request: ApiRequest, id: str) -> Session:
    """An archived session stays searchable, and a new message reopens it."""
    return change_session(request, id, SessionChange(archived=True))


@router.get("/sessions/{id}/messages", response=build_responses(Messages))
def list_messages(request: ApiRequest, id: str, query: Query[Paging]) -> Messages:
    """In the order in which they were stored."""
    reach = audience.get_private_reach(request.auth)
    page = sessions.read_messages(reach, sessions.get(reach, id), query.offset, query.limit)
    return Messages(messages=[Message.from_item(item) for item in page.items], total=page.total)


@router.post("/sessions/{id}/messages", response=build_responses(Recorded))
def record_messages(request: ApiRequest, id: str, body: NewMessages) -> Recorded:
    """Store one message, or a list of them, without answering."""
    given = body.root if isinstance(body.root, list) else [body.root]
    session = sessions.get(audience.get_private_reach(request.auth), id)
    added = sessions.record(
        request.auth, session, [message.build_stored_message() for message in given]
    )
    ids = [item.id for item in added.items]
    notes = notices.describe_redactions([message.content for message in given])
    return Recorded(ids=ids, new=added.new, skipped=len(ids) - added.new, notes=notes)
