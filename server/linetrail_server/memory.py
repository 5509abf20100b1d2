"""Keeps glibc from holding on to the memory that large pictures took. Elsewhere it does nothing."""

import ctypes
import sys

LARGE_BYTES = 4 << 20
M_ARENA_MAX = -8

_libc: object = ctypes.CDLL(None) if sys.platform == "linux" else None


def share_one_heap() -> None:
    """Before any thread starts: or each of gRPC's grows a heap of its own to a picture's size."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(M_ARENA_MAX, 1)


def release_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
