"""Arrays that live in files, so that a large index need not be in memory all at once."""

import mmap
import os
import tempfile
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

SMALL = 2**20


def read_or_map(file: BinaryIO) -> bytes | mmap.mmap:
    """Map a large file, and read a small one: each mapping holds a file descriptor."""
    if os.fstat(file.fileno()).st_size < SMALL:
        return file.read()
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def join_on_disk(pieces: Iterable[NDArray[np.uint32]]) -> NDArray[np.uint32]:
    """Return the pieces joined, in a file with no name that goes when the array does."""
    with tempfile.TemporaryFile() as file:
        file.writelines(piece.data for piece in pieces)
        file.flush()
        if not file.tell():
            return np.empty(0, np.uint32)
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)


def page_out(values: Any) -> None:
    """Give back the memory that reading an array has taken, if it is mapped from a file."""
    while isinstance(values, np.ndarray | memoryview):
        values = values.base if isinstance(values, np.ndarray) else values.obj
    if isinstance(values, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        values.madvise(mmap.MADV_DONTNEED)
