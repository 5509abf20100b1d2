"""Keeps a job running for one of the operator's cameras, for as long as that is wanted."""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import structlog

from linetrail.events import FrameResult
from linetrail.sources.backoff import Backoff
from linetrail.sources.camera import Outage
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.audience import Audience
from linetrail_server.cameras.feed import Feed
from linetrail_server.cameras.publisher import Publisher
from linetrail_server.cameras.status import Status
from linetrail_server.history.keeper import Keeper
from linetrail_server.messages import CameraTask, Command, Preview
from linetrail_server.pool import Moving, Pool
from linetrail_server.pool.job import Job
from linetrail_server.pool.placement import Load
from linetrail_server.pool.results import Result, collect
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings import CameraSettings, ServerLimits
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Meter, Metrics

LONGEST_RETRY_SECONDS = 30.0


class Supervisor:
    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        limits: ServerLimits,
        pool: Pool,
        metrics: Metrics,
        keeper: Keeper | None,
    ) -> None:
        self.name, self.settings = name, settings
        self.audience = Audience(self._ask_for_previews)
        self.status = Status(name, metrics, lambda: self._publisher.feed.wake())
        self._limits, self._pool = limits, pool
        self._options = settings.options
        self._keeper = keeper if settings.is_recorded else None
        self._meter = Meter(metrics, name, self._options.patterns)
        self._publisher = self._new_publisher()
        self._job: Job | None = None
        self._load = Load(is_live=True)
        self._heard_at = time.monotonic()
        self._retirement: Refusal | None = None
        metrics.watchers.labels(name).set_function(lambda: self.audience.watchers)
        metrics.camera_load.labels(name).set_function(lambda: self._load.cores if self._job else 0)
        self._task = asyncio.create_task(self._keep_running(), context=contextvars.Context())

    def describe(self) -> pb.Camera:
        return pb.Camera(
            name=self.name,
            state=self.status.state,
            problem=self.status.problem,
            on_demand=self.settings.on_demand,
            watchers=self.audience.watchers,
            last_frame_wall_time=self.status.last_frame,
            options=convert.to_message(self._options, pb.Options),
        )

    async def retire(self, reason: Refusal) -> None:
        self._retirement = reason
        if self._job:
            self._job.stop(reason)
        else:
            self._task.cancel()
        await asyncio.wait([self._task])
        await self._publisher.end(reason)

    @contextmanager
    def watched(self) -> Iterator[Feed]:
        """An on-demand camera runs while somebody is in here."""
        if self.status.is_in(pb.CAMERA_STATE_IDLE):
            self._pool.check_room()
        with self.audience.watching():
            yield self._publisher.feed

    def _new_publisher(self) -> Publisher:
        return Publisher(self.name, self._limits.replay_bytes, self._keeper, self._options.crops)

    async def _keep_running(self) -> None:
        backoff = Backoff(LONGEST_RETRY_SECONDS)
        while not self._retirement:
            if self.settings.on_demand and not self.audience.watchers:
                self.status.set(pb.CAMERA_STATE_IDLE)
                await self.audience.present.wait()
            if not self.status.is_in(pb.CAMERA_STATE_DOWN):
                self.status.set(pb.CAMERA_STATE_CONNECTING)
            started, stream_id = time.monotonic(), self._publisher.feed.stream_id
            structlog.contextvars.bind_contextvars(camera=self.name, stream_id=stream_id)
            reason = await self._run_job(stream_id)
            self._publisher.break_off()
            if self._retirement:
                return
            if self._is_unwanted():
                self._publisher = self._new_publisher()
            elif not isinstance(reason, Moving):
                self.status.set(pb.CAMERA_STATE_DOWN, reason.message)
                await asyncio.sleep(backoff.after_failure(time.monotonic() - started))

    async def _run_job(self, stream_id: str) -> Refusal:
        """Run one stream, and say why it ended."""
        try:
            async with self._pool.camera_job(self._load) as job:
                self._job, self._heard_at = job, time.monotonic()
                log.info("camera placed", worker=job.worker)
                minding = asyncio.create_task(self._mind(job))
                try:
                    options = replace(self._options, scenes=bool(self._keeper))
                    await job.send(CameraTask(options, self.settings.source, stream_id))
                    self._ask_for_previews()
                    await collect(job, self._meter, self._deliver)
                finally:
                    minding.cancel()
                    self._job = None
        except Exception as error:
            reason = Refusal.of(error)
            if reason.code is not Code.INTERNAL:
                return reason
        return Refusal(Code.UNAVAILABLE, "the camera's stream failed, and is starting again")

    async def _mind(self, job: Job) -> None:
        """Stop a job that nobody wants, or that reports neither frames nor failures."""
        patience = self._limits.hang_seconds + 3 * self.settings.timeout_seconds + 10
        while not self._is_unwanted() and time.monotonic() - self._heard_at < patience:
            await asyncio.sleep(0.5)
        job.stop(Refusal(Code.UNAVAILABLE, "the camera's stream is starting again"))

    def _is_unwanted(self) -> bool:
        return self.settings.on_demand and self.audience.has_left

    async def _deliver(self, result: Result) -> None:
        self._heard_at = time.monotonic()
        self._publisher.resume()
        match result:
            case Outage():
                self.status.note_outage(result.problem)
            case Preview():
                for show in self.audience.viewers:
                    show(self._publisher.renumbered(result))
            case _:
                if isinstance(result, FrameResult):
                    self.status.note_frame(result.wall_time)
                self._publisher.publish(result)

    def _ask_for_previews(self) -> None:
        if self._job:
            are_wanted = self.audience.viewers
            self._job.command(Command.SEND_PREVIEWS if are_wanted else Command.SEND_NO_PREVIEWS)
