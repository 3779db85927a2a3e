"""Which items a kind of model work has dealt with, and how often it has failed on the others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from memory.formats import layout
from memory.formats.items import Item
from memory.formats.layout import Space
from memory.index.catalog import Catalog
from memory.index.rows import hash_text
from memory.index.tenant import Index

ATTEMPTS = 3  # After this many failures an item is set aside.
DONE = 0


class Stage(StrEnum):
    """A kind of model work. The value names its file."""

    REFLECTED = "reflected"
    PASSED = "passed"
    MARKED = "marked"
    RECORDED = "recorded"
    UNRECORDED = "unrecorded"  # Imported, and so left out of the record until someone asks.
    CONSOLIDATED = "consolidated"
    DISTILLED = "distilled"
    DESCRIBED = "described"


@dataclass(frozen=True)
class ProgressLog:
    """A line is the hash of an item's id, and then the number of failures if it isn't done."""

    catalog: Catalog
    space: Space
    stage: Stage

    def filter_pending(self, index: Index, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return those of the rows that are neither done nor set aside."""
        settled = np.array(list(self._read_settled()), np.uint64)
        return rows[~np.isin(index.table.rows["key"][rows], settled)]

    def filter_unsettled(self, items: Iterable[Item]) -> list[Item]:
        settled = self._read_settled()
        return [item for item in items if hash_text(item.id) not in settled]

    def mark_done(self, items: Iterable[Item]) -> None:
        self._change(_hash_ids(items), lambda _: DONE)

    def mark_failed(self, items: Iterable[Item]) -> None:
        self._change(_hash_ids(items), lambda count: DONE if count == DONE else (count or 0) + 1)

    def reopen(self, items: Iterable[Item]) -> None:
        self._change(_hash_ids(items), lambda _: None)

    def list_set_aside(self) -> list[int]:
        keys = [key for key, count in self._read().items() if count >= ATTEMPTS]
        if not keys:
            return []
        with self.catalog.open_index(self.space) as index:
            return [key for key in keys if len(index.table.rows.find("key", key))]

    def retry(self) -> None:
        self._change(self.list_set_aside(), lambda _: None)

    def _read_settled(self) -> set[int]:
        return {key for key, count in self._read().items() if not DONE < count < ATTEMPTS}

    def _read(self) -> dict[int, int]:
        return _parse(self.catalog.files.read(layout.get_progress_key(self.space, self.stage)).text)

    def _change(self, keys: list[int], change: Callable[[int | None], int | None]) -> None:
        def apply(text: str) -> str:
            before = _parse(text)
            after = before | {key: change(before.get(key)) for key in keys}
            lines = (f"{key:016x} {n or ''}".rstrip() for key, n in after.items() if n is not None)
            return "".join(f"{line}\n" for line in lines)

        if keys:
            self.catalog.files.update(layout.get_progress_key(self.space, self.stage), apply)


def list_logs(catalog: Catalog, space: Space) -> list[ProgressLog]:
    return [ProgressLog(catalog, space, stage) for stage in Stage]


def _hash_ids(items: Iterable[Item]) -> list[int]:
    return [hash_text(item.id) for item in items]


def _parse(text: str) -> dict[int, int]:
    found = {}
    for line in text.splitlines():
        try:
            found[abs(int(line[:16], 16))] = int(line[17:] or DONE)
        except ValueError:
            continue  # The item is then worked on again, which does no harm.
    return found
