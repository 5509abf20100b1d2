"""One look at a line: its straightened pixels, and which way round they read."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.events import Crop
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY
from linetrail.reading.recogniser import STRIP_HEIGHT, Reading, Recogniser

MARGIN_ALONG = 0.3  # thicknesses; an outline can stop short of a full stop or a thin "I"
MARGIN_ACROSS = 0.18
MAX_CROP_HEIGHT = 192
CROP_QUALITY = 95
LEVEL_BIAS = 0.1  # of confidence: level text is seldom upside down, though "906" reads both ways


def with_margins(ribbon: Ribbon) -> Ribbon:
    return ribbon.padded(MARGIN_ALONG, MARGIN_ACROSS)


def at_height(strip: Array, height: int = STRIP_HEIGHT) -> Array:
    width = max(round(strip.shape[1] * height / len(strip)), 1)
    return cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class View:
    strip: Array  # BGR; at least STRIP_HEIGHT high, and more where the line is
    is_level: bool

    @classmethod
    def of(cls, ribbon: Ribbon, image: Array, matrix: Array = IDENTITY) -> View:
        """`matrix` takes the ribbon's display pixels to those of the image."""
        padded = with_margins(ribbon)
        height = int(np.clip(padded.thickness, STRIP_HEIGHT, MAX_CROP_HEIGHT))
        width = max(round(padded.length * height / padded.thickness), 1)
        dx, dy = ribbon.centre[-1] - ribbon.centre[0]
        return cls(padded.moved(matrix).straighten(image, height, width), bool(dx > abs(dy)))

    @property
    def focus(self) -> float:
        """How steep the strokes' edges are for their contrast, in the direction that is worse."""
        grey = cv2.cvtColor(at_height(self.strip), cv2.COLOR_BGR2GRAY)
        middle = grey[STRIP_HEIGHT // 5 : -STRIP_HEIGHT // 5]
        slopes = (cv2.Sobel(middle, cv2.CV_32F, *way).std() for way in ((1, 0), (0, 1)))
        return float(min(slopes) / (middle.std() + 1))

    def read(self, recogniser: Recogniser, turned: bool) -> Reading:
        return recogniser.read(at_height(self._facing(turned)))

    def read_either_way(
        self, recogniser: Recogniser, among_upright: bool = False
    ) -> tuple[Reading, bool]:
        """The better reading, and whether the strip had to be turned by half a circle for it.

        Columns of upright characters need no third way: the network reads them lying down.
        """
        forward = self.read(recogniser, turned=False)
        bias = LEVEL_BIAS * self.is_level
        if forward.is_sure or forward.confidence + bias >= 1:
            return forward, False
        backward = self.read(recogniser, turned=True)
        turned = backward.is_legible and backward.confidence > forward.confidence + bias
        if forward.script or (among_upright and self.is_level):
            turned &= backward.is_sure  # upside down, anything may look like a few Latin letters
        return (backward, True) if turned else (forward, False)

    def crop(self, turned: bool) -> Crop:
        quality = [cv2.IMWRITE_JPEG_QUALITY, CROP_QUALITY]
        return Crop(cv2.imencode(".jpg", self._facing(turned), quality)[1].tobytes())

    def _facing(self, turned: bool) -> Array:
        return cv2.rotate(self.strip, cv2.ROTATE_180) if turned else self.strip
