"""Cameras hand the keeper entries and go on. It holds them until it has committed them."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from linetrail.errors import StoreError
from linetrail.history.camera_writer import Entry, Seen
from linetrail.history.database import RefusedError
from linetrail_server.history.head import Head
from linetrail_server.history.health import RETRY_SECONDS, Health
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import StoreMetrics

BATCH = 100
ENTRY_BYTES = 2000  # of memory, without its pictures
FLUSH_SECONDS = 4.0

Commit = Callable[[Sequence[Entry]], int]  # it blocks, and returns the outbox's newest cursor
Then = Callable[[bool], None]  # is told whether an entry is on disk, or has been refused


@dataclass(frozen=True)
class _Waiting:
    entry: Entry
    size: int
    then: Then | None


class Keeper:
    def __init__(
        self, commit: Commit, buffer_bytes: int, head: Head, health: Health, metrics: StoreMetrics
    ) -> None:
        self.metrics = metrics
        self._commit, self._buffer_bytes = commit, buffer_bytes
        self._head, self._health = head, health
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._due, self._emptied = asyncio.Event(), asyncio.Event()
        metrics.waiting.set_function(lambda: self.fullness)

    @property
    def fullness(self) -> float:
        """The share of the buffer that waits to be stored."""
        return self._waiting_bytes / self._buffer_bytes

    @property
    def is_idle(self) -> bool:
        return self._emptied.is_set()

    def add(self, entry: Entry, then: Then | None = None) -> None:
        pictures = (entry.sighting.crop, entry.sighting.scene) if isinstance(entry, Seen) else ()
        size = ENTRY_BYTES + sum(len(picture.jpeg) for picture in pictures if picture)
        self._waiting.append(_Waiting(entry, size, then))
        self._waiting_bytes += size
        self.commit_soon()

    def commit_soon(self) -> None:
        """Even if nothing is waiting."""
        self._due.set()
        self._emptied.clear()

    async def flush(self) -> None:
        """Give what is waiting a few seconds to be stored."""
        if self._waiting:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._emptied.wait(), FLUSH_SECONDS)

    async def close(self) -> None:
        await self.flush()
        if lost := sum(isinstance(waiting.entry, Seen) for waiting in self._waiting):
            log.error("stopping with sightings that could not be stored", sightings=lost)

    async def run(self) -> None:
        """Until cancelled. It commits once at the start."""
        while True:
            self._due.clear()
            await self._store(min(len(self._waiting), BATCH))
            if not self._waiting and not self._due.is_set():
                self._emptied.set()
                await self._due.wait()

    async def _store(self, count: int) -> None:
        """The oldest entries. A failing store is waited for; an entry that it refuses is found by
        trying each alone, and is given up."""
        entries = [waiting.entry for waiting in islice(self._waiting, count)]
        while True:
            try:
                cursor = await self._health.patiently(partial(self._commit, entries))
                break
            except Exception as error:
                is_refusal = isinstance(error, RefusedError) or not isinstance(error, StoreError)
                if is_refusal and count:
                    await self._find_the_refused(count, error)
                    return
                self._health.report(str(error))
                await asyncio.sleep(RETRY_SECONDS)
        self._health.report(None)
        self._release(count, is_stored=True)
        self._head.reach(cursor)

    async def _find_the_refused(self, count: int, error: Exception) -> None:
        if count == 1:
            camera = self._waiting[0].entry.camera
            log.error("an entry could not be stored", camera=camera, exc_info=error)
            self._release(1, is_stored=False)
            return
        for _ in range(count):
            await self._store(1)

    def _release(self, count: int, is_stored: bool) -> None:
        for _ in range(count):
            waiting = self._waiting.popleft()
            self._waiting_bytes -= waiting.size
            if waiting.then:
                waiting.then(is_stored)
