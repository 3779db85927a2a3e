"""Searching memory, counting it and compacting it."""

from datetime import datetime
from typing import Annotated

from ninja import Field, Router
from pydantic import BaseModel

from bot.access import audience, limits
from bot.access.limits import RequestKind
from bot.actions import recall, search_filters, sessions
from bot.models import Identity
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import build_responses
from webadmin.api.sessions import Message

router = Router(tags=["Memory"])

COMPACT_SECONDS = 20

ChannelName = Annotated[str | None, Field(description="Only in this channel, such as #eng.")]
Author = Annotated[str | None, Field(description="Only by this person: a name, or a word of it.")]
Since = Annotated[str | None, Field(description="Only from this ISO date or time on.")]
Until = Annotated[str | None, Field(description="Only through this ISO date, or before this time.")]


class Search(BaseModel):
    query: str = Field(min_length=1, examples=["spare key"])
    limit: int | None = Field(default=None, ge=1, le=1000, description="10 by default.")
    kinds: list[str] | None = Field(default=None, examples=[["message", "fact"]])
    channel: ChannelName = None
    author: Author = None
    since: Since = None
    until: Until = None


class Result(BaseModel):
    id: str
    kind: str
    text: str
    author: str
    at: datetime | None
    where: str = Field(description="The channel, such as #eng, or `private memory`.")
    session: str | None
    source_id: str | None
    score: float
    link: str | None
    until: datetime | None = Field(description="When a newer fact superseded this one.")
    doubt: str | None = Field(description="`disputed` or `objection`, for a side of a dispute.")
    relevant: bool = Field(description="False if it is only loosely related to the query.")


class Results(BaseModel):
    results: list[Result]
    notes: list[str]

    @classmethod
    def find(cls, identity: Identity, asked: Search) -> "Results":
        reach = audience.get_private_reach(identity)
        hits = recall.search(
            identity,
            asked.query,
            limit=asked.limit or 10,
            kinds=asked.kinds or (),
            reach=reach,
            spaces=search_filters.find_channels(reach, asked.channel or ""),
            author=(asked.author or "").strip().removeprefix("@"),
            since=search_filters.parse_bound(asked.since or ""),
            until=search_filters.parse_bound(asked.until or "", end=True),
        )
        return cls(
            results=[
                Result(**recall.serialise_hit(hit, reach), relevant=hit.relevant) for hit in hits
            ],
            notes=recall.list_search_notes(reach),
        )


class Conversation(BaseModel):
    where: str
    session: str = Field(description="That of the message that it was opened at.")
    messages: list[Message]
    notes: list[str] = Field(description="Says if a long conversation was shortened.")

    @classmethod
    def read(cls, identity: Identity, id: str) -> "Conversation":
        found = recall.read_conversation(audience.get_private_reach(identity), id)
        return cls(
            where=found.where,
            session=found.around.session,
            messages=[Message.from_item(item) for item in found.messages],
            notes=list(found.notes),
        )


class Stats(BaseModel):
    sessions: int
    messages: int
    kinds: dict[str, int] = Field(description="How many items there are of each kind.")
    pending: int = Field(description="Items that still wait for their embedding.")


class Compaction(BaseModel):
    session: str | None = Field(default=None, description="By default, all of the caller's own.")


EVERYTHING = Compaction()


class Compacted(BaseModel):
    summarised: int = Field(description="Messages.")
    archived: int = Field(description="Sessions.")
    finished: bool = Field(description="If false, there is more to do: call again.")


@router.post("/memory/search", response=build_responses(Results))
def search(request: ApiRequest, body: Search) -> Results:
    """The best matches in all that the caller may read, best first."""
    return Results.find(request.auth, body)


@router.get("/memory/conversations/{id}", response=build_responses(Conversation))
def get_conversation(request: ApiRequest, id: str) -> Conversation:
    """The conversation that a search result is in, or was made from, in order."""
    return Conversation.read(request.auth, id)


# The id and summary are published, so they don't follow the function's name.
@router.get(
    "/memory/stats",
    response=build_responses(Stats),
    operation_id="webadmin_api_search_stats",
    summary="Stats",
)
def get_stats(request: ApiRequest) -> Stats:
    counted = recall.get_stats(audience.get_private_reach(request.auth))
    return Stats(**vars(counted), messages=counted.kinds["message"])


@router.post("/memory/compact", response=build_responses(Compacted))
def compact(request: ApiRequest, body: Compaction = EVERYTHING) -> Compacted:
    """Summarise now, without waiting for sessions to fall idle. Originals are kept."""
    limits.charge(request.auth, RequestKind.CHAT)
    session = None
    if body.session:
        session = sessions.get(audience.get_private_reach(request.auth), body.session)
    return Compacted(**vars(sessions.compact(request.auth, session, COMPACT_SECONDS)))
