"""Describing new items, and joining related ones into insights."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memory.formats import layout
from memory.formats.contents import KINDS
from memory.formats.items import Item, new_id, this_second
from memory.formats.kinds import ItemKind, Role
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.learning import annotations, batches, claims
from memory.learning.batches import Progress
from memory.model import Model
from memory.model.tokens import clip
from memory.search import ranking
from memory.search.everyday import uncommon
from memory.search.query import Query
from memory.spaces import facts, listings, lookup
from memory.spaces.bookkeeping.progress import Ledger, Stage
from memory.upkeep import corrections

CONSOLIDATED = (ItemKind.FACT, ItemKind.DOCUMENT)
CONNECTIONS = ("supports", "contradicts", "causes", "part_of", "follows", "related")
BATCH = 8
OLDER = 6
ITEM_TOKENS = 150
INSIGHTS = 3

INSTRUCTIONS = (
    "For each item marked new, give its number, a summary in one sentence, the entities that it "
    "names, and up to three topics. Then, only where two or more items bear on each other, give an "
    "insight: one sentence, in the items' own words, that says what they show together; sources, "
    "their numbers; and connections between them. Infer nothing about anyone's character, health "
    "or beliefs."
)
SCHEMA = batches.shape(
    items=[batches.shape(number=int, summary=str, entities=[str], topics=[str])],
    insights=[
        batches.shape(
            text=str,
            sources=[int],
            connections=[batches.shape(source=int, target=int, type=CONNECTIONS)],
        )
    ],
)


def consolidate(
    catalog: Catalog, space: Space, model: Model, seconds: float = float("inf")
) -> Progress:
    ledger = Ledger(catalog, space, Stage.CONSOLIDATED)
    return batches.work_through(
        ledger,
        lambda failed: waiting(catalog, space, BATCH, failed),
        lambda batch: _consolidate(catalog, model, batch),
        seconds,
    )


def waiting(
    catalog: Catalog, space: Space, limit: int | None = None, skip: set[str] | None = None
) -> list[Item]:
    """Facts, and one item for each document. An import costs no model call, so not for its own."""
    with catalog.index(space) as index:
        table, ledger = index.table, Ledger(catalog, space, Stage.CONSOLIDATED)
        stated = table.within(space)
        stated = stated[table.rows["kind"][stated] == KINDS.index(ItemKind.FACT)]
        end = limit + len(skip or ()) if limit else limit
        found = index.items(ledger.pending(index, stated)[:end])
        documents = index.items(ledger.pending(index, lookup.openings(table, space)))
    found += [item for item in documents if "imported" not in item.details]
    return [item for item in found if item.id not in (skip or ())][:limit]


def connections(insight: Item) -> list[tuple[str, str, str]]:
    """Each as an item's id, the type, and another item's id."""
    parts = (each.split(" ") for each in insight.listed("connections"))
    return [(each[0], each[1], each[2]) for each in parts if len(each) == 3]


def add_insight(
    catalog: Catalog,
    insight: Item,
    shown: Sequence[Item],
    same: Callable[[Item], bool] = lambda _: False,
) -> bool:
    """False if one is there that is the `same`, or if a source is no longer as it was `shown`."""
    used = {item.id: item.text for item in shown if item.citation in insight.sources}

    def unchanged() -> bool:
        return used == {item.id: item.text for item in lookup.stored(catalog, insight.sources)}

    key = insight.space / layout.INSIGHTS
    if not unchanged() or listings.append(catalog, key, insight, same).id != insight.id:
        return False
    kept = unchanged()  # We write and then look, as forgetting removes and then looks.
    if not kept:
        corrections.withdraw(catalog, [insight])
    return kept


def _consolidate(catalog: Catalog, model: Model, batch: Sequence[Item]) -> Counter[str]:
    new = [item for item in batch if not item.until]
    if not new:
        return Counter()
    shown = [*new, *_older(catalog, new)]
    if [item.kind for item in shown] == [ItemKind.DOCUMENT]:
        # It has its description, and no partner.
        return Counter({"Items consolidated": 1})
    data = [
        {"number": number, "new": number <= len(new), "text": clip(item.text, ITEM_TOKENS)}
        for number, item in enumerate(shown, 1)
    ]
    answer = batches.ask(model, INSTRUCTIONS, data, SCHEMA)
    for proposal in batches.objects(answer["items"]):
        item = claims.numbered(new, proposal.get("number"))
        if item and item.kind == ItemKind.FACT and (details := annotations.checked(proposal, item)):
            facts.amend(catalog, item, **details)
    insights = [_insight(each, shown) for each in batches.objects(answer["insights"])]
    added = [_store(catalog, each, shown) for each in list(filter(None, insights))[:INSIGHTS]]
    return Counter({"Items consolidated": len(new), "Insights": sum(added)})


def _older(catalog: Catalog, new: Sequence[Item]) -> list[Item]:
    ids = {item.id for item in new}
    queries = (Query(item.text, 2, CONSOLIDATED, skip=ids) for item in new)
    hits = [hit for query in queries for hit in ranking.search(catalog, [new[0].space], query)]
    related = {hit.item.id: hit.item for hit in hits if hit.relevant and not hit.item.until}
    own = {str(item.details["document"]) for item in new if "document" in item.details}
    others = (item for item in related.values() if str(item.details.get("document")) not in own)
    return list(others)[:OLDER]


def _insight(proposal: Mapping[str, Any], shown: Sequence[Item]) -> Item | None:
    named = (claims.numbered(shown, each) for each in batches.listed(proposal.get("sources")))
    text = redact(" ".join(str(proposal.get("text", "")).split()))
    # A source counts only if the insight takes something from it, besides its speaker's name.
    sources = {s.id: s for s in named if s and uncommon(text) & claims.substance(s.text, s.author)}
    said = " ".join(f"{source.author} {source.text}" for source in sources.values())
    if len(sources) < 2 or len(text) > claims.MAX_CHARS or not annotations.borne_out(text, said):
        return None
    links = []
    for link in batches.objects(proposal.get("connections")):
        one, other = (claims.numbered(shown, link.get(end)) for end in ("source", "target"))
        if one and other and one is not other and {one.id, other.id} <= sources.keys():
            kind = link.get("type") if link.get("type") in CONNECTIONS else "related"
            links.append(f"{one.id} {kind} {other.id}")
    first, *rest = sources
    return Item(
        new_id(),
        ItemKind.INSIGHT,
        shown[0].space,
        text,
        at=this_second(),
        role=Role.SYSTEM,
        sources=tuple(source.citation for source in sources.values()),
        details={"connections": sorted(set(links)) or [f"{first} related {id}" for id in rest]},
    )


def _store(catalog: Catalog, insight: Item, shown: Sequence[Item]) -> bool:
    def same(old: Item) -> bool:
        return set(insight.sources) <= set(old.sources) or old.text == insight.text

    return add_insight(catalog, insight, shown, same)
