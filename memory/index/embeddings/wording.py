"""The signs of each token's vector, for comparing a question with a text word by word.

They are several times the size of a text's own vector and few are needed at once, so they lie in
a file of their own, which is read and never mapped. Each entry begins with its text's digest.
"""

import io
import os
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

MARK = 8
BLOCK = 2**15  # Words compared at a time, so that the work stays in the processor's cache.
LONGEST = 2**20  # A damaged size must not ask for gigabytes.


def pack_signs(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    padded = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    padded[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(padded, axis=1).view(np.uint64)


def write(file: BinaryIO, digests: Iterable[int], entries: Iterable[bytes]) -> list[int]:
    """Append the entries, and return where each went. Empty ones take no room."""
    offsets = []
    for digest, entry in zip(digests, entries, strict=True):
        offsets.append(file.tell())
        if entry:
            file.write(digest.to_bytes(MARK) + entry)
    return offsets


def read(
    path: Path, digests: NDArray[np.uint64], offsets: NDArray[np.uint64], sizes: NDArray[np.uint32]
) -> list[bytes]:
    """Read the entries. One that isn't where it should be, as after a crash, is empty."""
    try:
        with io.FileIO(path) as file:
            lengths = np.minimum(sizes + MARK, LONGEST).tolist()
            found = list(map(os.pread, repeat(file.fileno()), lengths, offsets.tolist()))
    except (OSError, OverflowError):
        return [b""] * len(digests)
    marks = np.array(found, f"S{MARK}").view(">u8")
    whole = (marks == digests) & (np.fromiter(map(len, found), np.intp) == sizes + MARK)
    for at in np.flatnonzero(~whole).tolist():
        found[at] = b""
    return [entry[MARK:] for entry in found]


def compute_distances(planes: NDArray[np.uint64], asked: NDArray[np.uint64]) -> NDArray[Any]:
    """Return how many signs differ between `asked` and each column."""
    # Bytes add far faster. They wrap at 256, which of 384 signs only opposites could reach.
    width = np.uint8 if len(planes) <= 6 else np.uint16
    if planes.size <= BLOCK:
        summed: NDArray[Any] = np.add.reduce(np.bitwise_count(planes ^ asked[:, None]), 0, width)
        return summed
    summed = np.zeros(planes.shape[1], width)
    differing, counts = np.empty(BLOCK, np.uint64), np.empty(BLOCK, np.uint8)
    for start in range(0, len(summed), BLOCK):
        part = summed[start : start + BLOCK]
        for plane, word in zip(planes[:, start : start + BLOCK], asked, strict=True):
            bits = np.bitwise_xor(plane, word, differing[: len(part)])
            part += np.bitwise_count(bits, counts[: len(part)])
    return summed


def compute_agreement(words: NDArray[np.float32], entries: Sequence[bytes]) -> NDArray[np.float32]:
    """Return, as words by entries, how well the closest token agrees with each word.

    The scale is -1 to 1. No entry may be empty.
    """
    asked = pack_signs(words)
    tokens = np.frombuffer(b"".join(entries), np.uint64).reshape(-1, asked.shape[1]).T.copy()
    differing = np.array([compute_distances(tokens, word) for word in asked])
    lengths = np.array(list(map(len, entries))) // asked[0].nbytes
    closest = np.minimum.reduceat(differing, np.cumsum(lengths) - lengths, axis=1)
    agreed: NDArray[np.float32] = 1 - closest * np.float32(2 / words.shape[1])
    return agreed
