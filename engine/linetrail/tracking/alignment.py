"""Where a line is, to a fraction of a pixel.

A template holds the direction of each edge of the line's strokes. Directions survive blur, fades,
noise and whatever happens behind a caption, while other text scores near zero.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linetrail.geometry import Array, Span
from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import Ribbon, unit
from linetrail.geometry.transforms import IDENTITY, magnification, shift
from linetrail.tracking.ink import ink_channel, ink_mask
from linetrail.tracking.strips import END_COLUMNS, Grid, Pyramid, Strip

CELL_COLUMNS = 11  # about one character: the unit in which a line is seen or hidden
MAX_EDGES = 1000
FAINTEST_EDGE = 0.12  # of an edge's own strength; anything weaker counts for less
NOISE_EDGE = 8.0  # Sobel units (a step of two grey levels), likewise
STIFFNESS = 0.01  # resists turning, shearing and scaling where the strokes barely show them
ROUGH_SCORE = 0.6  # a worse match than this is first of all shifted,
ROUGH_STIFFNESS = 10  # by resisting so many times harder
SEARCH_STEP = 2.0  # strip pixels to one pixel of the coarse search
MAX_CORRECTIONS = 6
SETTLED = 0.4  # strip pixels: a correction this small needs no second look
AT_REST = 0.2  # strip pixels: a line that seems to move less than this has not moved

# Agreement of edge directions: 1 for the same view, about 0.1 for other text.
HOPELESS = 0.12  # too low for alignment to start from
LONG_LINE_SEEN = 0.42  # short lines need more, as they match by chance more easily
CELL_SEEN = 0.35
CELL_SURE = 0.65


@dataclass(frozen=True, eq=False)
class Match:
    """A picture seen through a template at one pose."""

    pose: Array  # 3x3, from the template's frame to this one
    strip: Strip  # taken within a fraction of a pixel of that pose
    values: Array  # the strip, with bright strokes
    cells: list[float]  # agreement from -1 to 1 in each cell that is in the picture
    weights: Array  # how much each edge should count when aligning
    score: float  # agreement over all visible edges

    @lazy
    def is_found(self) -> bool:
        """Whether the line's strokes are here: all of them roughly, or some of them surely."""
        if not self.cells:
            return False
        if self.score > LONG_LINE_SEEN + 0.25 / len(self.cells) ** 0.5:
            return True
        sure = [cell for cell in self.cells if cell > CELL_SURE]
        return len(sure) >= max(2, len(self.cells) / 4) and sum(sure) > 0.8 * len(sure)

    @property
    def is_whole(self) -> bool:
        return self.is_found and min(self.cells) > CELL_SEEN


