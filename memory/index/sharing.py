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


class Shared(Protocol):
    """Vectors by tenant, model and the hash of their text. Failures raise `StoreError`."""

    def name(self) -> str:
        """Differs between stores, so that no machine keeps vectors that the others can't get."""

    def get(self, tenant: str, digests: Collection[int]) -> Mapping[int, Embedding]: ...

    def put(self, tenant: str, embeddings: Mapping[int, Embedding]) -> None: ...

    def digests(self, tenant: str) -> set[int]:
        """For every model."""

    def drop(self, tenant: str, digests: Collection[int]) -> None:
        """For every model."""

    def purged(self, tenant: str) -> None:
        """Have the other machines rid their caches of what the files no longer hold."""


def fetch(shared: Shared, index: Index) -> None:
    started = time.monotonic()
    if started < index.next_fetch:
        return
    index.vectors.refresh()
    wanted = list(dict.fromkeys(index.table.rows["digest"][index.vectors.pending()[::-1]].tolist()))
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


def fetch_latest(shared: Shared, index: Index, count: int) -> None:
    """Until the latest `count` rows without a vector are ones that nobody has embedded."""
    while True:
        index.vectors.refresh()
        wanted = index.table.rows["digest"][index.vectors.pending()[-count:]].tolist()
        found = shared.get(index.tenant, wanted) if wanted else {}
        if not found:
            return
        keep(index, found)


def keep(index: Index, embeddings: Mapping[int, Embedding]) -> None:
    """Anything forgotten meanwhile must not come back as a vector."""
    with index.writing():
        index.vectors.refresh()
        wanted = set(index.table.rows["digest"][index.vectors.pending()].tolist())
        if kept := [digest for digest in embeddings if digest in wanted]:
            index.vectors.add(kept, [embeddings[digest] for digest in kept])


def prune(shared: Shared, index: Index, digests: Collection[int]) -> None:
    """Drop those whose text is gone. They must have been listed before the index was refreshed."""
    rows, listed = index.table.rows, np.array(list(digests), np.uint64)
    if gone := listed[~np.isin(listed, rows["digest"][rows["audience"] > 0])].tolist():
        shared.drop(index.tenant, gone)
