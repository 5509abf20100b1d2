"""Holds OpenCV and BLAS to one thread while the engine works, and no longer.

Its arrays are small, so their pools gain nothing, and their waiting threads burn a core.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import ContextDecorator
from functools import cache

import cv2

Pool = tuple[Callable[[], int | None], Callable[[int], object]]  # how to get and set its size


class _OneThread(ContextDecorator):
    """The settings belong to the whole process: the last thread to leave puts them back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._earlier: list[tuple[Callable[[int], object], int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._earlier = [(set_, size) for get, set_ in _pools() if (size := get() or 1) > 1]
                for resize, _ in self._earlier:
                    resize(1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for resize, size in self._earlier:
                    resize(size)


@cache
def _pools() -> list[Pool]:
    pools: list[Pool] = [(cv2.getNumThreads, cv2.setNumThreads)]
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":  # which spares the command 20 ms of search
        from threadpoolctl import ThreadpoolController

        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        pools += [(blas.get_num_threads, blas.set_num_threads) for blas in libraries]
    return pools


one_thread = _OneThread()
