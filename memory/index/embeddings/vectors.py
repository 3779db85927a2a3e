"""Embeddings, filed by the hash of their text so that they outlive the rest of the index."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.index import paging
from memory.index.embeddings import wording
from memory.index.rows import Rows, grow

MAGIC = b"rosemary-ve2"
HEADER = 16
BLOCK = 8192  # Rows copied at a time.
STACK = 32
SIFTED_FROM = 50_000  # Rows. Among so many, only some get a second comparison:
SIFTED = 8  # so many for each that is wanted.
UNDECIDED = 0.4  # The share of a query's values that are too near 0 for their signs to count.


class Embedding(NamedTuple):
    vector: NDArray[np.float32]
    tokens: bytes = b""  # Their signs. A service doesn't give them.


def _make_record_type(dimensions: int) -> np.dtype[Any]:
    words = -(-dimensions // 64)
    fields = [("digest", "<u8"), ("signs", "<u8", (words,)), ("values", "i1", (dimensions,))]
    return np.dtype([*fields, ("scale", "<f4"), ("size", "<u4"), ("offset", "<u8")], align=True)


def _find_within(
    distances: NDArray[Any], usable: NDArray[np.bool_], count: int
) -> NDArray[np.intp]:
    """Return at least `count` usable rows, ascending, than which no other is closer."""
    # A cut-off guessed from a sample is far cheaper than partitioning every row.
    step = max(1, min(len(usable) // 2000, count // 20))
    sample = np.sort(distances[::step][usable[::step]], kind="stable")
    rank = 5 * count // (4 * step)
    while rank < len(sample):
        close: NDArray[np.intp] = ((distances <= sample[rank]) & usable).nonzero()[0]
        if len(close) >= count:
            return close
        rank *= 2
    return usable.nonzero()[0]


class Vectors:
    """One model's vectors for one table: sign bits to shortlist by, and int8 values to score by."""

    def __init__(self, path: Path, rows: Rows) -> None:
        self._path = path
        self._tokens_path = path.with_suffix(".tokens")
        self._rows = rows
        self._forget_file()

    def _forget_file(self) -> None:
        self._identity = (0, 0)  # The file's inode and size when it was last read.
        self._records: NDArray[Any] = np.empty(0, _make_record_type(0))
        self._digests: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._slots: NDArray[np.int32] = np.empty(0, np.int32)  # Each row's record, or -1.
        self._planes: NDArray[np.uint64] = np.empty((0, 0), np.uint64)  # Sign bits, by row.
        self._unmatched: NDArray[np.intp] = np.empty(0, np.intp)
        self._covered = 0

    @property
    def nbytes(self) -> int:
        # A mapped file is the kernel's to evict, so it doesn't count.
        read = self._identity[1] if self._identity[1] < paging.SMALL else 0
        arrays = (self._digests, self._slots, self._planes, self._unmatched)
        return read + sum(array.nbytes for array in arrays)

    @property
    def dimensions(self) -> int:
        return int(self._records.dtype["values"].shape[0]) if len(self._records) else 0

    def find_pending(self) -> NDArray[np.intp]:
        """Return the live rows that still wait for a vector."""
        rows = self._unmatched
        return rows[self._rows["audience"][rows] > 0]

    def find_newest_pending(self, count: int) -> NDArray[np.intp]:
        """Return the `count` waiting rows of the latest times, in the order of the rows.

        A backfill reads backwards, so the last rows may be the oldest.
        """
        rows = self.find_pending()
        return np.sort(rows[np.argsort(self._rows["at"][rows], kind="stable")[-count:]])

    def refresh(self) -> None:
        """Pair new rows and new records with each other."""
        known = self._read_new_records()
        digests, count = self._rows["digest"], len(self._records)
        self._slots = grow(self._slots, len(digests), -1)
        self._planes = grow(self._planes, len(digests))
        if known < count:
            self._unmatched = self._match(self._unmatched, known, count)
        if self._covered < len(digests):
            new = self._covered + np.flatnonzero(digests[self._covered :])
            self._unmatched = np.concatenate([self._unmatched, self._match(new, 0, count)])
            self._covered = len(digests)

    def has(self, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        return self._slots[rows] >= 0

    def find_nearest(
        self, query: NDArray[np.float32], allowed: NDArray[np.bool_], count: int
    ) -> NDArray[np.intp]:
        """Return the `count` allowed rows whose signs agree best with the query's."""
        usable = allowed.copy()
        usable[self._unmatched] = False
        if (total := np.count_nonzero(usable)) <= count:
            return usable.nonzero()[0]
        planes, signs = self._planes[:, : len(usable)], wording.pack_signs(query[None])[0]
        if total < max(SIFTED_FROM, 3 * SIFTED * count):
            distances = wording.compute_distances(planes, signs)
            rows = _find_within(distances, usable, count)
            return rows[distances[rows].argsort(kind="stable")[:count]]
        # Half of the signs rule most rows out. The rest are compared where the query is decided.
        half = -(-len(planes) // 2)
        rough = wording.compute_distances(planes[:half], signs[:half])
        rows = _find_within(rough, usable, SIFTED * count)
        sizes = np.abs(query)
        decided = wording.pack_signs(sizes[None] - np.sort(sizes)[int(UNDECIDED * len(sizes))])
        differing = (self._planes.take(rows, axis=1) ^ signs[:, None]) & decided.T
        distances = np.bitwise_count(differing).sum(axis=0, dtype=np.uint16)
        order: NDArray[np.intp] = distances.argsort(kind="stable")
        return rows[order[:count]]

    def measure_similarity(
        self, rows: NDArray[np.intp], others: NDArray[np.intp]
    ) -> NDArray[np.float32]:
        """Compare each pair by signs, from -1 to 1. It is 0 where either has no vector."""
        differing = np.bitwise_count(self._planes.take(rows, 1) ^ self._planes.take(others, 1))
        alike = 1 - differing.sum(axis=0, dtype=np.float32) * (2 / max(self.dimensions, 1))
        known: NDArray[np.float32] = alike * (self.has(rows) & self.has(others))
        return known

    def get_vectors(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        """Return the vectors of rows that all have one."""
        records = self._records.take(self._slots[rows])
        values: NDArray[np.float32] = records["values"].astype(np.float32)
        values *= records["scale"][:, None]
        return values

    def compute_cosines(
        self, rows: NDArray[np.intp], probes: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Return dot products as probes by rows, with zeros for rows that have no vector."""
        slots = self._slots[rows]
        # In small stacks: for a large product BLAS starts threads, which cost more than they save.
        records = self._records.take(np.append(slots, np.zeros(-len(slots) % STACK, np.int32)))
        values = records["values"].reshape(-1, STACK, probes.shape[1])
        stacks, columns = np.empty((*values.shape[:2], len(probes)), np.float32), probes.T.copy()
        for at in range(0, len(values), 4):  # So that the converted values stay in the cache.
            np.matmul(values[at : at + 4].astype(np.float32), columns, out=stacks[at : at + 4])
        scale = np.where(slots >= 0, records["scale"][: len(slots)], np.float32(0))
        products: NDArray[np.float32] = stacks.reshape(-1, len(probes))[: len(slots)].T * scale
        return products

    def read_tokens(self, rows: NDArray[np.intp]) -> list[bytes]:
        """Return the signs of each row's tokens. They are empty for rows that have none."""
        return self._read_tokens(self._slots[rows])

    def add(self, digests: Sequence[int], embeddings: Sequence[Embedding]) -> None:
        """Store the embeddings. The caller holds the index's file lock."""
        self.refresh()
        vectors = np.array([embedding.vector for embedding in embeddings])
        tokens = [embedding.tokens for embedding in embeddings]
        records = np.zeros(len(digests), _make_record_type(vectors.shape[1]))
        records["digest"] = digests
        records["signs"] = wording.pack_signs(vectors)
        records["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
        records["values"] = np.rint(vectors / records["scale"][:, None])
        records["size"] = list(map(len, tokens))
        afresh = self.dimensions != vectors.shape[1]
        with self._tokens_path.open("wb" if afresh else "ab") as file:
            records["offset"] = wording.write(file, digests, tokens)
        if afresh:
            self._replace(records)
        else:
            with self._path.open("r+b") as file:
                file.seek(HEADER + self._records.nbytes)  # Over any torn record.
                file.write(records.tobytes())
        self.refresh()

    def prune(self) -> None:
        """Drop the vectors of text that is gone. The caller holds the index's file lock."""
        self.refresh()
        used = np.unique(self._slots[: self._rows.count][self._rows["audience"] > 0])
        used = used[used >= 0]
        if not len(used):
            self.discard()
            return
        sizes = self._records["size"][used]
        needed = int(sizes.sum()) + wording.MARK * np.count_nonzero(sizes)
        stray = self._tokens_path.exists() and self._tokens_path.stat().st_size != needed
        if len(used) < len(self._records) or stray:
            records, scratch = self._records[used], self._path.with_suffix(".part")
            with scratch.open("wb") as file:
                for start in range(0, len(used), BLOCK):
                    part, tokens = records[start:][:BLOCK], self._read_tokens(used[start:][:BLOCK])
                    part["offset"] = wording.write(file, part["digest"].tolist(), tokens)
                    part["size"] = list(map(len, tokens))
            scratch.replace(self._tokens_path)
            self._replace(records)
            self.refresh()

    def discard(self) -> None:
        """Delete this model's files. The caller holds the index's file lock."""
        self._tokens_path.unlink(missing_ok=True)
        self._path.unlink(missing_ok=True)
        self.refresh()

    def _read_tokens(self, slots: NDArray[np.int32]) -> list[bytes]:
        records = self._records.take(slots)
        sizes = records["size"] * (slots >= 0)
        return wording.read(self._tokens_path, records["digest"], records["offset"], sizes)

    def _replace(self, records: NDArray[Any]) -> None:
        scratch = self._path.with_suffix(".part")
        with scratch.open("wb") as file:
            file.write(MAGIC + records.dtype["values"].shape[0].to_bytes(4))
            records.tofile(file)
        scratch.replace(self._path)

    def _read_new_records(self) -> int:
        """Read what the file has gained. Return how many records were known before."""
        try:
            stat = self._path.stat()
            if (stat.st_ino, stat.st_size) == self._identity:
                return len(self._records)
            with self._path.open("rb") as file:
                inode = os.fstat(file.fileno()).st_ino
                data = paging.read_or_map(file)
        except (OSError, ValueError):
            if self._identity[0]:
                self._forget_file()
            return 0
        dimensions = int.from_bytes(data[len(MAGIC) : HEADER])
        if inode != self._identity[0] or len(data) < self._identity[1]:
            self._forget_file()
        self._identity = (inode, len(data))
        if data[: len(MAGIC)] != MAGIC or not 0 < dimensions < 2**15 or len(data) < HEADER:
            return len(self._records)
        known, record = len(self._records), _make_record_type(dimensions)
        count = (len(data) - HEADER) // record.itemsize
        self._records = np.frombuffer(data, record, count, HEADER)
        self._digests = grow(self._digests, count)
        # No unit vector has a larger scale. One that damage had made NaN would spoil every score.
        sound = np.abs(self._records["scale"][known:]) < 1 / 126
        self._digests[known:count] = self._records["digest"][known:] * sound
        if not known:
            self._planes = np.zeros((record["signs"].shape[0], 0), np.uint64)
        return known

    def _match(self, rows: NDArray[np.intp], first: int, end: int) -> NDArray[np.intp]:
        """Give rows their records from among `first` to `end`. Return the rows left without."""
        if first == end or not len(rows):
            return rows
        wanted, offered = self._rows["digest"][rows], self._digests[first:end]
        if len(rows) <= 16:  # The usual case, a message or two, isn't worth a sort.
            found = np.array([np.argmax(offered == digest) for digest in wanted])
        else:
            order = np.argsort(offered)
            found = order[np.minimum(offered[order].searchsorted(wanted), len(order) - 1)]
        hit = offered[found] == wanted
        self._slots[rows[hit]] = first + found[hit]
        self._planes[:, rows[hit]] = self._records["signs"][first + found[hit]].T
        unmatched: NDArray[np.intp] = rows[~hit]
        return unmatched
