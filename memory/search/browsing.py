"""Everything that fits some conditions, in order of time and not ranked."""

from collections.abc import Collection

import numpy as np

from memory.formats.items import ROLES, Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.kinds import Role
from memory.search import filters
from memory.search.query import MAX_QUERY_CHARS, Query, extract_search_terms


def list_matching(catalog: Catalog, spaces: Collection[Space], query: Query) -> list[Item]:
    """Return the latest that people said or wrote with all of the query's words, oldest first."""
    found: list[Item] = []
    with catalog.open_indexes(spaces) as indexes:
        for index in indexes:
            table = index.table
            columns = table.rows
            allowed = table.flag_readable(spaces)[columns["audience"]] & (columns["digest"] != 0)
            allowed &= columns["role"] == ROLES.index(Role.USER)
            rows = np.flatnonzero(filters.apply(table, query, allowed))
            for term in extract_search_terms(query.text[:MAX_QUERY_CHARS]):
                rows = np.intersect1d(rows, table.postings.find(term)[0])
            in_order = rows[np.argsort(columns["at"][rows], kind="stable")]
            found += index.read_items(in_order[-query.limit :])
    kept = [i for i in found if i.audience <= set(spaces) and i.id not in query.skip]
    return sorted(kept, key=lambda item: item.timestamp)[-query.limit :]
