"""Describing new items, and joining related ones into insights."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from memory.formats import layout
from memory.formats.contents import KINDS
from memory.formats.items import Item, get_current_second, make_id
from memory.formats.layout import Space
from memory.formats.secrets import redact
from memory.index.catalog import Catalog
from memory.kinds import ItemKind, Role
from memory.learning import annotations, batches, claims
from memory.learning.batches import Progress
from memory.model import Model
from memory.model.tokens import clip
from memory.search import ranking
from memory.search.everyday import find_uncommon_terms
from memory.search.query import Query
from memory.spaces import facts, listings, lookup
from memory.spaces.bookkeeping.progress import ProgressLog, Stage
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
SCHEMA = batches.build_schema(
    items=[batches.build_schema(number=int, summary=str, entities=[str], topics=[str])],
    insights=[
        batches.build_schema(
            text=str,
            sources=[int],
            connections=[batches.build_schema(source=int, target=int, type=CONNECTIONS)],
        )
    ],
)


def consolidate(
    catalog: Catalog, space: Space, model: Model, seconds: float = float("inf")
) -> Progress:
    log = ProgressLog(catalog, space, Stage.CONSOLIDATED)
    return batches.work_through(
        log,
        lambda failed: list_pending(catalog, space, BATCH, failed),
        lambda batch: _consolidate(catalog, model, batch),
        seconds,
    )


def list_pending(
    catalog: Catalog, space: Space, limit: int | None = None, skip: set[str] | None = None
) -> list[Item]:
    """Return the facts to consolidate, and one item for each document.

    Imported documents are left out, as an import costs no model call.
    """
    with catalog.open_index(space) as index:
        table, log = index.table, ProgressLog(catalog, space, Stage.CONSOLIDATED)
        stated = table.find_in_space(space)
        stated = stated[table.rows["kind"][stated] == KINDS.index(ItemKind.FACT)]
        end = limit + len(skip or ()) if limit else limit
        found = index.read_items(log.filter_pending(index, stated)[:end])
        documents = index.read_items(
            log.filter_pending(index, lookup.find_document_rows(table, space))
        )
    found += [item for item in documents if "imported" not in item.details]
    return [item for item in found if item.id not in (skip or ())][:limit]


def parse_connections(insight: Item) -> list[tuple[str, str, str]]:
    """Return each connection as an item's id, the type, and another item's id."""
    parts = (each.split(" ") for each in insight.get_list("connections"))
    return [(each[0], each[1], each[2]) for each in parts if len(each) == 3]


def add_insight(
    catalog: Catalog,
    insight: Item,
    shown: Sequence[Item],
    is_same: Callable[[Item], bool] = lambda _: False,
) -> bool:
    """Store the insight.

    Return False if one that `is_same` is there, or if a source is no longer as it was `shown`.
    """
    used = {item.id: item.text for item in shown if item.citation in insight.sources}

    def is_unchanged() -> bool:
        return used == {item.id: item.text for item in lookup.read_stored(catalog, insight.sources)}

    key = insight.space / layout.INSIGHTS
    if not is_unchanged() or listings.append(catalog, key, insight, is_same).id != insight.id:
        return False
    kept = is_unchanged()  # Again, for the reason that `derivation.are_unchanged` gives.
    if not kept:
        corrections.withdraw(catalog, [insight])
    return kept


def _consolidate(catalog: Catalog, model: Model, batch: Sequence[Item]) -> Counter[str]:
    new = [item for item in batch if not item.until]
    if not new:
        return Counter()
    shown = [*new, *_find_related(catalog, new)]
    if [item.kind for item in shown] == [ItemKind.DOCUMENT]:
        # It has its description, and no partner.
        return Counter({"Items consolidated": 1})
    data = [
        {"number": number, "new": number <= len(new), "text": clip(item.text, ITEM_TOKENS)}
        for number, item in enumerate(shown, 1)
    ]
    answer = batches.ask(model, INSTRUCTIONS, data, SCHEMA)
    for proposal in batches.coerce_objects(answer["items"]):
        item = claims.get_by_number(new, proposal.get("number"))
        if (
            item
            and item.kind == ItemKind.FACT
            and (details := annotations.check_proposal(proposal, item))
        ):
            facts.amend(catalog, item, **details)
    insights = [_make_insight(each, shown) for each in batches.coerce_objects(answer["insights"])]
    added = [_store(catalog, each, shown) for each in list(filter(None, insights))[:INSIGHTS]]
    return Counter({"Items consolidated": len(new), "Insights": sum(added)})


def _find_related(catalog: Catalog, new: Sequence[Item]) -> list[Item]:
    ids = {item.id for item in new}
    queries = (Query(item.text, 2, CONSOLIDATED, skip=ids) for item in new)
    hits = [hit for query in queries for hit in ranking.search(catalog, [new[0].space], query)]
    related = {hit.item.id: hit.item for hit in hits if hit.relevant and not hit.item.until}
    own = {str(item.details["document"]) for item in new if "document" in item.details}
    others = (item for item in related.values() if str(item.details.get("document")) not in own)
    return list(others)[:OLDER]


def _make_insight(proposal: Mapping[str, Any], shown: Sequence[Item]) -> Item | None:
    named = (
        claims.get_by_number(shown, each) for each in batches.coerce_list(proposal.get("sources"))
    )
    text = redact(" ".join(str(proposal.get("text", "")).split()))
    # A source counts only if the insight takes something from it, besides its speaker's name.
    sources = {
        s.id: s
        for s in named
        if s and find_uncommon_terms(text) & claims.extract_subject_terms(s.text, s.author)
    }
    source_text = " ".join(f"{source.author} {source.text}" for source in sources.values())
    if (
        len(sources) < 2
        or len(text) > claims.MAX_CHARS
        or not annotations.is_supported(text, source_text)
    ):
        return None
    links = []
    for link in batches.coerce_objects(proposal.get("connections")):
        one, other = (claims.get_by_number(shown, link.get(end)) for end in ("source", "target"))
        if one and other and one is not other and {one.id, other.id} <= sources.keys():
            kind = link.get("type") if link.get("type") in CONNECTIONS else "related"
            links.append(f"{one.id} {kind} {other.id}")
    first, *rest = sources
    return Item(
        make_id(),
        ItemKind.INSIGHT,
        shown[0].space,
        text,
        at=get_current_second(),
        role=Role.SYSTEM,
        sources=tuple(source.citation for source in sources.values()),
        details={"connections": sorted(set(links)) or [f"{first} related {id}" for id in rest]},
    )


def _store(catalog: Catalog, insight: Item, shown: Sequence[Item]) -> bool:
    def is_same(old: Item) -> bool:
        return set(insight.sources) <= set(old.sources) or old.text == insight.text

    return add_insight(catalog, insight, shown, is_same)
