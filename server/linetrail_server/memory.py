"""Keeps glibc from holding on to the memory that large pictures took. Elsewhere it does nothing."""

import ctypes
import sys

LARGE_BYTES = 4 << 20
KEPT_BYTES = 32 << 20  # of freed memory, to be used again without asking the kernel
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8

_libc: object = ctypes.CDLL(None) if sys.platform == "linux" else None


def share_one_heap() -> None:
    """Before any thread starts: or each of gRPC's grows a heap of its own to a picture's size."""
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(M_ARENA_MAX, 1)
        # Or each copy of a raw frame lands in new pages, which cost more than the copying.
        _libc.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES // 4)
        _libc.mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)


def release_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
