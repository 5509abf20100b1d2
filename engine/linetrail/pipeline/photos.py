"""The pixels behind sightings, whose crops are cut long after their frames have passed."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from linetrail.events import Crop, Event, FrameResult, Polygon
from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy
from linetrail.geometry.pixels import resized
from linetrail.geometry.ribbon import Ribbon
from linetrail.video import Frame

QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 90]
MARGIN = 0.2  # of the block's shorter side
CROP_HEIGHTS = 48, 720  # pixels
SCENE_SIDE, SCENE_QUALITY = 1280, [cv2.IMWRITE_JPEG_QUALITY, 70]


@dataclass(frozen=True, eq=False)
class JpegPhoto:
    """A whole frame. It may be held for hours, so it is compressed."""

    jpeg: bytes = field(repr=False)

    def cut(self, polygon: Polygon) -> Crop:
        corners = np.array(polygon)
        block = Ribbon(corners[:2], corners[:1:-1])
        margin = MARGIN * min(block.length / block.thickness, 1)
        block = block.padded(margin, margin)
        crop = block.straighten(_pixels(self), int(np.clip(block.thickness, *CROP_HEIGHTS)))
        return Crop(cv2.imencode(".jpg", crop, QUALITY)[1].tobytes())

    @lazy
    def scene(self) -> Crop:
        pixels = _pixels(self)
        height, width = pixels.shape[:2]
        scale = min(SCENE_SIDE / max(width, height), 1)
        small = resized(pixels, (max(round(width * scale), 1), max(round(height * scale), 1)))
        return Crop(cv2.imencode(".jpg", small, SCENE_QUALITY)[1].tobytes())


@lru_cache(maxsize=1)  # the blocks of a page end together
def _pixels(photo: JpegPhoto) -> Array:
    return np.asarray(cv2.imdecode(np.frombuffer(photo.jpeg, np.uint8), cv2.IMREAD_COLOR))


class HeldFrames:
    """The frames whose results have not passed yet."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()

    def add(self, frame: Frame) -> None:
        self._frames.append(frame)

    def photograph(self, index: int) -> JpegPhoto:
        frame = next(frame for frame in self._frames if frame.index == index)
        return JpegPhoto(cv2.imencode(".jpg", frame.bgr(), QUALITY)[1].tobytes())

    def release(self, events: Iterable[Event]) -> None:
        passed = max((e.frame for e in events if isinstance(e, FrameResult)), default=-1)
        while self._frames and self._frames[0].index <= passed:
            self._frames.popleft()
