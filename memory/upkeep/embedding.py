"""Giving items their vectors, a little at a time."""

import math
import time

from filelock import FileLock, Timeout

from memory.formats.layout import Space
from memory.index import sharing
from memory.index.catalog import Catalog
from memory.index.embeddings.embedder import BACKLOG
from memory.index.rows import hash_text
from memory.index.tenant import SAVE_AFTER


def embed_pending(catalog: Catalog, space: Space, seconds: float = float("inf")) -> bool:
    """Embed what waits in the space and the rest of its team. False if time ran out first."""
    deadline = time.monotonic() + seconds
    folder = catalog.cache / space.tenant
    # Whoever takes on a backlog uses all the idle cores. A second would embed the same texts.
    turn = FileLock(folder / "embedding.lock")
    try:
        while texts := _list_pending_texts(catalog, space):
            if (left := deadline - time.monotonic()) < 0:
                return False
            if len(texts) >= BACKLOG and not turn.is_locked:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                turn.acquire(left if math.isfinite(left) else -1)
            else:
                _embed(catalog, space, texts)
    except Timeout:
        return False
    finally:
        turn.release()
    with catalog.open_index(space) as index:
        if index.table.changes >= max(SAVE_AFTER, index.table.rows.count // 50):
            index.save()
    return True


def _embed(catalog: Catalog, space: Space, texts: list[str]) -> None:
    assert catalog.embedder is not None
    vectors = catalog.embedder.embed(texts)  # With the index unlocked.
    made = dict(zip(map(hash_text, texts), vectors, strict=True))
    if catalog.shared:
        catalog.shared.put(space.tenant, made)
    with catalog.open_index(space) as index:
        sharing.keep(index, made)
        if catalog.shared:
            sharing.prune(catalog.shared, index, made)


def _list_pending_texts(catalog: Catalog, space: Space) -> list[str]:
    if catalog.embedder is None:
        return []
    count = catalog.embedder.batch_size
    with catalog.open_index(space) as index:
        if catalog.shared:
            sharing.fetch_latest(catalog.shared, index, count)
        index.vectors.refresh()
        newest = index.vectors.find_newest_pending(count)
        return list(dict.fromkeys(item.text for item in index.read_items(newest)))
