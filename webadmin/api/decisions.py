"""The team's record."""

from datetime import datetime
from typing import Literal

from ninja import Field, Query, Router
from pydantic import BaseModel

from bot.access import audience
from bot.actions import record
from bot.models import Identity
from memory.spaces.entries import Entry, EntryKind, EntryState
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Paging, build_responses

router = Router(tags=["Facts"])

Kind = Literal["", "decision", "owner", "action", "fact", "question", "answer"]


class EntryQuote(BaseModel):
    message: str = Field(description="The message's id.")
    text: str
    author: str
    at: datetime | None
    link: str | None


class Objection(BaseModel):
    id: str
    text: str
    author: str
    at: datetime | None
    link: str | None
    open: bool


class Decision(BaseModel):
    id: str
    kind: EntryKind
    state: EntryState
    text: str
    why: str | None
    author: str
    people: list[str] = Field(description="Those whose words it rests on, its author first.")
    at: datetime | None
    where: str
    link: str | None
    quotes: list[EntryQuote]
    objections: list[Objection]
    replaces: list[str] = Field(description="The entries that it replaced or answered, in order.")
    replaced_by: str | None
    until: datetime | None = Field(description="When it was replaced or closed.")

    @classmethod
    def from_entry(cls, entry: Entry, where: str) -> "Decision":
        item = entry.item
        return cls(
            id=item.id,
            kind=entry.kind,
            state=entry.state,
            text=item.text,
            why=entry.why or None,
            author=item.author,
            people=entry.people,
            at=item.at,
            where=where,
            link=item.link or None,
            quotes=[
                EntryQuote(
                    message=q.message, text=q.text, author=q.author, at=q.at, link=q.link or None
                )
                for q in entry.quotes
            ],
            objections=[
                Objection(
                    id=each.id,
                    text=each.text,
                    author=each.author,
                    at=each.at,
                    link=each.link or None,
                    open=each in entry.open_objections,
                )
                for each in entry.objections
            ],
            replaces=[old.id for old in entry.replaced],
            replaced_by=entry.replaced_by.id if entry.replaced_by else None,
            until=item.until,
        )


class Decisions(BaseModel):
    decisions: list[Decision]
    total: int
    notes: list[str]

    @classmethod
    def read(
        cls, identity: Identity, wanted: record.Filter, offset: int, limit: int
    ) -> "Decisions":
        reach = audience.get_private_reach(identity)
        found = record.list_entries(identity, reach, wanted)
        page = found[offset : offset + limit]
        listed = [Decision.from_entry(each, reach.names[each.item.space]) for each in page]
        return cls(decisions=listed, total=len(found), notes=record.list_notes(reach))


class WantedEntries(Paging):
    query: str = Field(default="", description="Words, which may include a channel's name.")
    kind: Kind = ""
    history: bool = Field(default=False, description="Include what was replaced or closed.")


@router.get("/decisions", response=build_responses(Decisions))
def list_decisions(request: ApiRequest, wanted: Query[WantedEntries]) -> Decisions:
    """The record of the channels that the caller may read, the latest first."""
    chosen = record.Filter(wanted.query, kind=wanted.kind, history=wanted.history)
    return Decisions.read(request.auth, chosen, wanted.offset, wanted.limit)
