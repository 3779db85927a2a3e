"""What the index knows of each item, as columns of numbers. It holds none of the item's text."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

COLUMNS = {
    "key": np.uint64,  # Hash of the id
    "origin": np.uint64,  # Hash of the source id, or 0
    "digest": np.uint64,  # Hash of the text, or 0 if it is not to be searched
    "file": np.int32,
    "start": np.int32,
    "end": np.int32,
    "audience": np.int32,  # 0 once the item is gone
    "session": np.int32,  # 0 for all but messages
    "author": np.int32,
    "at": np.int64,
    "kind": np.uint8,
    "role": np.uint8,
    "length": np.uint16,
    "traits": np.int32,  # See traits.py
    "before": np.int32,  # The neighbouring rows in its session, or -1
    "after": np.int32,
    "parent": np.int32,  # The row that it replies to, or -1. See Table.link_replies.
    "root": np.int32,  # The row that its chain of replies began with
    "in_group": np.bool_,  # Said in a channel, among several people, or as a stated reply
    "reply": np.uint64,  # Hash of the id or source id that the platform says it replies to, or 0
    "first_word": np.uint32,  # Hashes of the words that may name whom it is for
    "last_word": np.uint32,
    "subject_low": np.uint64,  # One of 128 bits for each longer word
    "subject_high": np.uint64,
}
ROW_BYTES = sum(np.dtype(each).itemsize for each in COLUMNS.values())

FEW_PAIRS = 20_000  # Of a row and a key. Comparing them all takes less than setting up a search.
SORT_AFTER = 50  # Scans for keys, which together cost about as much as sorting them.


def hash_text(text: str) -> int:
    data = text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def grow(values: NDArray[Any], length: int, fill: int = 0) -> NDArray[Any]:
    """Return the array, or a longer copy with some to spare, so that appending costs O(1)."""
    if length <= values.shape[-1]:
        return values
    longer = np.full((*values.shape[:-1], length + length // 4 + 8), fill, values.dtype)
    longer[..., : values.shape[-1]] = values
    return longer


class Rows:
    def __init__(self, saved: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._columns = {
            name: grow(saved[name], len(saved[name]) + 1) if saved else np.empty(0, dtype)
            for name, dtype in COLUMNS.items()
        }
        self.count = len(saved["key"]) if saved else 0
        self._by_key = np.empty(0, np.intp)  # The first rows, in the order of their keys.
        self._scanned = 0
        self._filled: dict[str, NDArray[Any]] = {}  # The columns without their spare room.

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._filled:
            self._filled[name] = self._columns[name][: self.count]
        return self._filled[name]

    @property
    def nbytes(self) -> int:
        return self._by_key.nbytes + len(self._columns["key"]) * ROW_BYTES

    def extend(self, rows: Sequence[tuple[int, ...]]) -> None:
        """Append rows, each with its values in the order of `COLUMNS`."""
        count = self.count + len(rows)
        for name, values in zip(COLUMNS, zip(*rows, strict=True), strict=False):
            self._columns[name] = grow(self._columns[name], count)
            self._columns[name][self.count : count] = values
        self.count, self._filled = count, {}

    def find(self, name: str, value: int) -> NDArray[np.intp]:
        """Return the live rows with this value."""
        column = self[name]
        found = np.flatnonzero(column == column.dtype.type(value))
        return found[self["audience"][found] > 0]

    def find_keys(self, keys: Collection[int]) -> NDArray[np.intp]:
        """Return the live rows with any of these keys, ascending.

        Forgetting asks once for each reply, so a scan each time would make it quadratic.
        """
        column, wanted = self["key"], np.array(list(set(keys)), np.uint64)
        if self.count * len(wanted) <= FEW_PAIRS:
            return np.flatnonzero((column == wanted[:, None]).any(axis=0) & (self["audience"] > 0))
        self._scanned += self.count - len(self._by_key)
        if self._scanned > SORT_AFTER * self.count:
            self._by_key, self._scanned = np.argsort(column), 0
        order, done = self._by_key, len(self._by_key)
        starts = column[:done].searchsorted(wanted, "left", order)
        counts = column[:done].searchsorted(wanted, "right", order) - starts
        places = np.repeat(starts + counts - counts.cumsum(), counts) + np.arange(counts.sum())
        later = done + np.flatnonzero(np.isin(column[done:], wanted))
        found = np.concatenate([np.sort(order[places]), later])
        return found.compress(self["audience"][found] > 0)


class Names:
    """Numbers for strings that many rows share. Number 0 is the empty string."""

    def __init__(self, names: Iterable[str] = ("",)) -> None:
        self.names = list(names)
        self._numbers = {name: number for number, name in enumerate(self.names)} | {"": 0}

    def __getitem__(self, number: int) -> str:
        return self.names[number]

    def __len__(self) -> int:
        return len(self.names)

    def find(self, name: str) -> int | None:
        return self._numbers.get(name)

    def intern(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self.names)
            self.names.append(name)
        return self._numbers[name]

    def list_used(self, used: Iterable[int]) -> list[str]:
        """Return the names with the unused ones blanked, so that numbers keep their meaning."""
        kept = set(used)
        return [name if number in kept else "" for number, name in enumerate(self.names)]
