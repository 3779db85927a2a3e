"""Which rows hold each term: a packed base from the last snapshot, and a tail that grows."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.index import paging
from memory.index.terms import TERM_BYTES

# A posting is one integer: the row, then three bits for how often the term occurs in it.
COUNT_BITS = 3
MAX_COUNT = 2**COUNT_BITS - 1
TERM = np.dtype(f"S{TERM_BYTES}")
IN_MEMORY = 8_000_000  # Postings. More than this are built in temporary files.
MERGED_AT_ONCE = 1_000_000
_NONE = np.empty(0, np.uint32)
_NOT_FOUND = np.empty(0, np.intp), np.empty(0, np.float32)


class _Run(NamedTuple):
    """The postings of some consecutive rows, packed in the order of their terms."""

    terms: NDArray[np.bytes_]
    bounds: NDArray[np.int64]
    packed: NDArray[np.uint32]


class Postings:
    def __init__(self, saved: Mapping[str, NDArray[Any]] | None = None) -> None:
        self._runs = [_Run(saved["terms"], saved["bounds"], saved["postings"])] if saved else []
        self._tail: dict[bytes, array[int]] = {}
        self._tail_length = 0

    @property
    def nbytes(self) -> int:
        runs = sum(values.nbytes for run in self._runs for values in run)
        return runs + 5 * self._tail_length + 200 * len(self._tail)

    def add(self, row: int, terms: Iterable[bytes]) -> None:
        counts = Counter(terms)
        shifted, tail = row << COUNT_BITS, self._tail
        for term, count in counts.items():
            if (postings := tail.get(term)) is None:
                postings = tail[term] = array("I")
            postings.append(shifted | (count if count < MAX_COUNT else MAX_COUNT))
        self._tail_length += len(counts)
        if self._tail_length >= IN_MEMORY:  # Only an import or a rebuild gets this far.
            run = self._pack_tail()
            self._runs.append(run._replace(packed=paging.join_on_disk([run.packed])))
            self._tail, self._tail_length = {}, 0

    def find(self, term: bytes) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Return the rows with the term, ascending, and its count in each.

        Deleted rows are included.
        """
        pieces = [np.frombuffer(self._tail[term], np.uint32)] if term in self._tail else []
        for run in reversed(self._runs):
            at = int(run.terms.searchsorted(term))
            if at < len(run.terms) and run.terms[at] == term:
                pieces.insert(0, run.packed[run.bounds[at] : run.bounds[at + 1]])
        if not pieces:
            return _NOT_FOUND
        packed = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        return (packed >> COUNT_BITS).astype(np.intp), (packed & MAX_COUNT).astype(np.float32)

    def filter_known(self, terms: Sequence[bytes]) -> list[bytes]:
        """Return those of the terms that some row has had."""
        found = {term for term in terms if term in self._tail}
        for run in (run for run in self._runs if len(run.terms)):
            asked = np.array(terms, TERM)
            nearest = run.terms.take(run.terms.searchsorted(asked), mode="clip")
            found.update(asked[nearest == asked].tolist())
        return sorted(found)

    def merge(self, new_row: NDArray[np.int32]) -> dict[str, NDArray[Any]]:
        """Merge the runs and the tail, renumbered.

        Rows that map to -1 go, and terms left unused too.
        """
        runs = [*self._runs, self._pack_tail()]
        terms = reduce(np.union1d, (run.terms for run in runs))
        numbers = [terms.searchsorted(run.terms).astype(np.int32) for run in runs]
        sizes = np.zeros(len(terms), np.int64)
        for run, own in zip(runs, numbers, strict=True):
            sizes[own] += np.diff(run.bounds)
        total = int(sizes.sum())
        cuts = np.cumsum(sizes).searchsorted(np.arange(0, total, MERGED_AT_ONCE), side="right")

        def merge_range(first: int, stop: int) -> NDArray[np.uint32]:
            """Return the postings of these terms, whose sizes it corrects."""
            owners, pieces = [], []
            for run, own in zip(runs, numbers, strict=True):
                low, high = own.searchsorted([first, stop])
                owners.append(np.repeat(own[low:high] - first, np.diff(run.bounds[low : high + 1])))
                pieces.append(run.packed[run.bounds[low] : run.bounds[high]])
            packed = np.concatenate(pieces)
            if total > IN_MEMORY:
                for run in runs:
                    paging.page_out(run.packed)
            rows = new_row[packed >> COUNT_BITS]
            kept = rows >= 0
            packed = (rows[kept].astype(np.uint32) << COUNT_BITS) | (packed[kept] & MAX_COUNT)
            owner = np.concatenate(owners)[kept]
            sizes[first:stop] = np.bincount(owner, minlength=stop - first)
            return np.asarray(packed[np.argsort(owner, kind="stable")], np.uint32)

        stretches = starmap(merge_range, pairwise(sorted({*cuts.tolist(), len(terms)})))
        large = total > IN_MEMORY
        postings = paging.join_on_disk(stretches) if large else np.concatenate([_NONE, *stretches])
        return {
            "terms": terms[sizes > 0],
            "bounds": np.concatenate([[0], np.cumsum(sizes[sizes > 0])]).astype(np.int64),
            "postings": postings,
        }

    def _pack_tail(self) -> _Run:
        terms = sorted(self._tail)
        lists = [self._tail[term] for term in terms]
        bounds = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        return _Run(np.array(terms, TERM), bounds, np.frombuffer(b"".join(lists), np.uint32))
