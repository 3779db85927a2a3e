"""Giving items their vectors, a little at a time."""

import time

from memory.formats.layout import Space
from memory.index import sharing
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import SAVE_AFTER

BATCH = 64


def embed_pending(catalog: Catalog, space: Space, seconds: float = float("inf")) -> bool:
    """Embed what waits in the space and the rest of its team. False if time ran out first."""
    deadline = time.monotonic() + seconds
    while texts := _list_pending_texts(catalog, space):
        assert catalog.embedder is not None
        if time.monotonic() > deadline:
            return False
        vectors = catalog.embedder.embed(texts)  # With no lock held.
        made = dict(zip(map(hash_text, texts), vectors, strict=True))
        if catalog.shared:
            catalog.shared.put(space.tenant, made)
        with catalog.open_index(space) as index:
            sharing.keep(index, made)
            if catalog.shared:
                sharing.prune(catalog.shared, index, made)
    with catalog.open_index(space) as index:
        if index.table.changes >= max(SAVE_AFTER, index.table.rows.count // 50):
            index.save()
    return True


def _list_pending_texts(catalog: Catalog, space: Space) -> list[str]:
    if catalog.embedder is None:
        return []
    with catalog.open_index(space) as index:
        if catalog.shared:
            sharing.fetch_latest(catalog.shared, index, BATCH)
        index.vectors.refresh()
        latest = index.vectors.find_pending()[-BATCH:]  # New messages go ahead of a backlog.
        return list(dict.fromkeys(item.text for item in index.read_items(latest)))
