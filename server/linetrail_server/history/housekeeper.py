"""Applies the store's retention every minute, and says what that removed."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Collection
from functools import partial

from linetrail.errors import StoreError
from linetrail.export.rows import iso_time
from linetrail.history.abandoned import end_on_silent_cameras
from linetrail.history.database import Database
from linetrail.history.retention import DAY, Retention, settle
from linetrail.history.trimming import Trimmed, trim
from linetrail_server.history.threads import in_thread
from linetrail_server.settings.history import RetentionSettings
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import StoreMetrics

TRIM_SECONDS = 60.0
ABANDONED_SECONDS = 60.0  # in a fleet, a camera that is not set here may be another replica's


class Housekeeper:
    def __init__(self, database: Database, given: RetentionSettings, metrics: StoreMetrics) -> None:
        self.cameras: Collection[str] = ()  # those that this server is set to record
        self._database, self._given, self._metrics = database, given, metrics
        self._announced: tuple[float | None, float | None, bool] | None = None

    def end_abandoned(self, silent_seconds: float) -> None:
        """It blocks. The cameras that are set here end their own, when they are taken up."""
        with self._database.writing() as connection:
            end_on_silent_cameras(connection, time.time() - silent_seconds, but=self.cameras)

    async def run(self) -> None:
        """Until cancelled."""
        wait = 0.0
        while True:
            # A copy that is only being browsed never comes to believe that its time is up.
            ran_seconds = wait if self.cameras or self._given.days else 0.0
            wait = TRIM_SECONDS
            try:
                retention, trimmed = await in_thread(partial(self._tidy, ran_seconds))
                self._report(retention, trimmed)
                if retention.days:
                    wait = min(wait, max(retention.days * DAY, 1))
            except StoreError as error:
                log.warning("old sightings could not be removed", problem=str(error))
            await asyncio.sleep(wait)

    def _tidy(self, ran_seconds: float) -> tuple[Retention, Trimmed]:
        self.end_abandoned(ABANDONED_SECONDS)
        given = self._given
        with self._database.writing() as connection:
            kept = settle(connection, time.time(), ran_seconds, given.days, given.gigabytes)
        return kept, trim(self._database, kept.horizon, kept.most_bytes, self.cameras)

    def _report(self, retention: Retention, trimmed: Trimmed) -> None:
        state = retention.days, retention.gigabytes, retention.is_in_doubt
        if state != self._announced:
            self._announced = state
            _announce(retention)
        self._metrics.size.set(trimmed.bytes_left)
        self._metrics.forgotten.inc(trimmed.too_old + trimmed.too_many)
        if trimmed.too_old or trimmed.too_many or trimmed.values:
            log.info(
                "retention removed records",
                sightings_by_age=trimmed.too_old,
                sightings_by_size=trimmed.too_many,
                field_values=trimmed.values,
                before=iso_time(trimmed.horizon),
            )


def _announce(retention: Retention) -> None:
    limits = {"days": retention.days, "gigabytes": retention.gigabytes}
    log.info("retention in force", **limits)
    for key in (key for key, limit in limits.items() if limit is None):
        log.warning(f"the store holds more than the default; set retention.{key} to limit it")
    if retention.is_in_doubt:
        log.warning(
            "the clock has leapt since the store was last in use; retention waits for a day",
            last_in_use=iso_time(retention.now),
        )
