"""An index on disk: a JSON header, then arrays that are mapped into memory and not parsed."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.index import paging

# Change it with the columns, the terms or the kinds: older snapshots are then rebuilt.
MAGIC = b"rosemary-index-6"
ALIGNMENT = 64
SLICE_BYTES = 32 * 2**20

Snapshot = tuple[dict[str, Any], dict[str, NDArray[Any]]]


def save(path: Path, tables: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write the snapshot. The caller holds the index's file lock."""
    shapes = [(name, values.dtype.str, len(values)) for name, values in arrays.items()]
    header = json.dumps({"tables": tables, "arrays": shapes}).encode()
    buffers = (np.ascontiguousarray(values).data for values in arrays.values())
    pieces: list[bytes | memoryview] = [len(header).to_bytes(8), header, *buffers]
    scratch = path.with_suffix(".part")
    try:
        with scratch.open("wb") as file:
            file.write(MAGIC + bytes(4))
            checksum = 0
            for piece in pieces:
                for part in chain(
                    _split_slices(bytes(-file.tell() % ALIGNMENT)), _split_slices(piece)
                ):
                    file.write(part)
                    checksum = zlib.crc32(part, checksum)
            file.seek(len(MAGIC))
            file.write(checksum.to_bytes(4))
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def load(path: Path) -> Snapshot | None:
    """Read the snapshot, or return None if it is missing, damaged or from another version."""
    try:
        with path.open("rb") as file:
            data = memoryview(paging.read_or_map(file))
    except (OSError, ValueError):
        return None
    body = len(MAGIC) + 4
    # A flipped bit could give a row to the wrong audience, so the whole file is checked.
    checksum = reduce(lambda crc, part: zlib.crc32(part, crc), _split_slices(data[body:]), 0)
    if data[:body] != MAGIC + checksum.to_bytes(4):
        return None
    position = 2 * ALIGNMENT + int.from_bytes(data[ALIGNMENT : ALIGNMENT + 8])
    header = json.loads(bytes(data[2 * ALIGNMENT : position]))
    arrays = {}
    for name, dtype, length in header["arrays"]:
        position += -position % ALIGNMENT
        arrays[name] = np.frombuffer(data, dtype, length, position)
        position += arrays[name].nbytes
    return header["tables"], arrays


def _split_slices(piece: bytes | memoryview) -> Iterator[memoryview]:
    """Yield the bytes in slices, so that a large file is never all in memory."""
    whole = memoryview(piece).cast("B")
    for start in range(0, len(whole), SLICE_BYTES):
        if start:
            paging.page_out(whole)
        yield whole[start : start + SLICE_BYTES]
