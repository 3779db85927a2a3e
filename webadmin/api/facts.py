"""Facts, and forgetting."""

from collections import Counter
from datetime import datetime
from typing import Literal

from ninja import Field, Query, Router, Schema
from pydantic import BaseModel

from bot.access import audience
from bot.actions import facts, forgetting, inbox
from bot.actions.facts import Card
from bot.chat import notices
from bot.errors import ErrorCode, Refused
from memory import Item
from webadmin.api.auth import ApiRequest
from webadmin.api.schemas import Noted, Paging, build_responses

router = Router(tags=["Facts"])

MATCHES = 50


class Fact(Noted):
    id: str
    text: str
    author: str
    at: datetime | None
    where: str
    category: str
    quote: str | None = Field(description="The speaker's own words, if the fact was learned.")
    link: str | None
    sources: list[str] = Field(description="The id of the message that it was learned from.")
    importance: int = Field(description="From 1 to 5.")
    tier: str
    strength: float
    pinned: bool
    summary: str
    entities: list[str]
    topics: list[str]
    replaces: list[str]
    until: datetime | None = Field(description="When a newer fact superseded it.")
    version: str = Field(description="Changes with the text.")


class Facts(BaseModel):
    facts: list[Fact]
    total: int


class Wanted(Paging):
    category: str = ""
    tier: Literal["", "medium", "long"] = ""
    history: bool = Field(default=False, description="Include facts that were superseded.")


class Statement(BaseModel):
    text: str = Field(min_length=1, examples=["The spare key is under the blue pot."])


class Correction(BaseModel):
    text: str | None = None
    pinned: bool | None = None
    version: str = Field(default="", description="Send back the one read, to refuse a lost edit.")


class Seen(Schema):
    change: str = Field(default="", description="Refuse unless this is the last change.")
    version: str = Field(default="", description="Refuse unless this is the fact's version.")


class Undone(BaseModel):
    undone: str = Field(description="The change that was reversed.")


class Forgetting(BaseModel):
    id: str | None = None
    ids: list[str] | None = Field(default=None, max_length=1000)
    query: str | None = Field(default=None, description="Lists matches, and forgets nothing.")
    confirm: bool = Field(default=False, description="Forget the matches that have every word.")


class Entry(BaseModel):
    id: str
    kind: str


class Match(Entry):
    text: str


class Forgotten(BaseModel):
    forgotten: list[Entry]
    counts: dict[str, int]
    notes: list[str]  # Names any inbox file that the items were read from.
    matches: list[Match] = Field(description="What fits the query, and has not been forgotten.")
    dependents: dict[str, int] = Field(
        default_factory=dict,
        description="How many replies, facts, reminders and so on would go with the matches.",
    )


# The id and summary are published, so they don't follow the function's name.
@router.get(
    "/memory/facts",
    response=build_responses(Facts),
    operation_id="webadmin_api_facts_listed",
    summary="Listed",
)
def list_facts(request: ApiRequest, wanted: Query[Wanted]) -> Facts:
    """The current facts in all that the caller may read, the latest first."""
    chosen = facts.Filter(
        ["fact"], category=wanted.category, tier=wanted.tier, history=wanted.history
    )
    cards = facts.list_cards(audience.get_private_reach(request.auth), chosen)
    page = cards[wanted.offset : wanted.offset + wanted.limit]
    return Facts(facts=[_serialise_fact(card) for card in page], total=len(cards))


@router.post("/memory/facts", response=build_responses(Fact))
def remember(request: ApiRequest, body: Statement) -> Fact:
    fact = facts.remember(request.auth, body.text)
    (card,) = facts.make_cards(audience.get_private_reach(request.auth), [fact])
    return _serialise_fact(card, body.text)


@router.patch("/memory/facts/{id}", response=build_responses(Fact))
def correct(request: ApiRequest, id: str, body: Correction) -> Fact:
    reach = audience.get_private_reach(request.auth)
    fact = facts.get(reach, id)
    if body.text is not None:
        fact = facts.correct(request.auth, reach, id, body.text, version=body.version)
    if body.pinned is not None:
        fact = facts.pin(request.auth, reach, id, body.pinned)
    return _serialise_fact(facts.make_cards(reach, [fact])[0], body.text)


@router.delete("/memory/facts/{id}", response=build_responses(Forgotten))
def delete(request: ApiRequest, id: str) -> Forgotten:
    """Forget a fact, and the messages that it was learned from."""
    reach = audience.get_private_reach(request.auth)
    return _serialise_forgotten(
        forgetting.forget(request.auth, reach, [facts.get(reach, id).id]), []
    )


@router.post("/memory/facts/{id}/undo", response=build_responses(Undone))
def undo(request: ApiRequest, id: str, seen: Query[Seen]) -> Undone:
    """Reverse the fact's last change. For a new fact, that removes it and keeps its message."""
    reach = audience.get_private_reach(request.auth)
    return Undone(undone=facts.undo(request.auth, reach, id, seen.change, seen.version))


@router.post("/memory/forget", response=build_responses(Forgotten))
def forget(request: ApiRequest, body: Forgetting) -> Forgotten:
    """Forget items of any kind by id, or find them by a description."""
    reach = audience.get_private_reach(request.auth)
    ids = list(body.ids or ())
    if body.id:
        ids.insert(0, body.id)
    if bool(ids) == bool(body.query):
        raise Refused(ErrorCode.INVALID, "Give either id, ids or query.")
    if not body.query:
        return _serialise_forgotten(forgetting.forget(request.auth, reach, ids), [])
    found, more = forgetting.find_matches(request.auth, reach, body.query, MATCHES)
    if body.confirm:
        ids = [item.id for item in found if forgetting.has_every_word(item, body.query)]
    gone = forgetting.forget(request.auth, reach, ids) if ids else []
    went = {item.citation for item in gone}
    matches = [item for item in found if item.citation not in went]
    result = _serialise_forgotten(gone, matches, more)
    result.dependents = dict(forgetting.count_kinds(forgetting.preview(reach, matches)))
    return result


def _serialise_forgotten(gone: list[Item], matches: list[Item], more: bool = False) -> Forgotten:
    notes = list(inbox.describe_originals(gone))
    if more:
        notes.append(forgetting.MORE)
    return Forgotten(
        forgotten=[Entry(id=item.id, kind=item.kind) for item in gone],
        counts=Counter(item.kind for item in gone),
        notes=notes,
        matches=[Match(id=item.id, kind=item.kind, text=item.text) for item in matches],
    )


def _serialise_fact(card: Card, sent: str | None = None) -> Fact:
    item = card.item
    fields = {name: value for name, value in vars(card).items() if name not in {"item", "quote"}}
    return Fact(
        **fields,
        id=item.id,
        text=item.text,
        author=item.author,
        at=item.at,
        quote=card.quote or None,
        link=item.link or None,
        sources=[source.id for source in item.sources if source.space == item.space],
        replaces=item.get_list("replaces"),
        until=item.until,
        notes=notices.list_redaction_notes(sent),
    )
