"""Who is watching a camera, and which of them want its pictures."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from linetrail_server.messages import Preview

LINGER_SECONDS = 5.0  # an on-demand camera outlasts its last watcher, who may be reconnecting


class Audience:
    def __init__(self, on_viewers_change: Callable[[], None]) -> None:
        self.watchers = 0
        self.viewers: list[Callable[[Preview], None]] = []
        self.present = asyncio.Event()
        self._on_viewers_change = on_viewers_change
        self._last_left = time.monotonic()

    @property
    def has_left(self) -> bool:
        return not self.watchers and time.monotonic() - self._last_left > LINGER_SECONDS

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.watchers += 1
        self.present.set()
        try:
            yield
        finally:
            self.watchers -= 1
            self._last_left = time.monotonic()
            if not self.watchers:
                self.present.clear()

    @contextmanager
    def viewing(self, show: Callable[[Preview], None]) -> Iterator[None]:
        """The worker makes previews only while somebody is in here."""
        self.viewers.append(show)
        self._on_viewers_change()
        try:
            yield
        finally:
            self.viewers.remove(show)
            self._on_viewers_change()
