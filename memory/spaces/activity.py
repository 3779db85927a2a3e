"""How much was said, and when."""

from collections.abc import Collection, Sequence
from datetime import datetime

import numpy as np

from memory.formats.layout import Space
from memory.index.catalog import Catalog


def count_messages(
    catalog: Catalog, spaces: Collection[Space], edges: Sequence[datetime]
) -> list[int]:
    """Return how many messages fall from each of the rising times up to the next."""
    bins = np.array([edge.timestamp() - 0.5 for edge in edges])  # Rows hold whole seconds.
    counts = np.zeros(len(edges) - 1, np.int64)
    with catalog.open_indexes(spaces) as indexes:
        for index in indexes:
            rows = index.table.rows
            wanted = index.table.flag_readable(spaces)[rows["audience"]] & (rows["session"] > 0)
            counts += np.histogram(rows["at"][wanted], bins)[0]
    return [int(count) for count in counts]
