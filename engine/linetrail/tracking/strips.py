"""Lines as level strips of one thickness, sampled straight from the decoder's planes."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.boxes import within
from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import magnification
from linetrail.video.frame import Frame

ROWS = 16  # strip pixels across the line itself
SIDE_ROWS = 4  # more above and below it
END_COLUMNS = 20  # and before and after it: room for a space and the start of another word
MAX_COLUMNS = 2000
SMALLEST_LEVEL = 16  # pixels on the shorter side


class Pyramid:
    """A frame's planes and their halvings, made when first needed."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._levels: dict[tuple[int, int], tuple[Array, Array]] = {}

    @lazy
    def _planes(self) -> list[Array]:
        return self.frame.planes()

    def level(self, plane: int, step: float) -> tuple[Array, Array]:
        """The halving to sample every `step` display pixels, and the matrix to its indexes."""
        step *= max(self._planes[plane].shape) / max(self.frame.size)
        return self._halved(plane, max(math.floor(math.log2(max(step, 1e-3)) + 0.3), 0))

    def _halved(self, plane: int, times: int) -> tuple[Array, Array]:
        if (plane, times) not in self._levels:
            if not times:
                image = self._planes[plane]
                matrix = self.frame.to_stored(image.shape[::-1])
                matrix[:2, 2] -= 0.5
            else:
                image, matrix = self._halved(plane, times - 1)
                if min(image.shape) >= SMALLEST_LEVEL:
                    height, width = image.shape[0] // 2, image.shape[1] // 2
                    image = cv2.resize(image[: 2 * height, : 2 * width], (width, height))
                    matrix = np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]]) @ matrix
            self._levels[plane, times] = image, matrix
        return self._levels[plane, times]


class Grid:
    """Where each pixel of a line's strip lies, in the coordinates of its `ribbon`."""

    def __init__(self, ribbon: Ribbon) -> None:
        self.step = ribbon.thickness / ROWS
        self.columns = min(max(round(ribbon.length / self.step / 4) * 4, 4), MAX_COLUMNS)
        self.pitch = ribbon.length / self.columns
        padded = ribbon.padded(END_COLUMNS * self.pitch / ribbon.thickness, SIDE_ROWS / ROWS)
        self.points = padded.grid(self.columns + 2 * END_COLUMNS, ROWS + 2 * SIDE_ROWS)
        self.rim = padded.polygon

    def between(self, start: float, end: float) -> slice:
        """The columns between two shares of the line's length."""
        first, last = (max(round(END_COLUMNS + share * self.columns), 0) for share in (start, end))
        return slice(first, last)

    @lazy
    def coarse_points(self) -> Array:
        return cv2.resize(self.points, None, fx=0.5, fy=0.5)


@dataclass(frozen=True, eq=False)
class Strip:
    """A frame seen through a grid. `pose` takes the grid's coordinates to display pixels."""

    pyramid: Pyramid
    grid: Grid
    pose: Array

    @lazy
    def luma(self) -> Array:
        return self._sample(0, self.grid.points, 1)

    @lazy
    def yuv(self) -> Array:
        colours = [self._sample(plane, self.grid.coarse_points, 2) for plane in (1, 2)]
        return cv2.merge([self.luma, *(cv2.resize(c, self.luma.shape[::-1]) for c in colours)])

    @lazy
    def inside(self) -> Array | None:
        """Which pixels are in the picture; None for all."""
        width, height = self.pyramid.frame.size
        xs, ys = (self.grid.rim @ self.pose[:2, :2].T + self.pose[:2, 2]).T.tolist()
        if min(*xs, *ys) >= 0 and max(xs) <= width and max(ys) <= height:
            return None
        return within(cv2.transform(self.grid.points, self.pose[:2]), (0, 0, width, height))

    def _sample(self, plane: int, points: Array, spacing: int) -> Array:
        grid = self.grid
        # Whole octaves only: a change of level would look like a change of the text.
        zoom = 2.0 ** round(math.log2(max(magnification(self.pose), 1e-6)))
        image, to_level = self.pyramid.level(plane, spacing * grid.step * zoom)
        places = cv2.transform(points, (to_level @ self.pose)[:2])
        return cv2.remap(image, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
