"""Caps the frames that are analysed."""

from __future__ import annotations

import math

from linetrail.video.frame import Frame


def slot_of(time: float, duration: float, fps: float) -> int:
    """The latest multiple of `1 / fps` that is nearer to this frame than to the next."""
    return math.floor(time * fps + min(duration * fps, 1) / 2 + 1e-4)


class RateCap:
    """Keeps the frame nearest to each multiple of `1 / fps`, wherever in the video it begins."""

    def __init__(self, fps: float | None) -> None:
        self._fps = fps
        self._used: int | None = None  # the latest multiple that has had its frame

    def keeps(self, frame: Frame) -> bool:
        if self._fps is None:
            return True
        slot = slot_of(frame.time, frame.duration, self._fps)
        if self._used is not None and slot <= self._used:
            return False
        # A camera at just this rate jitters across the slots, and misses one before each double.
        self._used = slot - 1 if self._used == slot - 2 else slot
        return True
