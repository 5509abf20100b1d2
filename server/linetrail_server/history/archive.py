"""A server's store, with the parts that write, follow and tidy it."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from linetrail.errors import StoreError, StoreUnavailableError
from linetrail.history import outbox
from linetrail.history.camera_writer import CameraWriter, Entry
from linetrail.history.lists import Lists
from linetrail.history.store import Store
from linetrail_server.history.claim import claim
from linetrail_server.history.head import Head
from linetrail_server.history.health import RETRY_SECONDS, Health
from linetrail_server.history.housekeeper import Housekeeper
from linetrail_server.history.keeper import Keeper
from linetrail_server.history.threads import StoreThreads, in_thread
from linetrail_server.pool.job import new_stream_id
from linetrail_server.settings import Settings
from linetrail_server.telemetry.metrics import Metrics

POLL_SECONDS = 0.25  # for the messages of other writers


class Archive:
    """`replica` is this server's name in a fleet, and None on SQLite."""

    def __init__(self, location: str, settings: Settings, metrics: Metrics) -> None:
        series = metrics.of_store()
        self.store = Store(location, create=True)
        self.replica = None if self.store.database.path else new_stream_id()
        self.threads, self.head = StoreThreads(), Head()
        self._health = Health(series)
        self.store.database.on_loss = self._health.report_lost_file
        buffer_bytes = settings.limits.store_buffer_bytes
        self.keeper = Keeper(self._commit, buffer_bytes, self.head, self._health, series)
        self._housekeeper = Housekeeper(self.store.database, settings.retention, series)
        self._writer = CameraWriter(Lists({}), settings.repeat_seconds, self.replica)
        self._destinations = [destination.label for destination in settings.destinations]
        self._resources = ExitStack()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Take the settings that can be reloaded."""
        self._writer.lists = Lists({name: table.known for name, table in settings.lists.items()})
        cameras = settings.cameras.items()
        self._housekeeper.cameras = [name for name, camera in cameras if camera.is_recorded]

    async def open(self) -> None:
        """Refuse a store that cannot become usable. A database server may yet come."""
        try:
            await in_thread(self.store.database.open)
            if path := self.store.database.path:
                self._resources.enter_context(claim(path))
            self.head.reach(await in_thread(partial(self._commit, [])))
        except StoreUnavailableError as error:
            if not self.replica:
                raise
            self._health.report(str(error))
        if not self.replica:  # so no other server can still be watching
            await in_thread(partial(self._housekeeper.end_abandoned, silent_seconds=0))

    async def run(self) -> None:
        """Until cancelled."""
        await asyncio.gather(self.keeper.run(), self._housekeeper.run(), self._keep_up())

    async def close(self) -> None:
        await self.keeper.close()
        self.store.close()
        self._resources.close()

    def _commit(self, entries: Sequence[Entry]) -> int:
        """Every commit first makes good what a restore or a failover may have taken away."""
        with self.store.database.writing() as connection:
            outbox.subscribe(connection, self._destinations)
            was_put_back = outbox.skip_to(connection, self.head.cursor)
            self._writer.write(connection, entries)
            cursor = outbox.head(connection)
        if was_put_back:
            self._health.report_rewind()
        return cursor

    async def _keep_up(self) -> None:
        """Learn of other writers' messages, and of a store that fails while none is due."""
        while True:
            known, problem = self.head.cursor, None
            try:
                cursor = await self._health.patiently(self.store.outbox.head)
                self.head.reach(cursor)
                if cursor < known:
                    self.keeper.commit_soon()
            except StoreError as error:
                problem = str(error)
            if self.keeper.is_idle:  # or it knows better
                self._health.report(problem)
            await asyncio.sleep(RETRY_SECONDS if problem else POLL_SECONDS)
