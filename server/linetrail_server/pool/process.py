"""One place in the pool, and the worker process that fills it at the moment."""

from __future__ import annotations

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from linetrail.sources.backoff import Backoff
from linetrail_server.messages import (
    COMMAND,
    Command,
    Pulse,
    Released,
    WorkerSetup,
    pack,
    receive_async,
)
from linetrail_server.pool.placement import Load
from linetrail_server.settings import Settings
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Metrics

START_SECONDS = 300  # it may include fetching the recogniser
LONGEST_RETRY_SECONDS = 30
WORKER_ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "2",  # or glibc keeps the peak of every thread that it has seen
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


class WorkerProcess:
    def __init__(
        self,
        number: int,
        role: str,
        settings: Settings,
        metrics: Metrics,
        on_change: Callable[[], None],
    ) -> None:
        self.number = number
        self.pid: int | None = None
        self.loads: dict[str, Load] = {}  # by the stream ids of its jobs
        self.is_new = True  # until its first start has succeeded or failed
        self.has_failed_to_start = False
        self._control: socket.socket | None = None
        self._settings, self._metrics, self._on_change = settings, metrics, on_change
        self._log = log.bind(worker=number, role=role)

    @property
    def is_ready(self) -> bool:
        return self._control is not None

    def command(self, stream_id: str, command: Command, *sockets: socket.socket) -> None:
        if self._control and stream_id in self.loads:
            data = COMMAND.pack(command, stream_id.encode())
            with suppress(OSError):  # dead or frozen, which `keep_alive` is about to notice
                socket.send_fds(self._control, [data], [s.fileno() for s in sockets])

    async def keep_alive(self) -> None:
        """Until cancelled."""
        backoff = Backoff(LONGEST_RETRY_SECONDS)
        while True:
            try:
                reason = await self._run()
            except OSError as error:
                self._log.error("worker cannot start", problem=error.strerror)
                reason = "start"
            self._metrics.worker_restarts.labels(reason).inc()
            self.is_new, self.has_failed_to_start = False, reason == "start"
            if reason == "start":
                await asyncio.sleep(backoff.after_failure())
            else:
                backoff.reset()

    async def _run(self) -> str:
        """Start a process, watch it to its end, and say how that came: start, crash or hang."""
        control, theirs = socket.socketpair()
        with control, theirs:
            process = await self._spawn(theirs)
            theirs.close()
            self.pid = process.pid
            try:
                async with streams(control) as (reports, _):
                    if not await self._passes_self_test(reports):
                        return "start"
                    self._control, self.is_new = control, False
                    self._on_change()
                    reason = await self._watch(reports)
                self._log.error("worker lost", reason=reason, stream_ids=sorted(self.loads))
                return reason
            finally:
                self._control = self.pid = None
                self.loads.clear()
                self._on_change()
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def _spawn(self, control: socket.socket) -> asyncio.subprocess.Process:
        """A fresh interpreter: forking a process that runs gRPC can deadlock."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "linetrail_server.worker", str(control.fileno())),
            stdin=subprocess.PIPE,
            pass_fds=[control.fileno()],
            process_group=0,  # not a session, which Linux would schedule apart from priorities
            env=WORKER_ENVIRONMENT | os.environ,
        )
        settings = self._settings
        models = str(settings.models) if settings.models else None
        setup = WorkerSetup(
            models,
            settings.reader_model,
            settings.threads,
            settings.limits.of_input,
            settings.languages,
        )
        assert process.stdin
        process.stdin.write(pack(setup))
        process.stdin.close()
        return process

    async def _passes_self_test(self, reports: asyncio.StreamReader) -> bool:
        try:
            test = await asyncio.wait_for(receive_async(reports), START_SECONDS)
            problem = test.problem if test else "it crashed while starting"
        except TimeoutError:
            problem = f"it did not start within {START_SECONDS} s"
        if problem:
            self._log.error("worker failed its self-test", problem=problem)
        else:
            self._log.info("worker ready", pid=self.pid)
        return not problem

    async def _watch(self, reports: asyncio.StreamReader) -> str:
        patience = self._settings.limits.hang_seconds
        while True:
            try:
                async with asyncio.timeout(patience):
                    report = await receive_async(reports)
            except TimeoutError:
                return "hang"
            match report:
                case None:
                    return "crash"
                case Pulse() if report.stuck_seconds > patience:
                    return "hang"
                case Pulse():
                    for stream_id in self.loads.keys() & report.cpu_seconds:
                        self.loads[stream_id].measure(report.cpu_seconds[stream_id], report.seconds)
                case Released():
                    self.loads.pop(report.stream_id, None)


@asynccontextmanager
async def streams(
    connected: socket.socket,
) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    reader, writer = await asyncio.open_unix_connection(sock=connected)
    try:
        yield reader, writer
    finally:
        writer.transport.abort()
