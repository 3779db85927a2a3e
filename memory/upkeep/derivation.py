"""Finding what was made from an item, through the index and without reading other replies."""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from memory.formats.items import ROLES, Citation, Item
from memory.formats.kinds import ItemKind, Role
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hashed
from memory.index.table import Table, source_term
from memory.search.everyday import uncommon
from memory.search.query import keywords
from memory.spaces import lookup, sessions
from memory.spaces.bookkeeping import citations

TELLING_TERMS = 3  # A reply with every term of an item repeats it, if there are this many.


def with_origins(catalog: Catalog, items: Sequence[Item]) -> list[Item]:
    """The items, and the messages that any learned fact among them quotes or was confirmed by."""
    wanted = [
        Citation(fact.space, id)
        for fact in items
        if fact.kind == ItemKind.FACT
        for id in [*(s.id for s in fact.sources if s.space == fact.space), *fact.confirmed_by]
    ]
    return [
        *items,
        *(item for item in lookup.stored(catalog, wanted) if item.kind == ItemKind.MESSAGE),
    ]


def made_from(catalog: Catalog, items: Sequence[Item], gone: Collection[Citation]) -> list[Item]:
    """The summaries of the items, and whatever cites them or any of those already `gone`."""
    wanted = {*gone, *(item.citation for item in items)}
    found: list[Item] = []
    for space in _reached(catalog, {citation.space for citation in wanted}):
        with catalog.index(space) as index:
            postings = index.table.postings
            rows = np.unique(np.concatenate([postings.find(source_term(c.id))[0] for c in wanted]))
            found += index.items(rows[index.table.rows["audience"][rows] > 0])
    for space, session in {(item.space, item.session) for item in items if item.session}:
        found += sessions.summaries(catalog, space, session)
    return [item for item in found if not wanted.isdisjoint(item.made_from)]


def echoes(
    catalog: Catalog, items: Sequence[Item], going: Collection[Citation], kept_text: str = ""
) -> list[Item]:
    """Later replies that could have seen an item, and repeat it or one of its distinctive words.

    A reply sees the profile and the recent turns without citing them. If it cited them all,
    forgetting one message would take every later reply with it.
    """
    found: list[Item] = []
    keys = np.array([hashed(id) for _, id in going], np.uint64)
    for home in {item.space for item in items if item.role == Role.USER}:
        said = [item for item in items if item.space == home and item.role == Role.USER]
        words = distinctive(catalog, said, going) - set(keywords(kept_text))
        wholes = {frozenset(keywords(item.text)) for item in said} if not kept_text else set()
        phrases = [{word} for word in words] + [w for w in wholes if len(w) >= TELLING_TERMS]
        for space in _reached(catalog, {home}):
            with catalog.index(space) as index:
                table = index.table
                doomed = np.isin(table.rows["key"], keys)
                suspect = _may_echo(table, said, doomed) & ~doomed
                matches = [_with_all(table, phrase) for phrase in phrases]
                rows = np.unique(np.concatenate([np.empty(0, np.intp), *matches]))
                found += index.items(rows[suspect[rows]])
    return found


def distinctive(catalog: Catalog, said: Sequence[Item], going: Collection[Citation]) -> set[bytes]:
    """The uncommon words of some items of one space that nothing which stays has of its own."""
    keys = np.array([hashed(id) for _, id in going], np.uint64)
    with catalog.index(said[0].space) as index:
        table = index.table
        staying = np.zeros(table.rows.count, np.bool_)
        staying[table.within(said[0].space)] = True
        doomed = np.isin(table.rows["key"], keys)
        staying &= ~_may_echo(table, said, doomed) & ~doomed
        words = {term for item in said for term in uncommon(item.text)}
        return {word for word in words if not staying[table.postings.find(word)[0]].any()}


def _may_echo(table: Table, said: Sequence[Item], doomed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """What a model wrote afterwards, with the items' space in reach or beside a doomed reply."""
    space, rows = said[0].space, table.rows
    drew_on = np.array([space.path in name.split(" ") for name in table.audiences.names])
    later = rows["at"] >= min(int(item.at.timestamp()) if item.at else 0 for item in said)
    if len({item.session for item in said}) == 1:  # Its order is finer than the clock.
        turns = table.transcript(space, said[0].session)
        ours = np.isin(rows["key"][turns], np.array([hashed(i.id) for i in said], np.uint64))
        if ours.any():
            later[turns] = np.cumsum(ours) > 0
    beside = np.isin(rows["session"], rows["session"][doomed]) & (rows["session"] > 0)
    suspect: NDArray[np.bool_] = (
        (drew_on[rows["audience"]] | beside) & later & (rows["audience"] > 0)
    )
    suspect &= rows["role"] != ROLES.index(Role.USER)
    return suspect


def _with_all(table: Table, terms: Iterable[bytes]) -> NDArray[np.intp]:
    return reduce(np.intersect1d, (table.postings.find(term)[0] for term in terms))


def _reached(catalog: Catalog, homes: set[Space]) -> list[Space]:
    """A space for each index that can hold something made from these."""
    spaces = homes.union(*(citations.citing(catalog, space) for space in homes))
    return list({space.tenant: space for space in spaces}.values())
