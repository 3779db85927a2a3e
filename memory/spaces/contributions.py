"""What one person said in channels, and the facts there that are theirs or name them."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from memory.formats.contents import KINDS
from memory.formats.items import ROLES, Item
from memory.formats.layout import Space, pick_one_per_tenant
from memory.index.catalog import Catalog
from memory.index.table import Table
from memory.index.terms import extract_terms
from memory.kinds import ItemKind, Role
from memory.spaces import entries, lookup


def count_messages(
    catalog: Catalog, readable: Collection[Space], speakers: Collection[str]
) -> Counter[Space]:
    """Count their messages in each readable channel, from the index alone."""
    counts = Counter[Space]()
    with catalog.open_indexes(_list_channels(readable)) as indexes:
        for index in indexes:
            table = index.table
            own = table.rows["audience"][_flag_messages(table, readable, speakers)]
            for number, count in zip(*np.unique(own, return_counts=True), strict=True):
                counts[Space(table.audiences.names[number].partition(" ")[0])] += int(count)
    return counts


def list_messages(
    catalog: Catalog, readable: Collection[Space], speakers: Collection[str], channel: Space
) -> list[Item]:
    """Return their messages in one channel, oldest first."""

    def select(table: Table) -> NDArray[np.intp]:
        rows = table.find_in_space(channel)
        return rows.compress(_flag_messages(table, readable, speakers)[rows])

    return _keep_visible(catalog, lookup.read_selected(catalog, channel, select), readable)


def list_facts(
    catalog: Catalog, readable: Collection[Space], speakers: Collection[str], names: Collection[str]
) -> list[Item]:
    """Return the channels' facts that they stated, or that name or quote them, oldest first."""

    def select(table: Table) -> NDArray[np.intp]:
        wanted = flag_speakers(table, speakers)
        for term in extract_terms(" ".join(names)):
            wanted[table.postings.find(term)[0]] = True
        return np.flatnonzero(wanted & _flag_kind(table, readable, ItemKind.FACT))

    def is_theirs(fact: Item) -> bool:
        # Someone else of the same name is speaking of themselves.
        naming = (rf"(?<!\w){re.escape(name)}(?!\w)" for name in names if name != fact.author)
        return fact.speaker in speakers or any(re.search(each, fact.text) for each in naming)

    teams = pick_one_per_tenant(_list_channels(readable))
    found = [fact for team in teams for fact in lookup.read_selected(catalog, team, select)]
    quoting = (
        fact
        for channel in _list_channels(readable)
        for fact in entries.list_quoting(catalog, channel, speakers)
    )
    theirs = {fact.citation: fact for fact in [*filter(is_theirs, found), *quoting]}
    return _keep_visible(catalog, list(theirs.values()), readable)


def _list_channels(spaces: Collection[Space]) -> list[Space]:
    return [space for space in spaces if not space.is_personal]


def _flag_messages(
    table: Table, readable: Collection[Space], speakers: Collection[str]
) -> NDArray[np.bool_]:
    spoken: NDArray[np.bool_] = table.rows["role"] == ROLES.index(Role.USER)
    return spoken & flag_speakers(table, speakers) & _flag_kind(table, readable, ItemKind.MESSAGE)


def flag_speakers(table: Table, speakers: Collection[str]) -> NDArray[np.bool_]:
    own = np.array([name.partition("\n")[0] in speakers for name in table.authors.names], bool)
    return own.take(table.rows["author"])


def _flag_kind(table: Table, readable: Collection[Space], kind: ItemKind) -> NDArray[np.bool_]:
    of_kind: NDArray[np.bool_] = table.rows["kind"] == KINDS.index(kind)
    return of_kind & table.flag_readable(readable).take(table.rows["audience"])


def _keep_visible(catalog: Catalog, items: list[Item], readable: Collection[Space]) -> list[Item]:
    spaces = set(readable)
    visible = [item for item in catalog.drop_hidden(items) if item.audience <= spaces]
    return sorted(visible, key=lambda item: item.timestamp)
