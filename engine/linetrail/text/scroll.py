"""How far a page has been scrolled, so that text from different moments can be put in order."""

from __future__ import annotations

from bisect import bisect_right
from statistics import median

from linetrail.events import FrameResult, Point

LEAST_STEP = 0.3  # pixels


class Scroll:
    def __init__(self) -> None:
        self._corners: dict[int, Point] = {}
        self._times = [float("-inf")]
        self._offsets = [0.0]

    def see(self, frame: FrameResult) -> None:
        before, self._corners = self._corners, {i.track_id: i.polygon[0] for i in frame.lines}
        steps = [
            rise
            for track_id, (x, y) in self._corners.items()
            if (was := before.get(track_id))
            and abs(rise := was[1] - y) > max(LEAST_STEP, 4 * abs(was[0] - x))
        ]
        if steps:
            self._times.append(frame.time)
            self._offsets.append(self._offsets[-1] + median(steps))

    def at(self, time: float) -> float:
        """The pixels that have gone off the top by this time."""
        return self._offsets[bisect_right(self._times, time) - 1]

    def forget_before(self, time: float) -> None:
        """Earlier times then count as this one."""
        stale = bisect_right(self._times, time) - 1
        del self._times[1 : stale + 1], self._offsets[:stale]
