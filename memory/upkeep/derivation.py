"""Finding what was made from an item, through the index and without reading other replies."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from memory.formats.items import Citation, Item
from memory.index.catalog import Catalog
from memory.index.table import make_source_term
from memory.kinds import ItemKind
from memory.spaces import lookup, replies, sessions
from memory.spaces.bookkeeping import citations
from memory.upkeep import echoes


def are_unchanged(catalog: Catalog, sources: Collection[Item]) -> bool:
    """Tell whether the items are still stored as they were read.

    Forgetting removes an item and then looks for what was made from it. Whoever makes something
    writes it and then asks this, so one of the two sees the other's work.
    """
    return set(sources) <= set(lookup.read_stored(catalog, [item.citation for item in sources]))


def add_origins(catalog: Catalog, items: Sequence[Item]) -> list[Item]:
    """Return the items, and the messages that state or confirm any fact among them.

    An entry of the team's record takes only its author's: the others' words are theirs to forget.
    """
    authors: dict[Citation, set[str | None]] = defaultdict(set)
    for fact in (item for item in items if item.kind == ItemKind.FACT):
        for id in [*(s.id for s in fact.sources if s.space == fact.space), *fact.confirmed_by]:
            author = fact.speaker or fact.author if "quotes" in fact.details else None
            authors[Citation(fact.space, id)].add(author)
    return [
        *items,
        *(
            item
            for item in lookup.read_stored(catalog, authors)
            if item.kind == ItemKind.MESSAGE
            if authors[item.citation] & {None, item.speaker or item.author}
        ),
    ]


def find_derived(catalog: Catalog, items: Sequence[Item], gone: Collection[Citation]) -> list[Item]:
    """Return the summaries of the items, and whatever cites them or any of those already `gone`."""
    wanted = {*gone, *(item.citation for item in items)}
    found: list[Item] = []
    for space in citations.list_reached(catalog, {citation.space for citation in wanted}):
        terms = (make_source_term(citation.id) for citation in wanted)
        holding = lookup.find_holders(catalog, space, terms, lambda t: t.rows["audience"] > 0)
        citing = {key for _, keys in holding for key in keys.tolist()}
        found += lookup.read_by_keys(catalog, space, citing)
    for space, session in {(item.space, item.session) for item in items if item.session}:
        found += sessions.list_summaries(catalog, space, session)
    return [item for item in found if not wanted.isdisjoint(item.made_from)]


def find_dependents(
    catalog: Catalog, items: Sequence[Item], gone: Collection[Citation] = (), kept: str = ""
) -> list[list[Item]]:
    """Return all that must go with the items, by generation, the nearest first.

    `kept` is the new text of an item that is only edited.
    """
    going: dict[Citation, Item | None] = dict.fromkeys(gone) | {i.citation: i for i in items}
    generations = _descend(catalog, items, gone, going)
    # A fact has words of its own, which a reply may repeat.
    facts = [item for each in generations for item in each if item.kind == ItemKind.FACT]
    worded = [item for item in [*items, *facts] if item.kind != ItemKind.SUMMARY and item.text]
    if repeating := echoes.find(catalog, worded, going, kept):
        going |= {item.citation: item for item in repeating}
        generations += [repeating, *_descend(catalog, repeating, (), going)]
    return generations


def find_descendants(
    catalog: Catalog, items: Sequence[Item], gone: Collection[Citation] = ()
) -> list[list[Item]]:
    """Return what cites the items, directly or not, by generation, the nearest first."""
    going: dict[Citation, Item | None] = dict.fromkeys(gone) | {i.citation: i for i in items}
    return _descend(catalog, items, gone, going)


def _descend(
    catalog: Catalog,
    items: Sequence[Item],
    gone: Collection[Citation],
    going: dict[Citation, Item | None],
) -> list[list[Item]]:
    generations: list[list[Item]] = []
    while items or gone:
        found = {i.citation: i for i in find_derived(catalog, items, gone)}
        items = [i for c, i in found.items() if c not in going and _depends(catalog, i, going)]
        going |= {item.citation: item for item in items}
        gone = ()
        if items:
            generations.append(items)
    return generations


def _depends(catalog: Catalog, item: Item, going: echoes.Going) -> bool:
    if not item.is_reply or replies.is_attributed(item) or item.question in going:
        return True
    return echoes.was_used(catalog, item, going)
