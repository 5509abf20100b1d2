"""Upright boxes, and how ribbons overlap."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from linetrail.geometry import Array, Size, Span
from linetrail.geometry.ribbon import Ribbon

Box = tuple[int, int, int, int]  # left, top, right, bottom
FEW_PAIRS = 100  # a loop is quicker than arrays for fewer


def bounds(points: Array, size: Size, margin: float = 0.0) -> Box:
    """The box around (n, 2) points, cut to the picture. It is empty if they are outside."""
    xs, ys = points.T.tolist()
    return clipped((min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin), size)


def clipped(box: Sequence[float], size: Size) -> Box:
    return (
        min(max(math.floor(box[0]), 0), size[0]),
        min(max(math.floor(box[1]), 0), size[1]),
        min(max(math.ceil(box[2]), 0), size[0]),
        min(max(math.ceil(box[3]), 0), size[1]),
    )


def area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def touch(a: Sequence[float], b: Sequence[float]) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def hull(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def within(points: Array, box: Sequence[float]) -> Array:
    """Which of (..., 2) points lie in a box."""
    x, y = points[..., 0], points[..., 1]
    return np.asarray((x >= box[0]) & (x <= box[2]) & (y >= box[1]) & (y <= box[3]))


def common_area(a: Ribbon, b: Ribbon) -> float:
    if a is b:
        return a.area
    return float(a.shape.intersection(b.shape).area) if touch(a.box, b.box) else 0.0


def iou(a: Ribbon, b: Ribbon) -> float:
    common = common_area(a, b)
    return common / (a.area + b.area - common) if common else 0.0


def touching(first: Sequence[Ribbon], second: Sequence[Ribbon]) -> list[tuple[int, int]]:
    """The indexes of each pair whose boxes meet."""
    if len(first) * len(second) < FEW_PAIRS:
        pairs = product(enumerate(first), enumerate(second))
        return [(i, j) for (i, a), (j, b) in pairs if touch(a.box, b.box)]
    ours, theirs = np.array([r.box for r in first])[:, None], np.array([r.box for r in second])
    near = ((ours[..., :2] < theirs[:, 2:]) & (theirs[:, :2] < ours[..., 2:])).all(axis=2)
    return [(i, j) for i, j in np.argwhere(near).tolist()]


def overlaps(first: Sequence[Ribbon], second: Sequence[Ribbon]) -> list[tuple[int, int, float]]:
    """(index in first, index in second, common area) for each pair that meets."""
    pairs = touching(first, second)
    return [(i, j, common) for i, j in pairs if (common := common_area(first[i], second[j]))]


def visible_span(ribbon: Ribbon, size: Size) -> Span:
    """The part of a ribbon whose centre line lies in the picture."""
    xs, ys = ribbon.centre.T.tolist()
    if min(*xs, *ys) >= 0 and max(xs) <= size[0] and max(ys) <= size[1]:
        return 0.0, ribbon.length
    count = min(math.ceil(4 * ribbon.length / ribbon.thickness) + 2, 1000)
    inside = np.flatnonzero(within(ribbon.resampled(count).centre, (0, 0, *size)))
    first, last = inside[[0, -1]] * ribbon.length / (count - 1) if len(inside) else (0.0, 0.0)
    return float(first), float(last)
