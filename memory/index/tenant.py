"""The index of one person or one team, kept level with the files and saved in the cache."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from memory.formats import contents, layout
from memory.formats.items import Item
from memory.index import snapshot
from memory.index.embeddings.vectors import Vectors
from memory.index.rows import hash_text
from memory.index.table import Table
from memory.storage import glance, journal
from memory.storage.files import File, Files

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0  # How long a hand edit may go unseen in a small index.
SAVE_AFTER = 1000  # Rows. Fewer are quicker to read again than to save.


class Index:
    """One index serves all of a team's channels; each row carries its audience.

    Hold `lock` while using the table, the vectors or a row's number.
    """

    table: Table
    vectors: Vectors

    def __init__(self, files: Files, tenant: str, cache: Path, model: str) -> None:
        self.tenant = tenant
        self.lock = threading.RLock()
        self.folder = cache / tenant
        self.next_sweep = self.next_fetch = 0.0
        self._files = files
        self._vector_path = self.folder / f"{hash_text(model):016x}.vectors"
        self._position = journal.Position()
        self._opened = False
        self._checked: dict[str, str | None] = {}  # Versions that `item` read since the refresh.
        self._use(Table())
        self.listing: glance.Listing | None = None  # From the last sweep, where it saves requests.

    @property
    def nbytes(self) -> int:
        listed = 300 * len(self.listing.versions) if self.listing else 0
        return 8000 + listed + self.table.nbytes + self.vectors.nbytes

    def refresh(self) -> None:
        """Catch up with what any process has written."""
        with self.lock:
            self._checked.clear()
            found, opening = self._files.read_journal(self.tenant, self._position), not self._opened
            if not (found or opening):
                return
            position = found.end if found else self._position
            if opening:
                self._use(Table(snapshot.load(self.folder / "index")))
            lines = found.list_since(self._position.mark) if found and not opening else None
            if lines is None:
                self.sweep(position)
            else:
                self._follow(lines)
            self._position, self._opened = position, True
            if opening and self.table.changes >= SAVE_AFTER:
                self._save_if_possible()

    def sweep(self, position: journal.Position | None = None) -> None:
        """Compare every file's version, which finds hand edits and writes cut short by a crash.

        `position` is where the journal was just seen to end, if that is past the index's own.
        """
        started, mark = time.monotonic(), (position or self._position).mark
        versions = self._files.backend.list_versions(self.tenant)
        listed = time.monotonic()
        with self.lock:
            deleted = self.table.seen.keys() - versions.keys()
            self.reread(sorted([*self._list_changed(versions), *deleted]))
            if self._files.backend.is_remote:
                self.listing = glance.Listing(versions, mark, started)
        # A large index is swept less often, so that watching takes at most 2% of a core.
        self.next_sweep = listed + max(SWEEP_SECONDS, 50 * (listed - started))

    def reread_changed(self, folder: str) -> None:
        """Index a folder's new and changed files now, without waiting for a sweep."""
        versions = self._files.backend.list_versions(folder)
        with self.lock:
            self.reread(self._list_changed(versions))

    def reread(self, keys: Iterable[str]) -> None:
        with self.lock:
            for key in keys:
                if self._locate(key):
                    self.absorb(key, self._files.read_once(key))

    def absorb(self, key: str, file: File) -> None:
        self._checked.pop(key, None)
        if where := self._locate(key):
            self.table.absorb(where, file)

    def read_file(self, key: str) -> File:
        """Return one of the files that are indexed, and index it again if it has changed."""
        # A search reads many items from one file, and on S3 each check of it is a request.
        file = self._files.read(key, self._checked.get(key))
        if file.version != self._get_indexed_version(key):
            if glance.get_current():  # Its copy may be the older one.
                file = self._files.read_once(key)
            self.absorb(key, file)
        self._checked[key] = file.version
        return file

    def read_item(self, row: int) -> Item | None:
        """Read the row's item from its file.

        If the file has changed, index it again and return None.
        """
        return self.read_rows([row])[0]

    def read_rows(self, rows: Sequence[int]) -> list[Item | None]:
        """Do as `read_item` does for each row, with one look at each file."""
        columns, places = self.table.rows, np.asarray(rows, np.intp)
        by_file = defaultdict(list)
        for at, number in enumerate(columns["file"][places].tolist()):
            by_file[number].append(at)
        starts, ends = columns["start"][places].tolist(), columns["end"][places].tolist()
        items: list[Item | None] = [None] * len(rows)
        for number, own in by_file.items():
            where = layout.require_location(self.table.files[number])
            file, audience = self.read_file(where.key), columns["audience"]
            for at in own:
                if not audience[rows[at]]:
                    continue
                if (start := starts[at]) not in file.parsed:
                    span = next(contents.read(where, file.text[start : ends[at]]), None)
                    file.parsed[start] = span.item if span else None
                items[at] = file.parsed[start]
        return items

    def read_items(self, rows: Iterable[int]) -> list[Item]:
        """Read the rows' items.

        One that moved in its file is followed; one that is gone is left out.
        """
        found, wanted = [], list(rows)
        for row, item in zip(wanted, self.read_rows(wanted), strict=True):
            if item is None:
                columns = self.table.rows
                same = columns.find("key", columns["key"][row])
                same = same[columns["file"][same] == columns["file"][row]]
                item = self.read_item(same[0]) if len(same) else None
            if item:
                found.append(item)
        return found

    @contextmanager
    def lock_for_writing(self) -> Iterator[None]:
        """Be the one process that writes this cache, and be current, so nothing gone comes back."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock, FileLock(self.folder / "lock", is_singleton=True):
            if current := glance.get_current():
                current.journals.pop(self.tenant, None)
            self.refresh()
            yield

    def save(self) -> None:
        """Write the snapshot and the vectors afresh, with no trace of what is gone."""
        with self.lock_for_writing():
            for unfinished in self.folder.glob("*.part"):
                unfinished.unlink()
            self.vectors.prune()
            replaced = self.vectors.dimensions and not len(self.vectors.find_pending())
            files = [*self.folder.glob("*.vectors"), *self.folder.glob("*.tokens")]
            for path in {file.with_suffix(".vectors") for file in files} - {self._vector_path}:
                other_model = Vectors(path, self.table.rows)
                if replaced:
                    other_model.discard()
                else:
                    other_model.prune()
            self._save_table()

    def rebuild(self) -> None:
        with self.lock:
            with suppress(FileNotFoundError):
                (self.folder / "index").unlink()
            self._opened = False
            self.save()

    def adopt(self, other: "Index") -> None:
        """Take over another copy's state. The next refresh adds what was written since."""
        with self.lock:
            self.table, self.vectors = other.table, other.vectors
            self._position, self._opened = other._position, True
            self.next_sweep = 0.0

    def _follow(self, lines: Iterable[tuple[str, str]]) -> None:
        """Index the files that the journal names. What this thread wrote is not fetched again."""
        current, changed = glance.get_current(), []
        for mark, key in lines:
            own = current.written.get(mark) if current else None
            if own and self._get_indexed_version(key) == own.replaced:
                self.absorb(key, self._files.read(key, own.version))
            elif not (own and self._get_indexed_version(key) == own.version):
                changed.append(key)
        self.reread(dict.fromkeys(changed))

    def _get_indexed_version(self, key: str) -> str | None:
        seen = self.table.seen.get(key)
        return seen.version if seen else None

    def _list_changed(self, versions: Mapping[str, str]) -> list[str]:
        seen = self.table.seen
        return [key for key, now in versions.items() if key not in seen or seen[key][0] != now]

    def _locate(self, key: str) -> layout.Location | None:
        where = layout.locate(key)
        return where if where and where.space.tenant == self.tenant else None

    def _save_if_possible(self) -> None:
        try:
            with self.lock_for_writing():
                self._save_table()
        except OSError as error:
            log.warning("The index could not be cached: %s", error.strerror)

    def _save_table(self) -> None:
        saved = self.table.make_snapshot()
        snapshot.save(self.folder / "index", *saved)
        self._use(Table(saved))

    def _use(self, table: Table) -> None:
        self.table = table
        self.vectors = Vectors(self._vector_path, table.rows)
