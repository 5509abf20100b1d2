"""The store's one writer. Cameras hand it entries and go on; it commits them in batches."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TypeVar

from linetrail.errors import StoreError, StoreUnavailableError
from linetrail.history import outbox, retention
from linetrail.history.camera_writer import CameraWriter, Entry, Seen
from linetrail.history.lists import Lists
from linetrail.history.store import Store
from linetrail_server.history.threads import in_thread
from linetrail_server.pool.job import new_stream_id
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings import Settings
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Metrics

T = TypeVar("T")

BATCH = 100
ENTRY_BYTES = 2000  # of memory, without its pictures
RETRY_SECONDS = 1.0
TRIM_SECONDS = 60.0
FLUSH_SECONDS = 4.0
READERS, READ_SECONDS = 8, 15.0
POLL_SECONDS = 0.25  # for the notices of other writers


@dataclass(frozen=True)
class _Waiting:
    entry: Entry
    size: int
    then: Callable[[], None] | None


class Keeper:
    def __init__(self, location: str, settings: Settings, metrics: Metrics) -> None:
        self.store = Store(location, create=True)
        self.replica = None if self.store.database.path else new_stream_id()
        self.head = 0  # the newest notice that is known here
        self.metrics = metrics.of_store()
        self._settings = settings
        self._writer = CameraWriter(Lists(settings.lists), settings.repeat_seconds, self.replica)
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._problem: str | None = None
        self._is_subscribed = False
        self._readers = asyncio.Semaphore(READERS)
        self._added, self._emptied, self._news = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.metrics.up.set_function(lambda: self._problem is None)
        self.metrics.waiting.set_function(lambda: self.fullness)

    @property
    def fullness(self) -> float:
        """The share of the buffer that waits to be stored."""
        return self._waiting_bytes / self._settings.limits.store_buffer_bytes

    async def open(self) -> None:
        """Refuse a store that cannot become usable. A database server may yet come."""
        try:
            await in_thread(partial(self._write, []))
        except StoreUnavailableError as error:
            if not self.replica:
                raise
            self._report(str(error))

    def add(self, entry: Entry, then: Callable[[], None] | None = None) -> None:
        """`then` is called once the entry is on disk."""
        pictures = (entry.sighting.crop, entry.sighting.scene) if isinstance(entry, Seen) else ()
        size = ENTRY_BYTES + sum(len(picture.jpeg) for picture in pictures if picture)
        self._waiting.append(_Waiting(entry, size, then))
        self._waiting_bytes += size
        self._added.set()
        self._emptied.clear()

    def use_lists(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._writer.lists = Lists(lists)

    async def flush(self) -> None:
        """Give what is waiting a few seconds to be stored."""
        if self._waiting:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._emptied.wait(), FLUSH_SECONDS)

    async def close(self) -> None:
        await self.flush()
        if lost := sum(isinstance(waiting.entry, Seen) for waiting in self._waiting):
            log.error("stopping with sightings that could not be stored", sightings=lost)
        self.store.close()

    async def read(self, work: Callable[[], T]) -> T:
        """Run a call to the store. If the store fails it, a client may be told to try again."""
        try:
            async with asyncio.timeout(READ_SECONDS):
                await self._readers.acquire()
                running = in_thread(work)
                running.add_done_callback(lambda _: self._readers.release())
                return await asyncio.shield(running)
        except (StoreError, TimeoutError):
            raise Refusal(
                Code.UNAVAILABLE, "the server cannot reach its store; try again"
            ) from None

    async def news_after(self, cursor: int) -> None:
        while self.head <= cursor:
            await self._news.wait()

    def read_head(self) -> int:
        with self.store.database.reading() as connection:
            return outbox.head(connection)

    async def run(self) -> None:
        """Until cancelled."""
        await asyncio.gather(self._keep_writing(), self._keep_trimming(), self._keep_up())

    async def _keep_writing(self) -> None:
        size = BATCH
        while True:
            if not self._waiting and self._is_subscribed:
                self._emptied.set()
                self._added.clear()
                await self._added.wait()
            batch = list(islice(self._waiting, size))
            try:
                head = await self._patiently(partial(self._write, [w.entry for w in batch]))
            except StoreError as error:
                self._report(str(error))
                await asyncio.sleep(RETRY_SECONDS)
                continue
            except Exception as error:  # one entry must not hold up all that follow it
                if size > 1:
                    size = 1
                    continue
                log.error("an entry could not be stored", exc_info=error)
                self.metrics.lost.inc()
                head, size = self.head, BATCH
            self._report(None)
            for waiting in batch:
                self._waiting_bytes -= self._waiting.popleft().size
                if waiting.then:
                    waiting.then()
            self._reach(head)

    async def _patiently(self, work: Callable[[], T]) -> T:
        running = in_thread(work)
        if not (await asyncio.wait([running], timeout=READ_SECONDS))[0]:
            self._report("it does not answer")
        return await running

    def _write(self, entries: Sequence[Entry]) -> int:
        with self.store.database.writing() as connection:
            for destination in () if self._is_subscribed else self._settings.destinations:
                outbox.subscribe(connection, destination.label)
            self._writer.write(connection, entries)
            head = outbox.head(connection)
        self._is_subscribed = True
        return head

    async def _keep_trimming(self) -> None:
        kept = self._settings.retention
        while True:
            horizon = time.time() - kept.days * 86400
            trim = partial(retention.trim, self.store.database, horizon, kept.gigabytes * 1e9)
            try:
                count, size = await in_thread(trim)
                self.metrics.size.set(size)
                self.metrics.forgotten.inc(count)
            except StoreError as error:
                log.warning("old sightings could not be removed", problem=str(error))
            await asyncio.sleep(min(TRIM_SECONDS, max(kept.days * 86400, 1)))

    async def _keep_up(self) -> None:
        """Learn of other writers' notices, and of a database that has gone while none is due."""
        while True:
            try:
                self._reach(await self._patiently(self.read_head))
                if not self._waiting:
                    self._report(None)
            except StoreError as error:
                if not self._waiting:
                    self._report(str(error))
                await asyncio.sleep(RETRY_SECONDS)
            await asyncio.sleep(POLL_SECONDS)

    def _reach(self, head: int) -> None:
        if head > self.head:
            self.head = head
            self._news.set()
            self._news = asyncio.Event()

    def _report(self, problem: str | None) -> None:
        if problem and not self._problem:
            log.error("store is failing; sightings wait in memory", problem=problem)
        elif self._problem and not problem:
            log.info("store is back")
        self._problem = problem
