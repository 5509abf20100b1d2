"""One of the operator's cameras: it keeps a job running, and publishes the jobs' results."""

from __future__ import annotations

import asyncio
import contextvars
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import structlog

from linetrail.events import FrameResult, Summary
from linetrail.selection.open_tracks import Checkpoint
from linetrail.selection.splice import Splicer
from linetrail.sources.backoff import Backoff
from linetrail.sources.camera import Outage
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.feed import Feed
from linetrail_server.history.keeper import Keeper
from linetrail_server.history.recorder import Recorder
from linetrail_server.messages import CameraTask, Command, Preview
from linetrail_server.pool import Moving, Pool
from linetrail_server.pool.job import Job
from linetrail_server.pool.placement import Load
from linetrail_server.pool.results import Result, collect
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings import CameraSettings, ServerLimits
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Meter, Metrics

LINGER_SECONDS = 5.0  # an on-demand camera outlasts its last watcher, who may be reconnecting
LONGEST_RETRY_SECONDS = 30.0
STRAGGLER_SECONDS = 10.0  # results from before an outage can arrive after its report
STATES = {
    pb.CAMERA_STATE_IDLE: "idle",
    pb.CAMERA_STATE_CONNECTING: "connecting",
    pb.CAMERA_STATE_LIVE: "live",
    pb.CAMERA_STATE_DOWN: "down",
}


