"""Keeps glibc from holding on to freed memory. With another C library, this does nothing."""

import ctypes
import os

M_ARENA_MAX = -8

_library = ctypes.CDLL(None)
_is_glibc = hasattr(_library, "gnu_get_libc_version")


def limit_arenas() -> None:
    """Have threads share two heaps, as one for each would stay at its peak."""
    if _is_glibc and "MALLOC_ARENA_MAX" not in os.environ:
        _library.mallopt(M_ARENA_MAX, 2)


def trim() -> None:
    """Give the free pages back to the system."""
    if _is_glibc:
        _library.malloc_trim(0)
