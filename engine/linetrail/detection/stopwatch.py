"""Time spent in each stage."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import thread_time


class Stopwatch:
    """Counts this thread's CPU time, which other streams and a busy machine do not inflate."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._since = thread_time()

    def lap(self, stage: str) -> None:
        """Charge a stage with the time since the last lap."""
        now = thread_time()
        self.add({stage: now - self._since})
        self._since = now

    def add(self, seconds: Mapping[str, float]) -> None:
        for stage, more in seconds.items():
            self.seconds[stage] = self.seconds.get(stage, 0.0) + more

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        """Charge a stage with a block's time, less what other stages are charged within it."""
        started = thread_time() - sum(self.seconds.values())
        yield
        self.add({stage: max(thread_time() - sum(self.seconds.values()) - started, 0.0)})