class Supervisor:
    """A job that fails or moves leaves only a gap in the feed: ids and times carry on."""

    def __init__(
        self,
        name: str,
        settings: CameraSettings,
        limits: ServerLimits,
        pool: Pool,
        metrics: Metrics,
        keeper: Keeper | None,
    ) -> None:
        self.name = name
        self.settings = settings
        self.watchers = 0
        self._limits, self._pool = limits, pool
        self._options = settings.options
        self._keeper = keeper if self._options.read else None
        self._meter = Meter(metrics, name, self._options.patterns)
        self._reconnects = metrics.reconnects.labels(name)
        self._start_afresh()
        self._job: Job | None = None
        self._load = Load(is_live=True)
        self._viewers: list[Callable[[Preview], None]] = []
        self._state, self._problem = pb.CAMERA_STATE_IDLE, ""
        self._last_frame: float | None = None  # this and the next in Unix seconds
        self._last_outage = 0.0
        self._wanted_since = self._heard_at = self._watched_at = time.monotonic()
        self._watched = asyncio.Event()
        self._retirement: Refusal | None = None
        for state, label in STATES.items():
            metrics.camera_state.labels(name, label).set_function(partial(self._is_in, state))
        metrics.watchers.labels(name).set_function(lambda: self.watchers)
        metrics.camera_load.labels(name).set_function(lambda: self._load.cores if self._job else 0)
        metrics.frame_age.labels(name).set_function(self._frame_age)
        self._task = asyncio.create_task(self._keep_running(), context=contextvars.Context())

    @property
    def condition(self) -> tuple[int, str]:
        return self._state, self._problem

    def describe(self) -> pb.Camera:
        return pb.Camera(
            name=self.name,
            state=self._state,
            problem=self._problem,
            on_demand=self.settings.on_demand,
            watchers=self.watchers,
            last_frame_wall_time=self._last_frame,
            options=convert.to_message(self._options, pb.Options),
        )

    async def retire(self, reason: Refusal) -> None:
        """End the open tracks, and then the watchers' calls."""
        self._retirement = reason
        if self._job:
            self._job.stop(reason)
        else:
            self._task.cancel()
        await asyncio.wait([self._task])
        if self._keeper:
            await self._keeper.flush()
        for event in self._feed.tracks.farewell():
            self._feed.publish(event)
        self._feed.end(reason)

    @contextmanager
    def watched(self) -> Iterator[Feed]:
        """An on-demand camera runs while somebody is in here."""
        if self._state == pb.CAMERA_STATE_IDLE:
            self._pool.check_room()
        self.watchers += 1
        self._watched.set()
        try:
            yield self._feed
        finally:
            self.watchers -= 1
            self._watched_at = time.monotonic()
            if not self.watchers:
                self._watched.clear()

    @contextmanager
    def previews(self, show: Callable[[Preview], None]) -> Iterator[None]:
        """The worker makes previews only while somebody is in here."""
        self._viewers.append(show)
        self._ask_for_previews()
        try:
            yield
        finally:
            self._viewers.remove(show)
            self._ask_for_previews()

    def _start_afresh(self) -> None:
        self._feed, self._splicer = Feed(self._limits.replay_bytes), Splicer()
        self._is_broken_off = False
        self._recorder = self._keeper and Recorder(
            self._keeper, self.name, self._feed.stream_id, self._options.crops, self._feed.publish
        )
        self._pass_on = self._recorder.see if self._recorder else self._feed.publish

    async def _keep_running(self) -> None:
        backoff = Backoff(LONGEST_RETRY_SECONDS)
        while not self._retirement:
            if self.settings.on_demand and not self.watchers:
                self._set_state(pb.CAMERA_STATE_IDLE)
                await self._watched.wait()
                self._wanted_since = time.monotonic()
            if self._state != pb.CAMERA_STATE_DOWN:
                self._set_state(pb.CAMERA_STATE_CONNECTING)
            started = time.monotonic()
            structlog.contextvars.bind_contextvars(camera=self.name, stream_id=self._feed.stream_id)
            reason = await self._run_job()
            self._is_broken_off = self._feed.head.sequence > 0
            if self._retirement:
                return
            if self._is_unwanted():
                self._start_afresh()
            elif not isinstance(reason, Moving):
                self._set_state(pb.CAMERA_STATE_DOWN, reason.message)
                await asyncio.sleep(backoff.after_failure(time.monotonic() - started))

    async def _run_job(self) -> Refusal:
        """Run one stream, and say why it ended."""
        try:
            async with self._pool.camera_job(self._load) as job:
                self._job, self._heard_at = job, time.monotonic()
                log.info("camera placed", worker=job.worker)
                minding = asyncio.create_task(self._mind(job))
                try:
                    options = replace(self._options, scenes=bool(self._keeper))
                    await job.send(CameraTask(options, self.settings.source, self._feed.stream_id))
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
        unwatched = not self.watchers and time.monotonic() - self._watched_at > LINGER_SECONDS
        return self.settings.on_demand and unwatched

    async def _deliver(self, result: Result) -> None:
        self._heard_at = time.monotonic()
        feed, splicer = self._feed, self._splicer
        if self._is_broken_off:
            self._is_broken_off = False
            feed.publish(splicer.bridge(feed.tracks.time))
        match result:
            case Outage():
                self._reconnects.inc()
                self._last_outage = time.time()
                self._set_state(pb.CAMERA_STATE_DOWN, result.problem)
            case Preview():
                for show in self._viewers:
                    show(replace(result, frame=result.frame + splicer.frame_shift))
            case Checkpoint():
                feed.publish(splicer.add_checkpoint(result))
            case Summary():  # of this job, and not of the feed
                feed.tracks.damaged_packets += result.damaged_packets
                if self._recorder:
                    self._recorder.pause()
            case _:
                if isinstance(result, FrameResult):
                    self._last_frame = result.wall_time
                    if not 0 <= self._last_outage - (result.wall_time or 0) < STRAGGLER_SECONDS:
                        self._set_state(pb.CAMERA_STATE_LIVE)
                self._pass_on(splicer.add(result))

    def _ask_for_previews(self) -> None:
        if self._job:
            self._job.command(Command.SEND_PREVIEWS if self._viewers else Command.SEND_NO_PREVIEWS)

    def _set_state(self, state: pb.CameraState.ValueType, problem: str = "") -> None:
        if (state, problem) == (self._state, self._problem):
            return
        self._state, self._problem = state, problem
        self._feed.wake()
        report = log.warning if problem else log.info
        report(f"camera {STATES[state]}", camera=self.name, problem=problem or None)

    def _is_in(self, state: pb.CameraState.ValueType) -> bool:
        return self._state == state

    def _frame_age(self) -> float:
        if self._state == pb.CAMERA_STATE_IDLE:
            return 0.0
        waited = time.monotonic() - self._wanted_since
        return min(waited, time.time() - self._last_frame) if self._last_frame else waited
