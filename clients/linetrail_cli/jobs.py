"""Engines in processes of their own, as one process can use only one core for tracking.

A `ProcessPoolExecutor` would not do: it cannot hand results back as they come, and one crash in a
decoder would fail every other video in it.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from pathlib import Path
from types import SimpleNamespace

from linetrail.errors import InputError, LinetrailError
from linetrail.events import Event
from linetrail.options import Options
from linetrail_cli.process import STOP_SIGNALS, set_up

EngineSettings = tuple[Path | None, int, str | None]
STOP = END = None


class Jobs:
    """Each thread that tracks gets a process, and keeps it for its next video."""

    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings
        self._by_thread: dict[int, _Job] = {}
        self._warnings: dict[str, logging.LogRecord] = {}

    def track(
        self, source: str, options: Options, stop: threading.Event
    ) -> Generator[Event, None, None]:
        thread = threading.get_ident()
        job = self._by_thread.pop(thread, None) or _Job(self._settings)
        try:
            error = yield from job.track(source, options, stop, self._warn_once)
        except BaseException:
            job.close()
            raise
        self._by_thread[thread] = job
        if error:
            raise error

    def close(self) -> None:
        for job in self._by_thread.values():
            job.close()

    def _warn_once(self, record: logging.LogRecord) -> None:
        """Every process says the same about its models."""
        if self._warnings.setdefault(record.getMessage(), record) is record:
            logging.getLogger(record.name).handle(record)


class _Job:
    def __init__(self, settings: EngineSettings) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, settings))
        with theirs:
            self._process.start()

    def track(
        self,
        source: str,
        options: Options,
        stop: threading.Event,
        warn: Callable[[logging.LogRecord], None],
    ) -> Generator[Event, None, LinetrailError | None]:
        was_told = False
        try:
            self._pipe.send((source, options))
            while not isinstance(answer := self._pipe.recv(), LinetrailError | None):
                if stop.is_set() and not was_told:
                    was_told = True
                    self._pipe.send(STOP)
                if isinstance(answer, logging.LogRecord):
                    warn(answer)
                else:
                    yield answer
        except (EOFError, ConnectionError):
            self._process.join()
            raise InputError(
                f"the process that was tracking it died with status {self._process.exitcode}; "
                "if memory ran out, give fewer --jobs"
            ) from None
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


def _work(pipe: Connection, settings: EngineSettings) -> None:
    """Answers each (source, options) with events and warnings, and then an error or `END`."""
    for number in STOP_SIGNALS:  # a terminal sends them to every process, but the command decides
        signal.signal(number, signal.SIG_IGN)
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    set_up()
    logging.getLogger("linetrail").addHandler(QueueHandler(SimpleNamespace(put_nowait=pipe.send)))
    from linetrail.pipeline.engine import Engine

    engine, stop = None, threading.Event()
    with suppress(EOFError, ConnectionError):  # the command has gone
        while (task := pipe.recv()) is not STOP:
            try:
                engine = engine or Engine(*settings)
                source, options = task
                for event in engine.track(source, options, stop):
                    pipe.send(event)
                    if pipe.poll():
                        stop.set()
            except LinetrailError as error:
                pipe.send(error)
            else:
                pipe.send(END)
