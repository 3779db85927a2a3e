"""Which other spaces hold replies that drew on a space, so that forgetting can follow them."""

import re
from collections.abc import Iterable

from memory.formats import bullets, layout
from memory.formats.layout import Space, pick_one_per_tenant
from memory.index.catalog import Catalog


def record(catalog: Catalog, citing: Space, cited: Iterable[Space]) -> None:
    def add_line(text: str) -> str:
        return text if citing.path in text.split() else f"{bullets.terminate(text)}{citing}\n"

    for space in cited:
        catalog.files.update(space / layout.CITED_BY, add_line)


def list_citing(catalog: Catalog, cited: Space) -> list[Space]:
    paths = catalog.files.read(cited / layout.CITED_BY).text.split()
    return [Space(path) for path in paths if re.fullmatch(layout.SPACE, path)]


def list_reached(catalog: Catalog, homes: set[Space]) -> list[Space]:
    """Return a space for each index that can hold something made from these."""
    spaces = homes.union(*(list_citing(catalog, space) for space in homes))
    return pick_one_per_tenant(spaces)
