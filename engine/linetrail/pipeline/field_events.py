"""Puts the values of a stream's fields among its other events."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator

from linetrail.detection import Detector
from linetrail.detection.stopwatch import Stopwatch
from linetrail.events import Event, FieldValue, FrameResult, Gap, Summary
from linetrail.fields import FieldWatch
from linetrail.options import Options
from linetrail.reading import Recogniser
from linetrail.video import Frame


class FieldEvents:
    """A recording's value comes just before its frame's result, so either may wait for the other.

    On live video, neither waits.
    """

    def __init__(self, options: Options, detector: Detector, recogniser: Recogniser) -> None:
        self._watches = [
            FieldWatch(field, detector, recogniser, options.fps) for field in options.fields
        ]
        self._is_live = options.live
        self._values: list[FieldValue] = []
        self._others: deque[Event] = deque()
        self.stopwatch = Stopwatch()

    def update(self, frame: Frame) -> None:
        with self.stopwatch.timing("fields"):
            for watch in self._watches:
                self._values += watch.update(frame)

    def finish(self, lost_at: float | None = None) -> None:
        """Decide on every frame so far. From `lost_at` on, the values are unknown."""
        with self.stopwatch.timing("fields"):
            for watch in self._watches:
                self._values += watch.finish(lost_at)

    def among(self, events: Iterable[Event]) -> Iterator[Event]:
        self._others += events
        self._values.sort(key=lambda value: value.time)
        undecided_since = min(watch.undecided_since for watch in self._watches)
        if self._is_live:
            yield from self._values_until(math.inf)
        while self._others:
            match self._others[0]:
                case FrameResult(time=time) if time >= undecided_since and not self._is_live:
                    return
                case FrameResult(time=time) | Gap(start=time):
                    yield from self._values_until(time)
                case Summary():
                    yield from self._values_until(math.inf)
            yield self._others.popleft()

    def _values_until(self, time: float) -> Iterator[FieldValue]:
        while self._values and self._values[0].time <= time:
            yield self._values.pop(0)
