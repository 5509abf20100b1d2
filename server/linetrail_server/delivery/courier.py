"""Takes the outbox to one destination: at least once, in order, and waiting for no other."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from linetrail.events import Stage
from linetrail.history import outbox
from linetrail.history.records import Notice
from linetrail.sources.backoff import Backoff
from linetrail_server.delivery.transport import DeliveryError, Send, Transport
from linetrail_server.history.calls import notices_after
from linetrail_server.history.keeper import RETRY_SECONDS, Keeper
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings.history import Destination
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import DeliveryMetrics

LONGEST_RETRY, LONGEST_ASKED = 30.0, 600.0  # seconds
PARTING_SECONDS = 3.0


class Courier:
    """It sends only while `may_send`: in a fleet, another replica may have taken its place."""

    def __init__(
        self,
        destination: Destination,
        transport: Transport,
        keeper: Keeper,
        metrics: DeliveryMetrics,
        may_send: Callable[[], bool],
    ) -> None:
        self._destination, self._transport, self._keeper = destination, transport, keeper
        self._may_send = may_send
        self._label = label = destination.label
        self._task: asyncio.Task[None] | None = None
        self._cursor: int | None = None  # the last notice that has been dealt with
        self._followed: set[int] = set()  # sightings that it was told of, and that have not ended
        self._problem: str | None = None
        self._backoff = Backoff(LONGEST_RETRY)
        self._sent, self._failed, self._expired = (
            metrics.outcomes.labels(label, outcome) for outcome in ("sent", "failed", "expired")
        )
        metrics.backlog.labels(label).set_function(lambda: self.backlog)

    @property
    def backlog(self) -> int:
        return 0 if self._cursor is None else max(self._keeper.head - self._cursor, 0)

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_trying())

    async def stop(self) -> None:
        """A destination that is working first gets a moment to hear the last endings."""
        if task := self._task:
            deadline = time.monotonic() + PARTING_SECONDS
            while (
                self.backlog
                and not self._problem
                and self._may_send()
                and time.monotonic() < deadline
            ):
                await asyncio.sleep(0.05)
            task.cancel()
            await asyncio.wait([task], timeout=PARTING_SECONDS)
            self._task = self._cursor = None

    async def _keep_trying(self) -> None:
        task = asyncio.current_task()
        while task and not task.cancelling():  # a transport that fails as it closes hides a cancel
            wait = RETRY_SECONDS
            try:
                progress = await self._keeper.read(self._read_progress)
                self._cursor = max(self._cursor or 0, progress.cursor)
                self._check_turn()
                await self._transport.connect(progress.token, self._deliver)
            except Refusal:
                pass  # the store is away, which its keeper reports
            except DeliveryError as error:
                wait = max(self._back_off(str(error)), min(error.retry_after, LONGEST_ASKED))
            except Exception as error:
                wait = self._back_off(f"unforeseen {type(error).__name__}")
            await asyncio.sleep(0 if task.cancelling() else wait)

    async def _deliver(self, send: Send) -> None:
        assert self._cursor is not None
        if not self.backlog:
            self._note_success()
        while True:
            await self._keeper.news_after(self._cursor)
            try:
                batch = await notices_after(self._keeper, self._cursor)
            except Refusal:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if batch.missed:
                log.error(
                    "notices expired undelivered", destination=self._label, count=batch.missed
                )
                self._expired.inc(batch.missed)
                await self._advance(self._cursor + batch.missed)
            for notice in filter(self._is_owed, batch.notices):
                self._check_turn()
                await send(notice)
                self._note_sent(notice)
                await self._advance(notice.cursor)
            await self._advance(batch.reached)

    def _is_owed(self, notice: Notice) -> bool:
        is_wanted = not notice.repeat and self._destination.wants(notice.hit)
        return is_wanted or notice.hit.sighting.id in self._followed

    def _check_turn(self) -> None:
        if not self._may_send():
            raise Refusal(Code.UNAVAILABLE, "another replica may be delivering")

    async def _advance(self, cursor: int) -> None:
        """If the store cannot note it, a restart only sends some notices again."""

        def write() -> None:
            with self._keeper.store.database.writing() as connection:
                outbox.advance(connection, self._label, cursor)

        if cursor != self._cursor:
            try:
                with suppress(Refusal):
                    await self._keeper.read(write)
            finally:
                self._cursor = cursor

    def _read_progress(self) -> outbox.Progress:
        with self._keeper.store.database.reading() as connection:
            return outbox.progress(connection, self._label)

    def _note_sent(self, notice: Notice) -> None:
        sighting = notice.hit.sighting
        (self._followed.discard if sighting.stage is Stage.END else self._followed.add)(sighting.id)
        self._sent.inc()
        self._note_success()

    def _note_success(self) -> None:
        if self._problem:
            log.info("destination is back", destination=self._label)
        self._problem = None
        self._backoff.reset()

    def _back_off(self, problem: str) -> float:
        self._failed.inc()
        if problem != self._problem:
            log.warning("destination is failing", destination=self._label, problem=problem)
        self._problem = problem
        return self._backoff.after_failure()
