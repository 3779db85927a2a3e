"""Facts, insights and lessons: stating, seeing, correcting and sharing them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from bot.access import channels, limits, people, rights
from bot.access.audience import Reach
from bot.access.limits import RequestKind
from bot.actions import learning, recall
from bot.core import queue, services
from bot.errors import ErrorCode, Refused
from bot.events import Place
from bot.models import Identity, JobKind
from memory import Item, Space
from memory.errors import Conflict, NotFound
from memory.formats.items import Citation
from memory.kinds import ItemKind
from memory.learning import annotations, claims, consolidation
from memory.search import strength
from memory.spaces import facts, listings, lookup, sessions
from memory.spaces.bookkeeping import fact_log
from memory.upkeep import corrections

CARD_KINDS = ("fact", "insight", "lesson")
CONSOLIDATE_SECONDS = 20
NO_MODEL = "Consolidating needs a model, and the operator has not set one."


@dataclass(frozen=True)
class Card:
    item: Item
    where: str
    category: str
    summary: str
    entities: list[str]
    topics: list[str]
    importance: int  # 1 to 5
    tier: str  # "medium" or "long"
    strength: float
    pinned: bool
    quote: str  # The speaker's words, if it was learned from a message.
    version: str


@dataclass(frozen=True)
class Filter:
    kinds: Collection[str] = CARD_KINDS
    spaces: Collection[Space] | None = None
    category: str = ""
    entity: str = ""
    topic: str = ""
    tier: str = ""
    importance: int = 0  # The least.
    since: datetime | None = None
    until: datetime | None = None
    history: bool = False  # Include facts that were superseded.

    def admits(self, card: Card) -> bool:
        at = card.item.at
        return (
            card.item.kind in self.kinds
            and (self.spaces is None or card.item.space in self.spaces)
            and self.category in {"", card.category}
            and self.tier in {"", card.tier}
            and card.importance >= self.importance
            and self.entity.casefold() in {"", *map(str.casefold, card.entities)}
            and self.topic.casefold() in {"", *map(str.casefold, card.topics)}
            and (not self.since or (at is not None and at >= self.since))
            and (not self.until or (at is not None and at < self.until))
            and (self.history or not card.item.until)
        )


@dataclass(frozen=True)
class Receipt:
    """Where a card came from, and what has happened to it."""

    card: Card
    sources: list[Item]  # Messages for a fact, what an insight joins, a task for a lesson.
    replaced: list[Item]  # Oldest first.
    replaced_by: Item | None
    changes: list[fact_log.Change]
    undoable: str  # The change that `undo` would reverse, or "".
    insights: list[Item]  # Those that draw on it.
    connections: list[tuple[Item, str, Item]]


def remember(
    identity: Identity,
    text: str,
    space: Space | None = None,
    source_id: str = "",
    link: str = "",
    sources: tuple[Citation, ...] = (),
) -> Item:
    """Store a fact in their own space, or in the channel `space` where they said it aloud."""
    rights.require_unpaused(identity)
    catalog = services.get_catalog()
    fact = facts.make_stated(
        catalog,
        space or identity.space,
        text,
        author=people.get_preferences(identity).name,
        speaker=identity.id,
        source_id=source_id,
        link=link,
        sources=sources,
    )
    subject = claims.extract_subject_terms(fact.text, fact.author)
    known = facts.find_with_terms(catalog, fact.space, subject)
    own = (old for old in known if old.speaker == fact.speaker and not old.until)
    rival = next((old for old in own if claims.denies(fact.text, old, fact.author)), None)
    fact = corrections.add_replacing(catalog, fact, facts.STATED, rival)
    queue.request_after_learning(fact.space)
    return fact


def share(identity: Identity, reach: Reach, id: str, place: Place) -> Item:
    """Copy one of their own facts into the channel that they are in."""
    fact = get(reach, id)
    if fact.space not in reach.home or place.private:
        raise Refused(
            ErrorCode.INVALID, "You can share one of your private facts, from inside a channel."
        )
    if fact.until:  # The channel would take the copy to be current.
        raise Refused(
            ErrorCode.INVALID, "A newer fact has replaced that one, so I didn't share it."
        )
    rights.require_unpaused(identity)
    catalog, space = services.get_catalog(), channels.register(place).space
    copy = facts.share(
        catalog, fact, space, author=people.get_preferences(identity).name, speaker=identity.id
    )
    if lookup.read_stored(catalog, [fact.citation]) != [fact]:  # Forgotten in this very moment.
        corrections.withdraw(catalog, [copy])
        raise NotFound("That fact has just been changed or forgotten.")
    queue.request_after_learning(space)
    return copy


def get(reach: Reach, id: str, kinds: Collection[str] = ("fact",)) -> Item:
    if (found := recall.get_item(reach, id)).kind not in kinds:
        raise NotFound("I have no fact with that id.")
    return found


def list_cards(reach: Reach, wanted: Filter) -> list[Card]:
    """Return the cards that match, the latest first."""
    return [each for each in make_cards(reach, _list_items(reach, wanted)) if wanted.admits(each)]


def list_current(reach: Reach, spaces: Collection[Space] | None = None) -> list[Item]:
    """Return what the cards would show, the latest first, without the cost of making them."""
    return [item for item in _list_items(reach, Filter(spaces=spaces)) if not item.until]


def make_cards(reach: Reach, items: list[Item]) -> list[Card]:
    catalog = services.get_catalog()
    categories = facts.get_categories(catalog, items)
    return [
        Card(
            item,
            reach.names[item.space],
            categories.get(item.citation, ""),
            **vars(annotations.annotate(item)),
            importance=standing.importance,
            tier=standing.tier,
            strength=standing.strength,
            pinned=bool(item.details.get("pinned")),
            quote=str(item.details.get("quote", "")),
            version=facts.get_version(item),
        )
        for item, standing in zip(items, strength.measure_all(catalog, items), strict=True)
    ]


def count_tiers(reach: Reach) -> dict[str, int]:
    """Count each tier. Short-term memory is the messages of the sessions that are still open."""
    catalog = services.get_catalog()
    known = [
        fact
        for space in reach.spaces
        for fact in listings.list_shown(catalog, space, ItemKind.FACT)
    ]
    counts = Counter(
        s.tier for s in strength.measure_all(catalog, [f for f in known if not f.until])
    )
    short = sum(
        each.messages for each in sessions.list_outlines(catalog, reach.spaces) if not each.archived
    )
    return {
        "short": short,
        "medium": counts[strength.Tier.MEDIUM],
        "long": counts[strength.Tier.LONG],
    }


def get_receipt(reach: Reach, id: str) -> Receipt:
    catalog, item = services.get_catalog(), get(reach, id, CARD_KINDS)
    known = {fact.id: fact for fact in listings.list_shown(catalog, item.space, ItemKind.FACT)}
    all_insights = listings.list_shown(catalog, item.space, ItemKind.INSIGHT)
    insights = [each for each in all_insights if item.citation in each.sources]
    links = [link for each in insights or [item] for link in consolidation.parse_connections(each)]
    successors = [fact for fact in known.values() if item.id in fact.get_list("replaces")]
    confirming = [Citation(item.space, id) for id in item.confirmed_by]
    ends = (source for each in insights or [item] for source in each.sources if links)
    joined = {each.id: each for each in lookup.read_cited(catalog, reach.spaces, ends)}
    return Receipt(
        make_cards(reach, [item])[0],
        lookup.read_cited(catalog, reach.spaces, [*item.sources, *confirming]),
        [known[id] for id in item.get_list("replaces") if id in known],
        min(successors, key=lambda fact: len(fact.get_list("replaces")), default=None),
        fact_log.list_changes(catalog, item),
        corrections.find_undoable(catalog, item),
        insights,
        [(joined[a], kind, joined[b]) for a, kind, b in links if {a, b} <= joined.keys()],
    )


def correct(
    identity: Identity,
    reach: Reach,
    id: str,
    text: str,
    sources: Collection[Citation] = (),
    version: str = "",
) -> Item:
    """Reword a fact. `sources` are where the new words came from.

    Raise `Conflict` if it has been reworded since `version` was read.
    """
    fact = _get_changeable(identity, reach, id)
    rights.require_unpaused(identity)
    if version not in {"", facts.get_version(fact)} and facts.clean_text(text) != fact.text:
        raise Conflict(facts.CHANGED)
    queue.request_after_forgetting([fact.space])
    corrections.cite(services.get_catalog(), fact, sources)
    corrections.reword(services.get_catalog(), fact, text)
    return get(reach, id)


def pin(identity: Identity, reach: Reach, id: str, pinned: bool) -> Item:
    corrections.pin(services.get_catalog(), _get_changeable(identity, reach, id), pinned)
    return get(reach, id)


def undo(identity: Identity, reach: Reach, id: str, change: str = "", version: str = "") -> str:
    """Reverse a fact's last change, and return which it was. Undoing "added" removes the fact.

    `change` and `version` say what the person saw, so that a stale page undoes nothing else.
    """
    try:
        fact = _get_changeable(identity, reach, id)
    except NotFound:
        if change:
            raise NotFound("Already undone or forgotten: that fact is no longer here.") from None
        raise
    queue.request_after_forgetting([fact.space])
    return corrections.undo(services.get_catalog(), fact, change, version)


def consolidate(identity: Identity) -> Counter[str]:
    """Learn from their new messages and join up what is known, now. The jobs finish the rest."""
    limits.charge(identity, RequestKind.CHAT)
    spaces = people.list_own_spaces(identity)
    handlers = {
        JobKind.REFLECT: learning.reflect,
        JobKind.DESCRIBE: learning.describe,
        JobKind.CONSOLIDATE: learning.consolidate,
    }
    done = Counter[str]()
    for kind, handler in handlers.items():
        done += queue.run_now(kind, handler, spaces, CONSOLIDATE_SECONDS / len(handlers))
    return done


def describe_consolidation(done: Counter[str]) -> str:
    counts = " ".join(f"{what}: {count:,}." for what, count in done.items() if count)
    return counts or "There was nothing new to learn."


def _get_changeable(identity: Identity, reach: Reach, id: str) -> Item:
    fact = get(reach, id)
    rights.require_change(identity, fact)
    return fact


def _list_items(reach: Reach, wanted: Filter) -> list[Item]:
    catalog = services.get_catalog()
    spaces = reach.spaces if wanted.spaces is None else reach.spaces & set(wanted.spaces)
    items = [
        i
        for s in sorted(spaces)
        for k in wanted.kinds
        for i in listings.list_shown(catalog, s, ItemKind(k))
    ]
    items.sort(key=lambda item: item.timestamp)
    return items[::-1]
