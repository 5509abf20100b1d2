"""A job's connection to the front, as the worker sees it."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from linetrail_server.messages import pack, receive
from linetrail_server.refusal import Code, Refusal


def stopped() -> Refusal:
    """The front ended the job, and knows a better reason than this one."""
    return Refusal(Code.CANCELLED, "the stream was stopped")


class Link:
    def __init__(self, incoming: socket.socket, outgoing: socket.socket) -> None:
        self.stopping = threading.Event()
        self.on_stop: Callable[[], None] = lambda: None
        self.wants_previews = False
        self._incoming, self._outgoing = incoming, outgoing
        self._input = incoming.makefile("rb")
        self._sending = threading.Lock()
        self._queued: list[bytes] = []
        self._busy_since: dict[int, float] = {}  # by thread
        self._cpu_seconds: dict[int, float] = {}  # likewise
        self._cpu_reported = 0.0

    @property
    def stuck_seconds(self) -> float:
        now = time.monotonic()
        return now - min(self._busy_since.copy().values(), default=now)

    def note_cpu(self) -> None:
        """Count the calling thread's CPU time so far as this job's."""
        self._cpu_seconds[threading.get_ident()] = time.thread_time()

    def take_cpu_seconds(self) -> float:
        """What has been counted since the last call."""
        earlier, self._cpu_reported = self._cpu_reported, sum(self._cpu_seconds.copy().values())
        return self._cpu_reported - earlier

    def note_progress(self) -> None:
        """From now on, the calling thread counts as stuck unless it is `waiting`."""
        self._busy_since[threading.get_ident()] = time.monotonic()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time spent here is somebody else's slowness, and no sign of a hang."""
        was_watched = self._busy_since.pop(threading.get_ident(), None)
        try:
            yield
        finally:
            if was_watched:
                self.note_progress()

    def receive(self) -> Any:
        """The next message. Input that ends without one raises, so it can never pass for whole."""
        with self.waiting():
            message = receive(self._input)
        if message is None:
            raise stopped()
        return message

    def queue(self, message: object) -> None:
        """It goes with the next `send`."""
        with self.waiting(), self._sending:
            self._queued.append(pack(message))

    def send(self, *messages: object) -> None:
        try:
            with self.waiting(), self._sending:
                packed, self._queued = [*self._queued, *map(pack, messages)], []
                self._outgoing.sendall(b"".join(packed))
        except OSError:
            self.stop()

    def stop(self) -> None:
        self.stopping.set()
        self.on_stop()

    def close(self) -> None:
        self.on_stop = lambda: None
        with suppress(OSError):
            self._incoming.shutdown(socket.SHUT_RDWR)  # frees a decoding thread that is reading
        self._input.close()
        self._incoming.close()
        with self._sending:
            self._outgoing.close()
