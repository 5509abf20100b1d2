"""Sauvola components of a sub-region, and the cascade that keeps the characters (thesis 2.3)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy
from linetrail.gestures.sub_region import SubRegion, ink_plane
from linetrail.models.stumps import Stumps

SAUVOLA_K = 0.2
SIZES = (0.25, 2.5)  # a character's height, as a share of the estimated size
PATCH = 32  # pixels: 4x4 cells of 9 directions make the 144 values of HOG
HOG_CLIP = 0.2  # the usual L2-Hys normalisation
NEAR_MISS = 1.0  # a level's margin; a component that fails by less may still continue a line
USUAL_MARGIN = 1.5  # of a character at the first level
MOST_COMPONENTS = 400  # nearest the gesture; bounds the time that noise can take


@dataclass(frozen=True, eq=False)
class Component:
    """`grey` and `mask` cover its box and one more pixel all round. Its ink is the darker."""

    left: int
    top: int
    grey: Array
    mask: Array

    @property
    def width(self) -> int:
        return int(self.mask.shape[1] - 2)

    @property
    def height(self) -> int:
        return int(self.mask.shape[0] - 2)

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @lazy
    def points(self) -> Array:
        return np.argwhere(self.mask)[:, ::-1] + (self.left - 0.5, self.top - 0.5)

    @lazy
    def ink(self) -> float:
        return float(self.grey[self.mask].mean())

    @lazy
    def background(self) -> float:
        return float(self.grey[~self.mask].mean())

    @lazy
    def _depths(self) -> Array:
        return cv2.distanceTransform(self.mask.astype(np.uint8), cv2.DIST_L2, 3)

    @lazy
    def stroke_widths(self) -> Array:
        is_ridge = self._depths >= cv2.dilate(self._depths, np.ones((3, 3), np.uint8))
        return np.asarray(2 * self._depths[is_ridge & self.mask])

    def heuristics(self) -> list[float]:
        """Equations 2.4 to 2.8, and the stroke width's variance."""
        area, strokes = int(self.mask.sum()), self.stroke_widths
        return [
            max(self.width / self.height, self.height / self.width),
            area / (self.width * self.height),
            int((self._depths[self.mask] <= 1).sum()) / area,
            (self.background + 1) / (self.ink + 1),
            strokes.mean() / (self.width + self.height),
            strokes.var() / strokes.mean() ** 2,
        ]


def textures(components: Sequence[Component]) -> Array:
    """A row of HOG for each: 4x4 cells of 9 directions, normalised together."""
    patches = np.array(
        [cv2.resize(c.grey, (PATCH, PATCH), interpolation=cv2.INTER_AREA) for c in components], "f"
    )
    dx, dy = np.zeros((2, *patches.shape), "f")
    dx[:, :, 1:-1] = patches[:, :, 2:] - patches[:, :, :-2]
    dy[:, 1:-1] = patches[:, 2:] - patches[:, :-2]
    directions = (np.arctan2(dy, dx) * (9 / np.pi) + 9.0001).astype(int) % 9
    quarters = np.arange(PATCH) * 4 // PATCH
    cells = 16 * np.arange(len(patches))[:, None, None] + 4 * quarters[:, None] + quarters
    sums = np.bincount((9 * cells + directions).ravel(), np.hypot(dx, dy).ravel(), 144 * len(dx))
    rows = sums.reshape(-1, 144)
    rows = (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-5)).clip(max=HOG_CLIP)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-5))


def find_components(region: SubRegion, middle: Array) -> tuple[list[Component], list[Component]]:
    """The dark components and the light ones, of about the estimated size."""
    x, y = middle.clip(0, np.array(region.image.shape[1::-1]) - 1).astype(int)
    reach = round(region.size) + 1
    near = np.s_[max(y - reach, 0) : y + reach, max(x - 2 * reach, 0) : x + 2 * reach]
    grey = ink_plane(region.image, near)
    # Sauvola's threshold expects ink and paper to span the range, which faint text does not.
    low, high = np.percentile(grey[near], (3, 97))
    gain = 160 / max(high - low, 30)
    grey = np.clip((grey - (low + high) / 2) * gain + 128, 0, 255).astype(np.uint8)
    return _dark_components(grey, region.size, middle), _dark_components(~grey, region.size, middle)


def _dark_components(grey: Array, size: float, middle: Array) -> list[Component]:
    window = (round(size * 0.75) * 2 + 1,) * 2
    mean = cv2.boxFilter(grey, cv2.CV_32F, window)
    spread = np.sqrt((cv2.sqrBoxFilter(grey, cv2.CV_32F, window) - mean**2).clip(0))
    ink = grey < mean * (1 + SAUVOLA_K * (spread / 128 - 1))
    _, labels, boxes, centres = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    labels, grey = np.pad(labels, 1), np.pad(grey, 1, "edge")
    heights = boxes[:, cv2.CC_STAT_HEIGHT] / size
    fits = (heights >= SIZES[0]) & (heights <= SIZES[1])
    nearest = np.argsort(np.hypot(*(centres - middle).T))
    found = []
    for label in nearest[fits[nearest] & (nearest > 0)][:MOST_COMPONENTS]:
        x, y, width, height, _ = boxes[label].tolist()
        box = np.s_[y : y + height + 2, x : x + width + 2]
        found.append(Component(x, y, grey[box], labels[box] == label))
    return found


def characters(
    components: list[Component], cascade: Mapping[str, Stumps]
) -> dict[Component, float]:
    """Those that pass both levels or nearly so, each with its margin: mostly the second level's."""
    if not components:
        return {}
    first = cascade["heuristics"].margins(np.array([c.heuristics() for c in components]))
    passed = first > -NEAR_MISS
    if not (components := list(compress(components, passed))):
        return {}
    margins = cascade["texture"].margins(textures(components)) + (first[passed] - USUAL_MARGIN) / 2
    return {c: float(m) for c, m in zip(components, margins, strict=True) if m > -2 * NEAR_MISS}
