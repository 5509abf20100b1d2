"""Runs the work in this process or on a server, behind the same two methods."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from linetrail.errors import OptionError
from linetrail.events import Detection, Event
from linetrail.options import Options
from linetrail_cli.jobs import EngineSettings, Jobs
from linetrail_cli.process import STOP_SIGNALS

if TYPE_CHECKING:
    from linetrail.pipeline.engine import Engine
    from linetrail_client import Client

STOP_SECONDS = 2.0  # how long Ctrl-C waits for a source that has fallen silent
ROOM_SECONDS = 30.0  # how long a batch waits for a full server that is serving none of it


class VideoBackend(Protocol):
    def track(
        self, source: str, options: Options, stop: threading.Event, /
    ) -> Generator[Event, None, None]: ...


@contextmanager
def open_backend(
    server: str | None, models: Path | None, threads: int | None, reader_model: str | None
) -> Iterator[Local | Remote]:
    if threads is not None and threads < 1:
        raise OptionError("--threads must be 1 or more")
    with handling_signals(signal.default_int_handler):
        if server is None:
            yield Local((models, threads or 1, reader_model))
            return
        if models or threads or reader_model:
            raise OptionError("a server's operator chooses --models, --threads and --reader-model")
        from linetrail_client import Client

        with Client(server) as client:
            yield Remote(client)


class Local:
    def __init__(self, settings: EngineSettings) -> None:
        self._settings = settings

    @cached_property
    def engine(self) -> Engine:
        from linetrail.pipeline.engine import Engine

        return Engine(*self._settings)

    def detect(self, picture: str | bytes, options: Options) -> Detection:
        from linetrail.video import load_picture

        return self.engine.detect(load_picture(picture), options)

    @contextmanager
    def for_videos(self, jobs: int) -> Iterator[VideoBackend]:
        with closing(Jobs(self._settings)) if jobs > 1 else nullcontext(self.engine) as backend:
            yield backend


class Remote:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._heard_at: float | None = None  # by any of a batch's streams

    def detect(self, picture: str | bytes, options: Options) -> Detection:
        return self._client.detect(picture, options)

    @contextmanager
    def for_videos(self, jobs: int) -> Iterator[VideoBackend]:
        self._heard_at = time.monotonic() if jobs > 1 else None
        yield self

    def track(
        self, source: str, options: Options, stop: threading.Event
    ) -> Generator[Event, None, None]:
        """A batch may itself be what fills the server, so it waits for room while it is served."""
        from linetrail_client.errors import Code, ServerError

        has_begun = False
        while True:
            try:
                for event in self._client.track(source, options, stop=stop):
                    has_begun, self._heard_at = True, self._heard_at and time.monotonic()
                    yield event
                return
            except ServerError as error:
                is_served = self._heard_at and time.monotonic() < self._heard_at + ROOM_SECONDS
                if has_begun or error.code != Code.RESOURCE_EXHAUSTED or not is_served:
                    raise


def picture_at(location: str) -> str | bytes:
    return sys.stdin.buffer.read() if location == "-" else location


@contextmanager
def interrupt_between_frames() -> Iterator[threading.Event]:
    """Put off Ctrl-C until the open tracks have been ended and written. A second one is prompt."""
    stop = threading.Event()
    reminder = threading.Timer(STOP_SECONDS, _press_ctrl_c)
    reminder.daemon = True

    def on_signal(*_: object) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()
        reminder.start()

    with handling_signals(on_signal):
        try:
            yield stop
        finally:
            reminder.cancel()
    if stop.is_set():
        raise KeyboardInterrupt


def _press_ctrl_c() -> None:
    if sys.platform == "win32":  # where os.kill would terminate the process
        signal.raise_signal(signal.SIGINT)
    else:  # raise_signal would reach only this thread, and leave the main one in its wait
        os.kill(os.getpid(), signal.SIGINT)


@contextmanager
def handling_signals(handler: Callable[..., Any]) -> Iterator[None]:
    """A polite request to terminate, or a closed terminal, deserves the same care as Ctrl-C."""
    # nohup has the last word on a closed terminal.
    numbers = [
        n for n in STOP_SIGNALS if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN
    ]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
