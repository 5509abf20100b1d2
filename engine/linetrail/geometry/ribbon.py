"""The shape of a text line: a centre line with a thickness at each of its points."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise, starmap

import cv2
import numpy as np
import shapely

from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy
from linetrail.geometry.transforms import project


def unit(vectors: Array) -> Array:
    """Scale each (x, y) vector to length 1. Zero vectors stay zero."""
    lengths = np.hypot(vectors[..., 0], vectors[..., 1])
    return np.asarray(vectors / np.maximum(lengths, 1e-9)[..., None])


def arc_lengths(points: Array) -> Array:
    """Distance along an (n, 2) polyline at each of its points."""
    steps = points[1:] - points[:-1]
    return np.concatenate([[0.0], np.cumsum(np.hypot(steps[:, 0], steps[:, 1]))])


def interpolate(at: Array, known: Array, points: Array) -> Array:
    """`np.interp` for (n, 2) points."""
    pairs = np.ascontiguousarray(points, float).view(complex)[:, 0]
    return np.asarray(np.interp(at, known, pairs)).view(float).reshape(*at.shape, 2)


@dataclass(frozen=True, eq=False)
class Ribbon:
    """Two matching (n, 2) edges; n is 2 for a straight line.

    Walking from the first point to the last, `top` is on the left hand. Pixel (0, 0) covers
    the square from (0, 0) to (1, 1).
    """

    top: Array
    bottom: Array

    @classmethod
    def around(cls, centre: Array, thickness: Array | float) -> Ribbon:
        """Thicken an (n, 2) centre line by one thickness, or by one for each point."""
        straight = len(centre) == 2
        tangents = unit(
            centre[1:] - centre[:1] if straight else np.gradient(centre, axis=0, edge_order=2)
        )
        up = tangents[:, ::-1] * (1, -1) * np.reshape(thickness, (-1, 1)) / 2
        return cls(centre + up, centre - up)

    @lazy
    def centre(self) -> Array:
        return np.asarray((self.top + self.bottom) / 2)

    @lazy
    def middle(self) -> Array:
        return np.asarray(self.centre.sum(axis=0) / len(self.centre))

    @lazy
    def tips(self) -> tuple[complex, complex]:
        """The ends of the centre line, as x + iy."""
        centre = self.centre.tolist()
        return complex(*centre[0]), complex(*centre[-1])

    @lazy
    def thicknesses(self) -> Array:
        return np.asarray(np.hypot(*(self.top - self.bottom).T))

    @lazy
    def thickness(self) -> float:
        return sum(map(math.dist, self.top.tolist(), self.bottom.tolist())) / len(self.top)

    @lazy
    def length(self) -> float:
        return sum(starmap(math.dist, pairwise(self.centre.tolist())))

    @property
    def aspect(self) -> float:
        """Its length in thicknesses."""
        return self.length / self.thickness

    @lazy
    def polygon(self) -> Array:
        """The (2n, 2) outline, clockwise from the start of the top edge."""
        return np.concatenate([self.top, self.bottom[::-1]])

    @lazy
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        xs, ys = self.polygon.T.tolist()
        return min(xs), min(ys), max(xs), max(ys)

    @lazy
    def area(self) -> float:
        is_straight = len(self.top) == 2
        return cv2.contourArea(self.polygon.astype(np.float32)) if is_straight else self.shape.area

    @property
    def is_bent(self) -> bool:
        """Whether it turns so far that going straight on from its ends would mislead."""
        return math.dist(self.centre[0], self.centre[-1]) < 0.95 * self.length

    @property
    def is_convex(self) -> bool:
        """True only for a straight line's four corners. Far cheaper than asking shapely."""
        if len(self.top) > 2:
            return False
        corners = [complex(x, y) for x, y in self.polygon.tolist()]
        sides = [corners[i] - corners[i - 1] for i in range(4)]
        return all((sides[i - 1].conjugate() * sides[i]).imag > 1 for i in range(4))

    @lazy
    def shape(self) -> shapely.Geometry:
        """The outline as a valid area, for measuring overlaps."""
        outline = shapely.polygons(self.polygon)
        if self.is_convex:
            return outline
        return shapely.make_valid(outline, method="structure", keep_collapsed=False)

    def rows_inside(self, points: Array) -> Array:
        """The rows of the (n, 2) points that lie in the outline."""
        outline = self.polygon
        rows = np.flatnonzero(((points >= outline.min(0)) & (points <= outline.max(0))).all(1))
        return np.asarray(rows[shapely.contains_xy(shapely.polygons(outline), points[rows])])

    def moved(self, matrix: Array) -> Ribbon:
        """The same ribbon seen through a 3x3 homography."""
        return Ribbon(project(self.top, matrix), project(self.bottom, matrix))

    def reversed(self) -> Ribbon:
        """The same outline, walked from its other end."""
        return Ribbon(self.bottom[::-1], self.top[::-1])

    def from_left_or_top(self) -> Ribbon:
        """Start at the left end, or at the top end of a line that is nearly vertical."""
        dx, dy = self.centre[-1] - self.centre[0]
        backwards = dy < 0 if abs(dy) > 2 * abs(dx) else dx < 0
        return self.reversed() if backwards else self

    def resampled(self, count: int) -> Ribbon:
        """The same ribbon with `count` evenly spaced points on each edge."""
        along = arc_lengths(self.centre)
        at = np.linspace(0, along[-1], count)
        return Ribbon(interpolate(at, along, self.top), interpolate(at, along, self.bottom))

    def between(self, start: float, end: float) -> Ribbon:
        """The part between two distances along the centre line, with as many points."""
        along = arc_lengths(self.centre)
        at = np.linspace(max(start, 0), min(end, along[-1]), len(along))
        return Ribbon(interpolate(at, along, self.top), interpolate(at, along, self.bottom))

    def stretched(self, start: float, end: float) -> Ribbon:
        """As `between`, but an end that lies beyond the ribbon's own is reached straight on."""
        if len(self.top) == 2:
            shares = np.array([[start], [end]]) / max(self.length, 1e-9)
            across = (self.top - self.bottom) / 2
            centre = self.centre[0] + shares * (self.centre[1] - self.centre[0])
            across = across[0] + shares.clip(0, 1) * (across[1] - across[0])
            return Ribbon(centre + across, centre - across)
        part = self.between(min(start, self.length - 1e-3), max(end, 1e-3))
        reach = np.zeros(part.top.shape)
        reach[0] = unit(self.centre[0] - self.centre[1]) * max(-start, 0)
        reach[-1] = unit(self.centre[-1] - self.centre[-2]) * max(end - self.length, 0)
        return Ribbon(part.top + reach, part.bottom + reach)

    def locate(self, points: Array) -> tuple[Array, Array]:
        """How far along the centre line (n, 2) points lie, also past its ends, and how far off."""
        steps = self.centre[1:] - self.centre[:-1]
        headings, offsets = unit(steps), points[:, None] - self.centre[:-1]
        along = (offsets * headings).sum(2)
        clipped = along.clip(0, np.hypot(*steps.T)) if len(steps) > 1 else along
        rows = np.arange(len(points))
        nearest = np.hypot(*(offsets - clipped[..., None] * headings).T).argmin(0)
        along, clipped = along[rows, nearest], clipped[rows, nearest]
        is_past = np.where(along < 0, nearest == 0, nearest == len(steps) - 1)
        along = np.where(is_past, along, clipped)
        off = np.hypot(*(offsets[rows, nearest] - along[:, None] * headings[nearest]).T)
        return along + arc_lengths(self.centre)[nearest], off

    def span(self, other: Ribbon) -> tuple[float, float]:
        """From where to where along this ribbon another one lies."""
        if len(self.top) > 2:
            along = self.locate(other.resampled(9).centre)[0].tolist()
        else:
            start, end = self.tips
            points = (complex(x, y) for x, y in other.centre.tolist())
            along = [((point - start) / (end - start or 1)).real * self.length for point in points]
        return min(along), max(along)

    def padded(self, along: float, across: float) -> Ribbon:
        """Grow each end and each side by a share of the thickness. Negative shares shrink."""
        spread = (self.top - self.bottom) * across
        if not along:
            return Ribbon(self.top + spread, self.bottom - spread)
        centre, reach = self.centre.tolist(), np.zeros(spread.shape)
        for end, inner in (0, 1), (-1, -2):
            (x, y), (inner_x, inner_y) = centre[end], centre[inner]
            scale = along * self.thickness / max(math.hypot(x - inner_x, y - inner_y), 1e-9)
            reach[end] = (x - inner_x) * scale, (y - inner_y) * scale
        return Ribbon(self.top + spread + reach, self.bottom - spread + reach)

    def grid(self, width: int, height: int) -> Array:
        """Where each pixel of a straightened strip lies in the picture: (height, width, 2)."""
        along = arc_lengths(self.centre)
        at = (np.arange(width) + 0.5) * (along[-1] / width)
        top = interpolate(at, along, self.top).astype(np.float32)
        bottom = interpolate(at, along, self.bottom).astype(np.float32)
        down = (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height
        return np.asarray(top.ravel() + (bottom - top).ravel() * down).reshape(height, width, 2)

    def straighten(self, image: Array, height: int, width: int | None = None) -> Array:
        """Cut the line out as a level strip, which keeps its proportions unless `width` is set."""
        width = width or max(round(self.length * height / self.thickness), 1)
        width = min(width, 8000)  # remap takes at most 32,767 columns
        oversampling = min(max(int(self.thickness / height + 0.5), 1), 4)  # against aliasing
        grid = self.grid(width * oversampling, height * oversampling) - np.float32(0.5)
        strip = cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA))
