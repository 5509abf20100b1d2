"""A line as a tilted rectangle, and which lines lie next to each other."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linetrail.events import Point, Polygon

SQUARE = 1.5  # thicknesses: a shorter line, such as one character, shows no direction
PARALLEL = math.cos(math.radians(12))
PITCH = 2.3  # mean thicknesses between the middles of a block's rows, at the most
SAME_ROW = 0.5  # of the greater thickness, between middles
WIDEST_SPACE = 5.0  # thicknesses between the cells of a row
SIZE_RATIO = 1.7  # between outlines in one font, with and without ascenders and descenders
SMALL_PRINT = 2.6  # the ratio of a row to its translation, its ruby or a role under a name


class Pose(NamedTuple):
    x: float
    y: float
    dx: float  # the unit vector along the line
    dy: float
    length: float
    thickness: float

    @classmethod
    def of(cls, polygon: Polygon) -> Pose:
        half = len(polygon) // 2
        (ax, ay), (bx, by) = polygon[0], polygon[half - 1]
        (cx, cy), (ex, ey) = polygon[half], polygon[-1]
        dx, dy = (bx + cx - ax - ex) / 2, (by + cy - ay - ey) / 2
        length = max(math.hypot(dx, dy), 1.0)
        thickness = max((math.hypot(ax - ex, ay - ey) + math.hypot(bx - cx, by - cy)) / 2, 1.0)
        x, y = (ax + bx + cx + ex) / 4, (ay + by + cy + ey) / 4
        if abs(dy) > abs(dx) and length < SQUARE * thickness:
            return cls(x, y, 1.0, 0.0, thickness, length)
        return cls(x, y, dx / length, dy / length, length, thickness)

    @property
    def tilt(self) -> float:
        """How far one end lies off the other's row or column of pixels, in thicknesses."""
        return min(abs(self.dx), abs(self.dy)) * self.length / self.thickness

    def offset(self, x: float, y: float) -> Point:
        """How far a point is along the line from its middle, and across it toward the next row."""
        x, y = x - self.x, y - self.y
        return x * self.dx + y * self.dy, y * self.dx - x * self.dy

    def around(self, points: Sequence[Point]) -> Polygon:
        """The rectangle with this tilt that holds the points."""
        along, across = zip(*(self.offset(*point) for point in points), strict=True)
        return self.rectangle(min(along), min(across), max(along), max(across))

    def rectangle(self, left: float, top: float, right: float, bottom: float) -> Polygon:
        """The corners in the picture of a rectangle whose edges are given as offsets."""
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
        x, y, dx, dy = self.x, self.y, self.dx, self.dy
        return tuple(
            (round(x + a * dx - b * dy, 1), round(y + a * dy + b * dx, 1)) for a, b in corners
        )


class Placing(NamedTuple):
    """Where one line is from another, in pixels, in the directions of the longer."""

    along: float
    across: float
    gap: float | None  # thicknesses between two parts of a row; None for two rows
    extent: float  # their lengths together


def neighbours(poses: Sequence[Pose]) -> list[tuple[int, int, Placing]]:
    """The pairs of lines that could be parts of one row, or rows that follow each other."""
    if len(poses) < 2:
        return []
    x, y, dx, dy, length, thickness = np.array(poses).T
    is_longer = length[:, None] >= length
    ux, uy = np.where(is_longer, dx[:, None], dx), np.where(is_longer, dy[:, None], dy)
    to_x, to_y = x - x[:, None], y - y[:, None]
    along, across = to_x * ux + to_y * uy, to_y * ux - to_x * uy
    thick, thin = np.maximum.outer(thickness, thickness), np.minimum.outer(thickness, thickness)
    extent, shorter = np.add.outer(length, length), np.minimum.outer(length, length)
    gap = abs(along) - extent / 2
    cosine = np.outer(dx, dx) + np.outer(dy, dy)
    is_parallel = (cosine > PARALLEL) | (shorter < SQUARE * thick)
    in_row = abs(across) < SAME_ROW * thick
    beside = in_row & (thick < SIZE_RATIO * thin) & (-thick < gap) & (gap < WIDEST_SPACE * thick)
    stacked = ~in_row & (thick < SMALL_PRINT * thin) & (gap < -0.3 * shorter)
    stacked &= abs(across) < PITCH * (thick + thin) / 2
    pairs = []
    for i, j in np.argwhere(np.triu(is_parallel & (beside | stacked), 1)).tolist():
        space = float(gap[i, j] / thick[i, j]) if beside[i, j] else None
        placing = Placing(float(along[i, j]), float(across[i, j]), space, float(extent[i, j]))
        pairs.append((i, j, placing))
    return pairs
