"""A store's files with their indexes: what every operation on memory is given."""

import logging
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memory.errors import StoreError
from memory.formats.items import Item
from memory.formats.layout import Space, is_id
from memory.index import sharing
from memory.index.embeddings.embedder import Embedder
from memory.index.sharing import SharedVectorStore
from memory.index.tenant import Index
from memory.storage import glance
from memory.storage.backend import Backend
from memory.storage.files import Files
from memory.storage.local import LocalBackend
from memory.storage.lru import ByteCache

log = logging.getLogger(__name__)

CACHE_BYTES = 512 * 2**20
SWEPT_ON_USE = 300  # Files. Larger indexes are swept by a thread, so that no search waits.
ONE_LISTING = 1000  # The files that S3 lists in one answer.


class Catalog:
    def __init__(
        self,
        home: Path,
        embedder: Embedder | None,
        cache_bytes: int = CACHE_BYTES,
        backend: Backend | None = None,
        shared: SharedVectorStore | None = None,
    ) -> None:
        self.files = Files(backend or LocalBackend(home / "memory"), cache_bytes // 8)
        self.embedder = embedder
        self.shared = shared
        self.indexes: ByteCache[Index] = ByteCache(
            cache_bytes * 7 // 8, lambda index: index.nbytes, "indexes"
        )
        self.cache = home / "cache"
        self.hidden: frozenset[str] = frozenset()  # Ids of items that wait to be removed.
        # Told of reminders and runs just before they go for want of a source.
        self.on_scheduled_lost: Callable[[Sequence[Item]], None] = lambda _: None
        self._opening = threading.Lock()
        self._watcher: threading.Thread | None = None

    @contextmanager
    def open_index(self, space: Space) -> Iterator[Index]:
        """Yield the current index that covers the space, locked for this thread."""
        with self.open_indexes([space]) as (index,):
            yield index

    @contextmanager
    def open_indexes(self, spaces: Iterable[Space]) -> Iterator[list[Index]]:
        # Sorted, so that two threads never wait for each other's locks.
        indexes = [self._open(tenant) for tenant in sorted({space.tenant for space in spaces})]
        with ExitStack() as stack:
            for index in indexes:
                stack.enter_context(index.lock)
                self._bring_up_to_date(index)
            yield indexes
            for index in indexes:
                self.indexes.put(index.tenant, index)  # It may have grown.

    def drop_hidden(self, items: Iterable[Item]) -> list[Item]:
        """Return the items that may be shown, for those that were not read through an index."""
        return [item for item in items if item.id not in self.hidden]

    @contextmanager
    def open_index_copy(self, space: Space) -> Iterator[Index]:
        """Yield a copy of the index for slow work, which then replaces the one that is searched."""
        copy = self._make_index(space.tenant)
        copy.refresh()
        yield copy
        copy.vectors.refresh()
        self._open(space.tenant).adopt(copy)

    def list_spaces(self) -> list[Space]:
        """Return every space in the store."""

        def list_ids(folder: str) -> list[str]:
            return list(filter(is_id, self.files.backend.list_folders(folder)))

        return [Space.person(id) for id in list_ids("users")] + [
            Space.channel(team, id)
            for team in list_ids("teams")
            for id in list_ids(f"teams/{team}/channels")
        ]

    def _open(self, tenant: str) -> Index:
        with self._opening:
            if (index := self.indexes.get(tenant)) is None:
                index = self._make_index(tenant)
                self.indexes.put(tenant, index)
            return index

    def _make_index(self, tenant: str) -> Index:
        model = self.embedder.name if self.embedder else ""
        if self.shared and model:
            model += self.shared.get_name()
        return Index(self.files, tenant, self.cache, model)

    def _bring_up_to_date(self, index: Index) -> None:
        index.refresh()
        current, is_large = glance.get_current(), len(index.table.seen) > SWEPT_ON_USE
        is_due = not is_large and time.monotonic() >= index.next_sweep
        if is_large:
            self._watch()
        if current and (listing := index.listing):
            if not current.is_recent(listing):
                # One request for a new listing saves one for each file that is read.
                is_due |= len(listing.versions) < ONE_LISTING
            elif index.tenant in current.listings:
                is_due = False
        if is_due:
            index.sweep()
        if current and index.listing:
            current.listings[index.tenant] = index.listing
        if self.shared and self.embedder:
            sharing.fetch(self.shared, index)
        index.table.hide(self.hidden)

    def _watch(self) -> None:
        with self._opening:
            if not (self._watcher and self._watcher.is_alive()):
                self._watcher = threading.Thread(
                    target=_watch, args=[weakref.ref(self)], name="hand-edits", daemon=True
                )
                self._watcher.start()


def _watch(reference: weakref.ref[Catalog]) -> None:
    """Sweep the large indexes for as long as the catalog is in use."""
    while catalog := reference():
        for index in catalog.indexes.values():
            if len(index.table.seen) > SWEPT_ON_USE and time.monotonic() >= index.next_sweep:
                try:
                    index.sweep()
                except StoreError as error:
                    log.warning("Could not look for hand edits. %s", error)
        del catalog
        time.sleep(1)
