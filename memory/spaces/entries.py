"""The team's record: the facts of a channel that are decisions, owners, actions or questions.

An objection is a fact too, of whoever objects, so that it is forgotten and erased as theirs.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from memory.formats.items import Citation, Item, read_time, write_time
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import ItemKind
from memory.spaces import facts, listings


class EntryKind(StrEnum):
    DECISION = "decision"
    OWNER = "owner"
    ACTION = "action"
    FACT = "fact"
    QUESTION = "question"
    ANSWER = "answer"
    OBJECTION = "objection"


class EntryState(StrEnum):
    CURRENT = "current"
    OPEN = "open"  # A question or an action.
    DISPUTED = "disputed"
    REPLACED = "replaced"
    CLOSED = "closed"


CATEGORIES = {
    EntryKind.DECISION: "decisions",
    EntryKind.OWNER: "owners",
    EntryKind.ACTION: "actions",
    EntryKind.FACT: "conventions",
    EntryKind.QUESTION: "questions",
    EntryKind.ANSWER: "answers",
    EntryKind.OBJECTION: "objections",
}
FOLLOWED = 10  # How many of the best matches have their outcome looked up.
CLOSABLE = {EntryKind.QUESTION, EntryKind.ACTION}
_BY_CATEGORY = {category: kind for kind, category in CATEGORIES.items()}
_BY_NAME = {kind.value: kind for kind in EntryKind}


@dataclass(frozen=True)
class Quote:
    """Words of one message. An entry keeps them, as the message may expire before it does."""

    message: str
    text: str
    author: str
    speaker: str
    at: datetime | None
    link: str


@dataclass(frozen=True)
class Entry:
    item: Item
    kind: EntryKind
    objections: Sequence[Item]  # Oldest first. One that is settled or moot has an `until`.
    replaced: Sequence[Item]  # Oldest first.
    replaced_by: Item | None

    @property
    def open_objections(self) -> list[Item]:
        return [] if self.item.until else [each for each in self.objections if not each.until]

    @property
    def state(self) -> EntryState:
        if self.item.until:
            return EntryState.CLOSED if self.kind in CLOSABLE else EntryState.REPLACED
        if self.open_objections:
            return EntryState.DISPUTED
        return EntryState.OPEN if self.kind in CLOSABLE else EntryState.CURRENT

    @property
    def why(self) -> str:
        return str(self.item.details.get("why", ""))

    @property
    def quotes(self) -> list[Quote]:
        return read_quotes(self.item)

    @property
    def people(self) -> list[str]:
        """Those whose words it rests on, its author first."""
        names = [self.item.author, *(quote.author for quote in self.quotes)]
        return list(filter(None, dict.fromkeys(names)))


def get_kind(item: Item) -> EntryKind | None:
    """Return the kind that a fact was stored as. One typed by hand has only its file's."""
    return _BY_NAME.get(str(item.details.get("entry"))) if item.kind == ItemKind.FACT else None


def list_entries(catalog: Catalog, space: Space) -> list[Entry]:
    """Return a channel's entries, the earliest first, with what became of each."""
    if space.is_personal:
        return []
    known = listings.list_shown(catalog, space, ItemKind.FACT)
    known.sort(key=lambda fact: fact.timestamp)
    categories = facts.get_categories(catalog, [fact for fact in known if not get_kind(fact)])
    kinds = {f.id: get_kind(f) or _BY_CATEGORY.get(categories.get(f.citation, "")) for f in known}
    objections: dict[str, list[Item]] = defaultdict(list)
    for fact in known:
        if kinds[fact.id] == EntryKind.OBJECTION:
            objections[str(fact.details.get("disputes"))].append(fact)
    stated = {fact.id: fact for fact in known if kinds[fact.id] != EntryKind.OBJECTION}
    # The latest go in first, so that each is left with the one that came next.
    successors = {id: f for f in reversed(stated.values()) for id in f.get_list("replaces")}
    return [
        Entry(
            fact,
            kind,
            objections.get(id, ()),
            [stated[old] for old in fact.get_list("replaces") if old in stated],
            successors.get(id) if fact.until else None,
        )
        for id, fact in stated.items()
        if (kind := kinds[id])
    ]


def select_current(known: Sequence[Entry], messages: Iterable[Item]) -> list[Entry]:
    """Return those of a channel's entries that learning from the messages may bear on."""
    ids = {fact.id for fact in facts.select_current([each.item for each in known], messages)}
    return [each for each in known if each.item.id in ids]


