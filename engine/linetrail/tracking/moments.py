"""A frame that the tracker still holds."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.boxes import bounds
from linetrail.geometry.ribbon import Ribbon
from linetrail.options import Selection
from linetrail.selection import keeps_place
from linetrail.tracking.changes import Change
from linetrail.tracking.strips import Pyramid
from linetrail.video.frame import Frame

FEATURES = 600


@dataclass(eq=False)
class Moment:
    """Frames that look alike share their pixels."""

    frame: Frame
    pyramid: Pyramid
    thumbnail: Array
    grey: Array  # the thumbnail's brightness
    changed: Change | None  # since the frame before
    cut: bool
    end: float  # when the next frame shows
    reported: bool = False

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def size(self) -> Size:
        return self.frame.size

    @cached_property
    def features(self) -> tuple[Array, Array | None]:
        """Corners of the thumbnail that can be recognised anywhere: places and descriptors."""
        finder = cv2.ORB.create(
            FEATURES, nlevels=5, edgeThreshold=15, patchSize=21, fastThreshold=10
        )
        corners, descriptors = finder.detectAndCompute(self.grey, None)
        return np.array([corner.pt for corner in corners]) + 0.5, descriptors


def is_searched(ribbon: Ribbon, moment: Moment, selection: Selection) -> bool:
    """Whether a line is in the picture, and where the user wants text."""
    box = bounds(ribbon.polygon, moment.size)
    return box[0] < box[2] and box[1] < box[3] and keeps_place(box, selection, *moment.size)
