"""The workers, and which of them each job runs on.

Cameras have workers of their own. Beside an upload a camera would wait for Python's lock and drop
frames, and a bad file could crash it.
"""

from __future__ import annotations

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from linetrail_server.messages import Command
from linetrail_server.pool.job import Job, new_stream_id
from linetrail_server.pool.placement import Load, best_move, cores
from linetrail_server.pool.process import WorkerProcess, streams
from linetrail_server.refusal import Code, Refusal, shutting_down
from linetrail_server.settings import Settings
from linetrail_server.telemetry.metrics import Metrics

TICK_SECONDS = 0.5
START_SECONDS = 15  # how long an upload waits for the server's first worker
GATHER_SECONDS = 10  # how long a camera waits for the rest of the workers, once one is ready


class Moving(Refusal):
    """A camera's job is stopped, so that its next one starts on a less busy worker."""

    def __init__(self) -> None:
        super().__init__(Code.UNAVAILABLE, "the camera is moving to another worker")


class Pool:
    def __init__(self, settings: Settings, metrics: Metrics, on_change: Callable[[], None]) -> None:
        self.is_draining = False
        self._settings = settings
        self._on_change = on_change
        self._new_worker = partial(
            WorkerProcess, settings=settings, metrics=metrics, on_change=on_change
        )
        self._for_uploads = [self._new_worker(n, "uploads") for n in range(settings.workers)]
        self._for_cameras: list[WorkerProcess] = []
        self._jobs: set[Job] = set()
        self.provide_for(len(settings.cameras))
        metrics.active_streams.set_function(lambda: self.active)
        metrics.stream_capacity.set(settings.capacity)
        metrics.ready.set_function(lambda: not self.unready)
        metrics.workers.set_function(lambda: len(_ready(self._workers)))
        metrics.observe_workers(lambda: {w.number: w.pid for w in self._workers if w.pid})

    @property
    def active(self) -> int:
        return sum(len(worker.loads) for worker in self._workers)

    @property
    def unready(self) -> Refusal | None:
        """Why no upload can start, if so."""
        if self.is_draining:
            return shutting_down()
        if _ready(self._for_uploads):
            return None
        if any(worker.has_failed_to_start for worker in self._for_uploads):
            return Refusal(Code.UNAVAILABLE, "the server's self-test fails; its log says why")
        return Refusal(Code.UNAVAILABLE, "the server's workers are starting; try again")

    def provide_for(self, cameras: int) -> None:
        while len(self._for_cameras) < min(cameras, self._settings.workers):
            self._for_cameras.append(self._new_worker(len(self._workers), "cameras"))

    def check_room(self, counts_cameras: bool = True) -> None:
        if refusal := self.unready:
            raise refusal
        workers = self._workers if counts_cameras else self._for_uploads
        if sum(len(worker.loads) for worker in workers) >= self._settings.capacity:
            raise Refusal(
                Code.RESOURCE_EXHAUSTED,
                f"the server is at its limit of {self._settings.capacity} streams; "
                "try again later, or add workers or replicas",
            )

    @asynccontextmanager
    async def upload_job(self, stream_id: str, counts_cameras: bool = True) -> AsyncIterator[Job]:
        """A call that comes just after the server's start waits for the first worker."""
        deadline = time.monotonic() + START_SECONDS
        while self._is_starting and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        self.check_room(counts_cameras)
        start = Command.START_YIELDING if self._for_cameras else Command.START
        async with self._job(self._for_uploads, stream_id, Load(), start) as job:
            yield job

    @asynccontextmanager
    async def camera_job(self, load: Load) -> AsyncIterator[Job]:
        """Waits for a worker. A camera counts towards the limit on streams, but overrides it."""
        deadline = time.monotonic() + GATHER_SECONDS
        while True:
            if not _ready(self._for_cameras):
                deadline = time.monotonic() + GATHER_SECONDS
            elif time.monotonic() > deadline or not any(w.is_new for w in self._for_cameras):
                break
            await asyncio.sleep(0.1)
        async with self._job(self._for_cameras, new_stream_id(), load, Command.START) as job:
            yield job

    async def run(self) -> None:
        """Until cancelled."""
        async with asyncio.TaskGroup() as group:
            started = 0
            while True:
                for worker in self._workers[started:]:
                    group.create_task(worker.keep_alive())
                    started += 1
                self._even_out()
                await asyncio.sleep(TICK_SECONDS)

    async def drain(self, impatient: asyncio.Event) -> None:
        """Refuse new jobs, stop the live ones, and give the others time to finish."""
        self.is_draining = True
        self._on_change()
        deadline = time.monotonic() + self._settings.limits.drain_seconds
        while True:
            is_late = impatient.is_set() or time.monotonic() >= deadline
            for job in self._jobs:
                if is_late or job.load.is_live:
                    job.stop(shutting_down())
            if is_late or not self._jobs:
                return
            await asyncio.sleep(0.2)

    @property
    def _is_starting(self) -> bool:
        return not self.is_draining and all(worker.is_new for worker in self._for_uploads)

    @property
    def _workers(self) -> list[WorkerProcess]:
        return self._for_uploads + self._for_cameras

    @asynccontextmanager
    async def _job(
        self, workers: list[WorkerProcess], stream_id: str, load: Load, start: Command
    ) -> AsyncIterator[Job]:
        worker = min(_ready(workers), key=lambda worker: cores(worker.loads.values()))
        inward, their_inward = socket.socketpair()
        outward, their_outward = socket.socketpair()
        worker.loads[stream_id] = load
        with their_inward, their_outward:
            worker.command(stream_id, start, their_inward, their_outward)
        async with AsyncExitStack() as stack:
            stack.callback(worker.command, stream_id, Command.STOP)
            stack.enter_context(inward)
            stack.enter_context(outward)
            _, writer = await stack.enter_async_context(streams(inward))
            reader, _ = await stack.enter_async_context(streams(outward))
            command = partial(worker.command, stream_id)
            job = Job(stream_id, worker.number, load, command, writer, reader)
            self._jobs.add(job)
            try:
                yield job
            finally:
                self._jobs.remove(job)
                if job.is_done:  # otherwise it holds its place until its thread has ended
                    worker.loads.pop(stream_id, None)

    def _even_out(self) -> None:
        """Move one camera, unless the last is still on its way."""
        if any(isinstance(job.reason, Moving) for job in self._jobs):
            return
        load = best_move([list(worker.loads.values()) for worker in _ready(self._for_cameras)])
        for job in self._jobs:
            if job.load is load:
                job.load.moved_at = time.monotonic()
                job.stop(Moving())


def _ready(workers: list[WorkerProcess]) -> list[WorkerProcess]:
    return [worker for worker in workers if worker.is_ready]