class Template:
    """A line as one frame shows it. Poses lead from that frame's pixels to another's."""

    def __init__(self, pyramid: Pyramid, ribbon: Ribbon, shown: Span = (0.0, 1.0)) -> None:
        """`shown` has the shares of its length between which nothing hides the line."""
        self.ribbon, self.shown = ribbon, shown
        self.grid = Grid(ribbon)
        self.middle = ribbon.middle
        strip = Strip(pyramid, self.grid, IDENTITY)
        self.channel = ink_channel(strip)
        self.values = self.channel.of(strip)
        self.inside = strip.inside
        self.ink = ink_mask(self.values)
        if self.inside is not None:
            self.ink &= self.inside
        columns = self.grid.between(*shown)
        self.ink[:, : max(columns.start - 2, 0)] = self.ink[:, columns.stop + 2 :] = False
        self._pick_edges()

    @property
    def is_blank(self) -> bool:
        return len(self._edges) < 10

    def match(self, pyramid: Pyramid, pose: Array) -> Match:
        strip = Strip(pyramid, self.grid, pose)
        values, inside = self.channel.of(strip), strip.inside
        dx, dy = (gradient.take(self._edges) for gradient in _gradients(values))
        along = dx * self._direction[0] + dy * self._direction[1]
        agreement = along / np.maximum(np.sqrt(dx * dx + dy * dy), self._floor)
        weights = self._weights if inside is None else self._weights * inside.take(self._edges)
        count = len(self._cell_weights)
        mass = self._cell_weights if inside is None else np.bincount(self._cell, weights, count)
        sums = np.bincount(self._cell, weights * agreement, count)
        cells = sums / np.maximum(mass, 1e-6)
        trusted = weights * (np.maximum(cells, 0) ** 2).astype(np.float32).take(self._cell)
        score = float(sums.sum() / max(mass.sum(), 1e-6))
        return Match(
            pose, strip, values, cells[mass > self._least_cell_weight].tolist(), trusted, score
        )

    def aligned(self, match: Match, resting: bool = False) -> Match:
        """The match, corrected until it stops improving. A `resting` line ignores a tremor."""
        for attempt in range(MAX_CORRECTIONS):
            if match.score < HOPELESS:
                break
            pose, moved = self._correction(match)
            stays = resting and not attempt
            if moved < (AT_REST if stays else 1e-3):
                break
            if moved < SETTLED and not stays:
                return replace(match, pose=pose)
            corrected = self.match(match.strip.pyramid, pose)
            if corrected.score <= match.score:
                break
            match = corrected
        return match

    def search(self, pyramid: Pyramid, pose: Array, along: float, across: float) -> Match:
        """The best fit within so many display pixels along and across the line. Nearer wins."""
        patch, to_own = self._patch
        pixel = self.grid.step * SEARCH_STEP * magnification(pose)
        reach_x, reach_y = (
            min(max(round(along / pixel), 2), 400),
            min(max(round(across / pixel), 2), 40),
        )
        matrix = pose @ to_own @ shift(-reach_x, -reach_y)
        size = patch.shape[1] + 2 * reach_x, patch.shape[0] + 2 * reach_y
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        planes = [
            cv2.warpAffine(image, (to_level @ matrix)[:2], size, None, flags, cv2.BORDER_REPLICATE)
            for plane in range(1 if self.channel.mix is None else 3)
            for image, to_level in [pyramid.level(plane, pixel)]
        ]
        values = self.channel.mixed(cv2.merge(planes))
        values -= cv2.blur(values, (5, 5))
        # Limiting the contrast stops one hard edge from outweighing a faint line.
        values /= cv2.blur(np.abs(values), (7, 7)) + 1
        fits = cv2.matchTemplate(values, patch, cv2.TM_CCORR)
        xs, ys = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in fits.shape[::-1])
        x, y = _peak(fits * (1 - 0.15 * (xs + ys[:, None])))
        found = pose @ shift(*(to_own[:2, :2] @ (x - reach_x, y - reach_y)))
        return self.aligned(self.match(pyramid, found))

    def _correction(self, match: Match) -> tuple[Array, float]:
        """An inverse-compositional Lucas-Kanade step: the new pose, and the strip pixels moved."""
        descent, detail, to_local = self._descent
        weighted = descent * match.weights
        hessian = (weighted @ descent.T).astype(np.float64)
        stiffness = STIFFNESS * (1 if match.score > ROUGH_SCORE else ROUGH_STIFFNESS)
        scale = hessian[0, 0] + hessian[1, 1] + 1e-6
        hessian.flat[::9] += np.multiply([1e-4, 1e-4, *[stiffness] * 4, 1e-6, 1e-6], scale)
        seen = _band_pass(match.values).take(self._edges)
        x, y, a, b, c, d, _, gain = np.linalg.solve(hessian, weighted @ seen).tolist()
        if gain < 0.02 * detail:
            return match.pose, 0.0
        x, y, a, b, c, d = (-value / gain for value in (x, y, a, b, c, d))
        moved = math.hypot(abs(x) + abs(a) + abs(b), abs(y) + abs(c) + abs(d))
        if moved > 4:  # beyond what a gradient can tell
            return match.pose, 0.0
        linear = np.array([[a, b], [c, d]]) @ to_local * self.grid.step
        update = np.eye(3)
        update[:2, :2] += linear
        update[:2, 2] = np.array([x, y]) * self.grid.step - linear @ self.middle
        return match.pose @ update, moved

    def _pick_edges(self) -> None:
        dx, dy = _gradients(self.values)
        strength = np.sqrt(dx * dx + dy * dy)  # cv2.magnitude varies with memory alignment
        near_ink = cv2.dilate(self.ink.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        candidates = np.flatnonzero(near_ink if self.inside is None else near_ink & self.inside)
        strengths = strength.take(candidates)
        typical = float(np.sort(strengths)[len(strengths) * 3 // 4]) if len(strengths) else 0.0
        edges = candidates[strengths > max(0.4 * typical, NOISE_EDGE)]
        if len(edges) > MAX_EDGES:
            edges = edges[np.linspace(0, len(edges) - 1, MAX_EDGES).astype(int)]
        self._edges = edges
        self._strength = strength.take(edges)
        self._direction = np.stack([dx.take(edges), dy.take(edges)]) / self._strength
        self._floor = np.maximum(FAINTEST_EDGE * self._strength, NOISE_EDGE)
        self._weights = np.minimum(self._strength / max(typical, 1.0), 1)
        count = max(round(self.grid.columns / CELL_COLUMNS), 1)
        column = edges % self.values.shape[1] - END_COLUMNS
        self._cell = np.clip(column * count // self.grid.columns, 0, count - 1)
        self._cell_weights = np.bincount(self._cell, self._weights, count)
        self._least_cell_weight = 0.3 * self._cell_weights.mean()

    @lazy
    def _descent(self) -> tuple[Array, float, Array]:
        """How each edge's value answers to six affine parameters, an offset and a gain."""
        detail = _band_pass(self.values)
        du, dv = (gradient.take(self._edges) / 8 for gradient in _gradients(detail))
        grid = self.grid.points.reshape(-1, 2)
        points = grid.take(self._edges, 0)
        along = unit(grid.take(self._edges + 1, 0) - points)
        across = unit(grid.take(self._edges + self.values.shape[1], 0) - points)
        gx, gy = (along * du[:, None] + across * dv[:, None]).T
        extent = np.abs((self.grid.rim - self.middle) @ self._axes.T).max(axis=0)
        to_local = self._axes / extent[:, None]
        u, v = to_local @ (points - self.middle).T
        level = detail.take(self._edges)
        size = float(np.abs(level).mean()) + 1e-3
        columns = [gx, gy, gx * u, gx * v, gy * u, gy * v, np.full_like(gx, size), level]
        return np.array(columns, np.float32) / size, size, to_local

    @lazy
    def _axes(self) -> Array:
        """Unit rows along and across the line's chord."""
        x, y = unit(self.ribbon.centre[-1] - self.ribbon.centre[0])
        return np.array([[x, y], [-y, x]]) if x or y else IDENTITY[:2, :2]

    @lazy
    def _patch(self) -> tuple[Array, Array]:
        """A coarse, unstraightened picture of the strokes, and its pixels' own coordinates."""
        pixel = self.grid.step * SEARCH_STEP
        near_ink = cv2.dilate(self.ink.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        near_ink |= not near_ink.any()
        places = self.grid.points[near_ink] @ self._axes.T / pixel
        origin = places.min(axis=0)
        x, y = np.rint(places - origin).astype(int).T
        shape = int(y.max()) + 1, int(x.max()) + 1
        index, size = y * shape[1] + x, shape[0] * shape[1]
        detail = _band_pass(self.values)[near_ink]
        sums = np.bincount(index, detail - detail.mean(), size)
        patch = sums / np.maximum(np.bincount(index, minlength=size), 1)
        to_own = np.eye(3)
        to_own[:2, :2] = self._axes.T * pixel
        return patch.reshape(shape).astype(np.float32), to_own @ shift(*origin)


def _peak(surface: Array) -> tuple[float, float]:
    """Where a surface is highest, to a fraction of a pixel."""
    x, y = cv2.minMaxLoc(surface)[3]

    def between(values: Array, at: int) -> float:
        if not 0 < at < len(values) - 1:
            return at
        left, top, right = values[at - 1 : at + 2].tolist()
        return float(at + (right - left) / (2 * (2 * top - left - right) + 1e-9))

    return between(surface[y], x), between(surface[:, x], y)


def _gradients(values: Array) -> tuple[Array, Array]:
    return cv2.Sobel(values, -1, 1, 0), cv2.Sobel(values, -1, 0, 1)


def _band_pass(values: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(values, (3, 3), 0) - cv2.blur(values, (7, 7)))
