"""Tells the operator whether the store works."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import TypeVar

from linetrail_server.history.threads import ANSWER_SECONDS, in_thread
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import StoreMetrics

T = TypeVar("T")

RETRY_SECONDS = 1.0


class Health:
    def __init__(self, metrics: StoreMetrics) -> None:
        self._problem: str | None = None
        self._rewinds = metrics.rewinds
        metrics.up.set_function(lambda: self._problem is None)

    def report(self, problem: str | None) -> None:
        if problem and not self._problem:
            log.error("store is failing; sightings wait in memory", problem=problem)
        elif self._problem and not problem:
            log.info("store is back")
        self._problem = problem

    def report_lost_file(self) -> None:
        log.error("the store's file was moved, replaced or deleted; going on at the same path")
        self._rewinds.inc()

    def report_rewind(self) -> None:
        log.error("the store has gone back to an older state; what came after that is not in it")
        self._rewinds.inc()

    async def patiently(self, work: Callable[[], T]) -> T:
        """Wait for as long as it takes, but say so."""
        running = in_thread(work)
        if not (await asyncio.wait([running], timeout=ANSWER_SECONDS))[0]:
            self.report("it does not answer")
        return await running
