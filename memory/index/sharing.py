"""Vectors that several machines share, so that each text is embedded once.

Search still runs on this machine's index, which fetches the vectors that it lacks.
"""

import logging
import time
from collections.abc import Collection, Mapping
from typing import Protocol

import numpy as np

from memory.errors import StoreError
from memory.index.embeddings.vectors import Embedding
from memory.index.tenant import Index

log = logging.getLogger(__name__)

BATCH = 1000
FETCH_SECONDS = 2  # The most that one request waits. The next goes on from there.


class SharedVectorStore(Protocol):
    """Vectors by tenant, model and the hash of their text. Failures raise `StoreError`."""

    def get_name(self) -> str:
        """Return a name that differs between stores.

        No machine then keeps vectors that the others can't get.
        """

    def get(self, tenant: str, digests: Collection[int]) -> Mapping[int, Embedding]: ...

    def put(self, tenant: str, embeddings: Mapping[int, Embedding]) -> None: ...

    def list_digests(self, tenant: str) -> set[int]:
        """Return the digests that are stored, for every model."""

    def drop(self, tenant: str, digests: Collection[int]) -> None:
        """Delete these vectors, for every model."""

    def announce_purge(self, tenant: str) -> None:
        """Have the other machines rid their caches of what the files no longer hold."""


def fetch(shared: SharedVectorStore, index: Index) -> None:
    started = time.monotonic()
    if started < index.next_fetch:
        return
    index.vectors.refresh()
    wanted = list(
        dict.fromkeys(index.table.rows["digest"][index.vectors.find_pending()[::-1]].tolist())
    )
    found: Mapping[int, Embedding] = {}
    try:
        for start in range(0, len(wanted), BATCH):
            if found := shared.get(index.tenant, wanted[start : start + BATCH]):
                keep(index, found)
            if time.monotonic() > started + FETCH_SECONDS:
                break
    except (StoreError, OSError) as error:
        log.warning("Shared vectors could not be fetched. %s", error)
    if wanted and not found:  # Asking for what is not yet embedded may take 2% of the time.
        index.next_fetch = started + 50 * (time.monotonic() - started)


def fetch_latest(shared: SharedVectorStore, index: Index, count: int) -> None:
    """Fetch until nobody has embedded the latest `count` rows that lack a vector."""
    while True:
        index.vectors.refresh()
        wanted = index.table.rows["digest"][index.vectors.find_newest_pending(count)].tolist()
        found = shared.get(index.tenant, wanted) if wanted else {}
        if not found:
            return
        keep(index, found)


def keep(index: Index, embeddings: Mapping[int, Embedding]) -> None:
    """Add the vectors that are still wanted, so that nothing forgotten comes back as one."""
    with index.lock_for_writing():
        index.vectors.refresh()
        wanted = index.table.rows["digest"][index.vectors.find_pending()]
        offered = np.array(list(embeddings), np.uint64)
        if kept := offered[np.isin(offered, wanted)].tolist():
            index.vectors.add(kept, [embeddings[digest] for digest in kept])


def prune(shared: SharedVectorStore, index: Index, digests: Collection[int]) -> None:
    """Drop those whose text is gone. They must have been listed before the index was refreshed."""
    rows, listed = index.table.rows, np.array(list(digests), np.uint64)
    if gone := listed[~np.isin(listed, rows["digest"][rows["audience"] > 0])].tolist():
        shared.drop(index.tenant, gone)
