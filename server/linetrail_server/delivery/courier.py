"""Takes the outbox to one destination: at least once, in order, and waiting for no other."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from linetrail.history.outbox import Message, Progress
from linetrail_server.delivery.retries import Retries
from linetrail_server.delivery.telling import after_telling, next_for
from linetrail_server.delivery.transport import DeliveryError, Send, Transport
from linetrail_server.history.archive import Archive
from linetrail_server.history.health import RETRY_SECONDS
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings.history import Destination
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import DeliveryMetrics

PARTING_SECONDS = 3.0
RECHECK_SECONDS = 5.0  # a store that was put back can have news below the head that is known here


class Courier:
    """It sends only while `may_send`: in a fleet, another replica may have taken its place."""

    def __init__(
        self,
        destination: Destination,
        transport: Transport,
        archive: Archive,
        metrics: DeliveryMetrics,
        may_send: Callable[[], bool],
    ) -> None:
        self._destination, self._transport, self._may_send = destination, transport, may_send
        self._outbox, self._head = archive.store.outbox, archive.head
        self._call = archive.threads.call
        self._label = label = destination.label
        self._task: asyncio.Task[None] | None = None
        self._progress: Progress | None = None
        self._furthest = 0  # cursor that has been dealt with, even if the store has lost it since
        self._retries = Retries(label)
        self._sent, self._failed, self._refused, self._expired = (
            metrics.outcomes.labels(label, outcome)
            for outcome in ("sent", "failed", "refused", "expired")
        )
        metrics.backlog.labels(label).set_function(lambda: self.backlog)

    @property
    def backlog(self) -> int:
        return max(self._head.cursor - self._progress.cursor, 0) if self._progress else 0

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_trying())

    async def stop(self) -> None:
        """A destination that is working first gets a moment to hear the last endings."""
        if task := self._task:
            deadline = time.monotonic() + PARTING_SECONDS
            while (
                self.backlog
                and not self._retries.problem
                and self._may_send()
                and time.monotonic() < deadline
            ):
                await asyncio.sleep(0.05)
            task.cancel()
            await asyncio.wait([task], timeout=PARTING_SECONDS)
            self._task = self._progress = None

    async def _keep_trying(self) -> None:
        task = asyncio.current_task()
        while task and not task.cancelling():  # a transport that fails as it closes hides a cancel
            wait = RETRY_SECONDS
            try:
                progress = await self._load_progress()
                self._check_turn()
                await self._transport.connect(progress.token, self._deliver)
            except Refusal:
                pass  # the store is away, which is reported elsewhere
            except Exception as error:
                self._failed.inc()
                unforeseen = DeliveryError(f"unforeseen {type(error).__name__}")
                failure = error if isinstance(error, DeliveryError) else unforeseen
                wait = self._retries.after_failure(failure)
            await asyncio.sleep(0 if task.cancelling() else wait)

    async def _deliver(self, send: Send) -> None:
        if not self.backlog:
            self._retries.note_success()
        while True:
            try:
                before = await self._load_progress()
                batch = await self._call(self._outbox.after, before.cursor)
            except Refusal:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            progress = self._pass_over_missed(before, batch.missed)
            for message in batch.messages:
                while progress.cursor < message.cursor:
                    progress = await self._tell(send, progress, message)
            if progress != self._progress:
                await self._save(progress)
            if batch.reached == before.cursor and self.backlog:
                await asyncio.sleep(RETRY_SECONDS)  # the store was put back, and will skip ahead
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS):
                    await self._head.passes(batch.reached)

    def _pass_over_missed(self, progress: Progress, missed: int) -> Progress:
        if not missed:
            return progress
        cursor = progress.cursor + missed
        if (unsent := cursor - max(progress.cursor, self._furthest)) > 0:
            log.error("notices expired undelivered", destination=self._label, count=unsent)
            self._expired.inc(unsent)
        self._furthest = max(self._furthest, cursor)
        return replace(progress, cursor=cursor, made_at=None)

    async def _tell(self, send: Send, progress: Progress, message: Message) -> Progress:
        if not (told := next_for(self._destination, progress, message)):
            return progress.past(message)
        self._check_turn()
        if is_taken := not self._retries.has_given_up(told):
            await send(told)
            self._sent.inc()
            self._retries.note_success()
        else:
            details = {"cursor": message.cursor, "problem": self._retries.problem}
            log.error("gave up on a refused message", destination=self._label, **details)
            self._refused.inc()
        progress = after_telling(progress, message, is_taken)
        await self._save(progress)
        return progress

    def _check_turn(self) -> None:
        if not self._may_send():
            raise Refusal(Code.UNAVAILABLE, "another replica may be delivering")

    async def _load_progress(self) -> Progress:
        self._progress = await self._call(self._outbox.progress, self._label, self._progress)
        if not self._progress:
            raise Refusal(Code.UNAVAILABLE, "the store does not know the destination yet")
        return self._progress

    async def _save(self, progress: Progress) -> None:
        """If the store cannot note it, a restart only sends some messages again."""
        try:
            with suppress(Refusal):
                await self._call(self._outbox.save, self._label, progress)
        finally:
            self._progress, self._furthest = progress, max(self._furthest, progress.cursor)
