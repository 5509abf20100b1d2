"""A frame at the size at which it is analysed."""

from __future__ import annotations

from dataclasses import replace

import cv2

from linetrail.ribbon import Array
from linetrail.tracking.geometry import Size
from linetrail.video.frame import Frame, Orientation

MAX_ANALYSIS_PIXELS = 1920 * 1088  # larger frames are reduced to this before anything else
SMALLEST_LEVEL = 16  # pixels on the shorter side


def analysis_size(size: Size) -> Size:
    if size[0] * size[1] <= MAX_ANALYSIS_PIXELS:
        return size
    scale = (1920 * 1080 / (size[0] * size[1])) ** 0.5
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def thumbnail_size(size: Size) -> Size:
    """Small enough to compare in a tenth of a millisecond, large enough to show a digit change."""
    step = 4 if max(size) >= 1000 else 2 if max(size) >= 400 else 1
    return max(size[0] // step, 1), max(size[1] // step, 1)


class View:
    """A BGR picture and its halvings. Frames that look the same share one view."""

    def __init__(self, frame: Frame) -> None:
        self.size = analysis_size(frame.size)
        self.image = frame.bgr(self.size)
        self._levels = [self.image]

    def level(self, halvings: int) -> tuple[Array, float]:
        """The picture halved so many times, or as often as it can be, and its scale."""
        while len(self._levels) <= halvings and min(self._levels[-1].shape[:2]) >= SMALLEST_LEVEL:
            last = self._levels[-1]
            height, width = last.shape[0] // 2, last.shape[1] // 2
            self._levels.append(cv2.resize(last[: 2 * height, : 2 * width], (width, height)))
        halvings = min(halvings, len(self._levels) - 1)
        return self._levels[halvings], 0.5**halvings

    def standing_for(self, frame: Frame) -> Frame:
        """The frame with this view's pixels, so that the decoder's can be freed."""
        return replace(frame, pixels=self.image, orientation=Orientation())
