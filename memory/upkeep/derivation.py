"""Finding what was made from an item, through the index and without reading other replies."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from memory.formats.items import ROLES, Citation, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.table import Table, make_source_term
from memory.kinds import ItemKind, Role
from memory.search.everyday import find_uncommon_terms
from memory.search.query import extract_keywords
from memory.spaces import lookup, sessions
from memory.spaces.bookkeeping import citations

MIN_ECHO_TERMS = 3  # A reply with every term of an item repeats it, if there are this many.


def add_origins(catalog: Catalog, items: Sequence[Item]) -> list[Item]:
    """Return the items, and the messages that state or confirm any fact among them."""
    wanted = [
        Citation(fact.space, id)
        for fact in items
        if fact.kind == ItemKind.FACT
        for id in [*(s.id for s in fact.sources if s.space == fact.space), *fact.confirmed_by]
    ]
    return [
        *items,
        *(item for item in lookup.read_stored(catalog, wanted) if item.kind == ItemKind.MESSAGE),
    ]


def find_derived(catalog: Catalog, items: Sequence[Item], gone: Collection[Citation]) -> list[Item]:
    """Return the summaries of the items, and whatever cites them or any of those already `gone`."""
    wanted = {*gone, *(item.citation for item in items)}
    found: list[Item] = []
    for space in _list_reached_spaces(catalog, {citation.space for citation in wanted}):
        with catalog.open_index(space) as index:
            postings = index.table.postings
            rows = np.unique(
                np.concatenate([postings.find(make_source_term(c.id))[0] for c in wanted])
            )
            found += index.read_items(rows[index.table.rows["audience"][rows] > 0])
    for space, session in {(item.space, item.session) for item in items if item.session}:
        found += sessions.list_summaries(catalog, space, session)
    return [item for item in found if not wanted.isdisjoint(item.made_from)]


def find_echoes(
    catalog: Catalog, items: Sequence[Item], going: Collection[Citation], kept_text: str = ""
) -> list[Item]:
    """Return later replies that could have seen an item, and repeat it or its rare words.

    A reply sees the profile and the recent turns without citing them. If it cited them all,
    forgetting one message would take every later reply with it.
    """
    found: list[Item] = []
    keys = np.array([hash_text(id) for _, id in going], np.uint64)
    for home in {item.space for item in items if item.role == Role.USER}:
        originals = [item for item in items if item.space == home and item.role == Role.USER]
        words = find_distinctive_terms(catalog, originals, going) - set(extract_keywords(kept_text))
        wholes = (
            {frozenset(extract_keywords(item.text)) for item in originals}
            if not kept_text
            else set()
        )
        phrases = [{word} for word in words] + [w for w in wholes if len(w) >= MIN_ECHO_TERMS]
        for space in _list_reached_spaces(catalog, {home}):
            with catalog.open_index(space) as index:
                table = index.table
                removed = np.isin(table.rows["key"], keys)
                suspect = _may_echo(table, originals, removed) & ~removed
                matches = [_find_with_all_terms(table, phrase) for phrase in phrases]
                rows = np.unique(np.concatenate([np.empty(0, np.intp), *matches]))
                found += index.read_items(rows[suspect[rows]])
    return found


def find_distinctive_terms(
    catalog: Catalog, originals: Sequence[Item], going: Collection[Citation]
) -> set[bytes]:
    """Return the uncommon words of a space's items that nothing which stays has of its own."""
    keys = np.array([hash_text(id) for _, id in going], np.uint64)
    with catalog.open_index(originals[0].space) as index:
        table = index.table
        staying = np.zeros(table.rows.count, np.bool_)
        staying[table.find_in_space(originals[0].space)] = True
        removed = np.isin(table.rows["key"], keys)
        staying &= ~_may_echo(table, originals, removed) & ~removed
        words = {term for item in originals for term in find_uncommon_terms(item.text)}
        return {word for word in words if not staying[table.postings.find(word)[0]].any()}


def _may_echo(
    table: Table, originals: Sequence[Item], removed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Flag what a model wrote later, with the space in reach or beside a removed reply."""
    space, rows = originals[0].space, table.rows
    drew_on = np.array([space.path in name.split(" ") for name in table.audiences.names])
    later = rows["at"] >= min(int(item.at.timestamp()) if item.at else 0 for item in originals)
    if len({item.session for item in originals}) == 1:  # Its order is finer than the clock.
        turns = table.find_transcript(space, originals[0].session)
        is_original = np.isin(
            rows["key"][turns], np.array([hash_text(i.id) for i in originals], np.uint64)
        )
        if is_original.any():
            later[turns] = np.cumsum(is_original) > 0
    beside = np.isin(rows["session"], rows["session"][removed]) & (rows["session"] > 0)
    suspect: NDArray[np.bool_] = (
        (drew_on[rows["audience"]] | beside) & later & (rows["audience"] > 0)
    )
    suspect &= rows["role"] != ROLES.index(Role.USER)
    return suspect


def _find_with_all_terms(table: Table, terms: Iterable[bytes]) -> NDArray[np.intp]:
    return reduce(np.intersect1d, (table.postings.find(term)[0] for term in terms))


def _list_reached_spaces(catalog: Catalog, homes: set[Space]) -> list[Space]:
    """Return a space for each index that can hold something made from these."""
    spaces = homes.union(*(citations.list_citing(catalog, space) for space in homes))
    return list({space.tenant: space for space in spaces}.values())
