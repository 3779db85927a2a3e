"""Making one store's files the same as another's, while the first is still being written to."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from memory.errors import StoreError
from memory.storage import journal
from memory.storage.backend import Backend

PASSES = 6
THREADS = 8


@dataclass(frozen=True)
class MirrorResult:
    files: int
    copied: int
    settled: bool  # The last pass found no change, so the copy is the source at one moment.


class SyncLog:
    """The versions of each file that are known to be equal in two stores, kept across runs."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._equal: dict[str, set[str]] = {}
        if path and path.exists():
            for line in path.read_text(errors="replace").splitlines():
                with suppress(ValueError):  # A line that a crash cut short.
                    key, *copies = json.loads(line)
                    self._equal[key] = set(copies)

    def knows(self, key: str, store: Backend, version: str) -> bool:
        return f"{store} {version}" in self._equal.get(key, ())

    def record(self, key: str, *copies: tuple[Backend, str]) -> None:
        self._equal[key] = {f"{store} {version}" for store, version in copies}
        if self._path:
            with self._path.open("a") as file:
                file.write(f"\n{json.dumps([key, *self._equal[key]])}")


def list_files(store: Backend) -> dict[str, str]:
    """Return every file's version.

    Journals stay behind: a reader that finds none compares versions.
    """
    found = store.list_versions("")
    return {key: version for key, version in found.items() if not journal.is_journal(key)}


def find_at_risk(source: Backend, target: Backend, sync_log: SyncLog) -> list[str]:
    """Return the target's files that mirroring would destroy, other than stale copies."""
    present = list_files(target)
    # A source that has none of them was deleted after the move, so these are the only copies.
    if not any("/" in key for key in present.keys() & list_files(source).keys()):
        sync_log = SyncLog()
    unknown = (key for key, version in present.items() if not sync_log.knows(key, target, version))
    return sorted(key for key in unknown if _read_bytes(source, key) != _read_bytes(target, key))


def mirror(
    source: Backend, target: Backend, sync_log: SyncLog | None = None, *, durable: bool = True
) -> MirrorResult:
    """Copy, read back and compare, until a pass finds nothing more to do."""
    sync_log, copied = sync_log or SyncLog(), 0
    for _ in range(PASSES):
        wanted, present = list_files(source), list_files(target)
        stale = [
            key
            for key, version in wanted.items()
            if not (sync_log.knows(key, source, version) and key in present)
            or not sync_log.knows(key, target, present[key])
        ]
        gone = present.keys() - wanted.keys()
        if not stale and not gone:
            return MirrorResult(len(wanted), copied, settled=True)
        with ThreadPoolExecutor(THREADS) as pool:
            copied += sum(pool.map(partial(_copy, source, target, sync_log, durable), stale))
        for key in gone:
            target.delete(key, present[key])
        _announce(target, [*stale, *gone])
    return MirrorResult(len(wanted), copied, settled=False)


def _copy(source: Backend, target: Backend, sync_log: SyncLog, durable: bool, key: str) -> bool:
    if (original := source.read(key)) is None:
        return False
    copy = target.read(key)
    needed = copy is None or copy.data != original.data
    if needed:
        target.write(key, original.data, copy.version if copy else None, durable=durable)
        copy = target.read(key)
    if copy is None or copy.data != original.data:
        raise StoreError(f"{key} did not read back from {target} as it was written.")
    sync_log.record(key, (source, original.version), (target, copy.version))
    return needed


def _announce(store: Backend, keys: Iterable[str]) -> None:
    for tenant, changed in groupby(sorted(k for k in keys if k.count("/") > 1), journal.get_tenant):
        journal.append(store, tenant, list(changed))


def _read_bytes(store: Backend, key: str) -> bytes | None:
    blob = store.read(key)
    return blob.data if blob else None