def list_quoting(catalog: Catalog, space: Space, speakers: Collection[str]) -> list[Item]:
    """Return the space's facts that rest on the words of any of the speakers."""
    known = listings.list_by_kind(catalog, space, ItemKind.FACT)
    return [f for f in known if any(quote.speaker in speakers for quote in read_quotes(f))]


def add_outcomes(
    catalog: Catalog, readable: Collection[Space], items: Sequence[Item]
) -> list[Item]:
    """Put beside each of the first items what has since replaced, answered or disputed it.

    A later decision is often in other words than the earlier, so that no search finds it.
    """
    best = items[:FOLLOWED]
    outcomes: dict[Citation, list[Item]] = {}
    for space in {item.space for item in best if not item.space.is_personal} & set(readable):
        outcomes |= _map_outcomes(listings.list_shown(catalog, space, ItemKind.FACT))
    added = (each for item in best for each in [*outcomes.get(item.citation, ()), item])
    return list(dict.fromkeys([*added, *items[FOLLOWED:]]))


def _map_outcomes(known: Sequence[Item]) -> dict[Citation, list[Item]]:
    """Return how things stand for each entry that is history or disputed, and for its messages."""
    current = {fact.id: fact for fact in known if not fact.until}
    latest = {id: fact for fact in current.values() for id in fact.get_list("replaces")}
    outcomes: dict[Citation, list[Item]] = defaultdict(list)
    for fact in known:
        standing = latest.get(fact.id, fact)
        objections = [current[id] for id in standing.get_list("disputed_by") if id in current]
        if (standing is not fact and get_kind(standing)) or objections:
            sides = [] if standing is not fact else objections
            for each in [fact, *sides]:
                for citation in (each.citation, *each.sources):
                    outcomes[citation] += [standing, *objections]
    return outcomes


def describe_standing(item: Item, until: str) -> list[str]:
    """Return what a reader must know of a record beside its words. `until` is its last day."""
    kind = get_kind(item)
    if item.until:
        is_closed = kind in {*CLOSABLE, EntryKind.OBJECTION}
        return [f"{kind}, closed on {until}" if is_closed else f"no longer true since {until}"]
    notes = [] if kind in {None, EntryKind.FACT, EntryKind.OWNER} else [str(kind)]
    if kind == EntryKind.QUESTION:
        notes = ["open question"]
    return [*notes, "disputed"] if is_disputed(item) else notes


def describe_doubt(item: Item) -> str:
    """Return which side of a dispute it is, or "". Alone, either would read as settled."""
    if get_kind(item) == EntryKind.OBJECTION:
        return EntryKind.OBJECTION.value
    return EntryState.DISPUTED.value if is_disputed(item) else ""


def is_disputed(item: Item) -> bool:
    return bool(item.get_list("disputed_by")) and not item.until


def is_undoubted(fact: Item) -> bool:
    """Tell whether a fact makes sense alone, without its question or its other side."""
    partial = {*CLOSABLE, EntryKind.ANSWER, EntryKind.OBJECTION}
    return get_kind(fact) not in partial and not is_disputed(fact)


def make_quote(message: Item, words: str) -> Quote:
    return Quote(message.id, words, message.author, message.speaker, message.at, message.link)


def write_quotes(quotes: Iterable[Quote]) -> list[dict[str, str]]:
    written = (vars(each) | {"at": write_time(each.at) if each.at else ""} for each in quotes)
    return [{name: value for name, value in each.items() if value} for each in written]


def read_quotes(fact: Item) -> list[Quote]:
    """Return the words that a fact rests on, whatever a hand edit has made of them."""
    stored = fact.details.get("quotes")
    if not isinstance(stored, list):
        words, source = str(fact.details.get("quote", "")), fact.sources[:1]
        id = source[0].id if source else ""
        return [Quote(id, words, fact.author, fact.speaker, fact.at, fact.link)] if words else []
    return [_read_quote(each) for each in stored if isinstance(each, dict)]


def _read_quote(fields: dict[str, object]) -> Quote:
    at = None
    with suppress(ValueError):
        at = read_time(str(fields.get("at")))
    message, text, author, speaker, link = (
        str(fields.get(name, "")) for name in ("message", "text", "author", "speaker", "link")
    )
    return Quote(message, text, author, speaker, at, link)
