"""Takes the tracker's place in a stream that wants only its fields."""

from __future__ import annotations

from linetrail.events import Event, FrameResult, GraphCounts, Kind
from linetrail.geometry.ribbon import Ribbon
from linetrail.video import Frame


class IdleTracker:
    """Answers each frame with no lines, so that receivers still see the stream advance."""

    graph = GraphCounts()

    @property
    def seconds(self) -> dict[str, float]:
        return {}

    def kinds(self) -> dict[int, Kind]:
        return {}

    def update(self, frame: Frame) -> list[Event]:
        return [FrameResult(frame.index, frame.time, *frame.size, (), frame.wall_time)]

    def follow(self, ribbon: Ribbon) -> None:
        """There is no line to follow."""

    def interrupt(self) -> list[Event]:
        return []

    def finish(self) -> list[Event]:
        return []
