"""Time spent in each stage."""

from __future__ import annotations

from time import thread_time


class Stopwatch:
    """Counts this thread's CPU time, which other streams and a busy machine do not inflate."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._since = thread_time()

    def lap(self, stage: str) -> None:
        """Charge a stage with the time since the last lap."""
        now = thread_time()
        self.seconds[stage] = self.seconds.get(stage, 0.0) + now - self._since
        self._since = now
