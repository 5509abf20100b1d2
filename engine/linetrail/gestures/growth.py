"""Grows a line from the characters under a gesture (thesis 2.4)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from linetrail.detection import DetectedLine
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.gestures.components import Component, characters, find_components
from linetrail.gestures.sub_region import SubRegion
from linetrail.models.stumps import Stumps

SEED_REACH = 0.5  # sizes from the gesture
STROKE_DIFFERENCE = 0.7  # of the seeds' stroke width
FIRST_GAP = 0.75  # thicknesses: stands in for the widest gap until the line has a wider one
WIDEST_GAP = 2.0
INSIDE_SHARE = 0.6  # of a character's ink must lie between the two parallel lines
BORDER_SLACK = 0.1  # thicknesses
MARGIN = 0.02  # thicknesses around the ink, as people draw a line's box
TALLEST = 1.6  # thicknesses of the line so far
MOST_SEEDS = 3
WEAK_INSIDE_SHARE, WEAK_GAP = 0.9, 0.5  # for a component that the cascade narrowly refused
USUAL_MISS = 0.5  # thicknesses from the gesture to the line's middle
LEAST_MERIT = 1.8  # less is not text


@dataclass(frozen=True)
class Borders:
    """The two parallel lines y = slope * x + top, and y = slope * x + bottom."""

    slope: float
    top: float
    bottom: float

    @classmethod
    def enclosing(cls, line: list[Component]) -> Borders:
        slope = 0.0
        if len(line) >= 3:
            xs = [(c.left + c.right) / 2 for c in line]
            ys = [(c.top + c.bottom) / 2 for c in line]
            spread = np.cov(xs, ys)
            slope = float(spread[0, 1] / (spread[0, 0] + line[0].height ** 2))  # shrunk to level
        heights = np.concatenate([c.points for c in line]) @ (-slope, 1)
        return cls(slope, heights.min() - 0.5, heights.max() + 0.5)

    @property
    def thickness(self) -> float:
        return self.bottom - self.top

    def share_inside(self, candidate: Component) -> float:
        """Equation 2.14."""
        heights = candidate.points @ (-self.slope, 1)
        slack = BORDER_SLACK * self.thickness
        return float(np.mean((heights >= self.top - slack) & (heights <= self.bottom + slack)))


def grown_lines(
    region: SubRegion, stroke: Array, cascade: Mapping[str, Stumps]
) -> Iterator[DetectedLine]:
    """The dark and light lines at the stroke, in the sub-region's pixels."""
    for components in find_components(region, stroke.mean(axis=0)):
        margins = characters(components, cascade)
        for line in _lines(margins, stroke, region.size):
            ribbon = _outline(line)
            merit = _evidence(line, margins, ribbon.thickness) * _fit(ribbon, stroke)
            if merit > LEAST_MERIT:
                yield DetectedLine(ribbon, merit / (merit + LEAST_MERIT))


def _evidence(line: list[Component], margins: Mapping[Component, float], thickness: float) -> float:
    """The characters' margins, each in proportion to how much of the line it fills."""
    return sum(
        margins[c] * (c.height / thickness) ** 2 * min(max(c.width / c.height, 0.7), 2)
        for c in line
    )


def _fit(ribbon: Ribbon, stroke: Array) -> float:
    """1 where the stroke lies on the line's middle, and towards 0 as it misses."""
    along, off = ribbon.locate(stroke)
    beyond = np.maximum(-along, along - ribbon.length).clip(0)
    return float(np.exp(-((np.hypot(off, beyond) / ribbon.thickness / USUAL_MISS) ** 2)).mean())


def _outline(line: list[Component]) -> Ribbon:
    borders = Borders.enclosing(line)
    xs = np.array([min(c.left for c in line), max(c.right for c in line)], float)
    centre = np.stack([xs, borders.slope * xs + (borders.top + borders.bottom) / 2], axis=1)
    return Ribbon.around(centre, borders.thickness).padded(MARGIN, MARGIN)


def _lines(
    margins: Mapping[Component, float], stroke: Array, size: float
) -> Iterator[list[Component]]:
    """A line from each character at the stroke that no earlier line took."""
    along = np.linspace(stroke[0], stroke[1], 21)

    def miss(c: Component) -> float:
        return float(np.maximum((c.left, c.top) - along, along - (c.right, c.bottom)).max(1).min())

    seeds = [c for c in margins if margins[c] > 0 and miss(c) <= SEED_REACH * size]
    seeds.sort(key=lambda c: -margins[c] * min(c.height, size))
    for _ in range(MOST_SEEDS):
        if not seeds:
            return
        line = _grown(seeds[0], margins)
        seeds = [c for c in seeds if c not in line]
        yield line


def _grown(seed: Component, margins: Mapping[Component, float]) -> list[Component]:
    line = [seed]
    while True:
        borders = Borders.enclosing(line)
        ordered = sorted(line, key=lambda c: c.left)
        gaps = [b.left - a.right for a, b in pairwise(ordered)]
        reach = min(2 * max([*gaps, FIRST_GAP * borders.thickness]), WIDEST_GAP * borders.thickness)
        left, right = ordered[0].left - reach, max(c.right for c in line) + reach
        fitting = [
            c
            for c, margin in margins.items()
            if c.right > left
            and c.left < right
            and c not in line
            and c.height < TALLEST * borders.thickness
            and borders.share_inside(c) >= (INSIDE_SHARE if margin > 0 else WEAK_INSIDE_SHARE)
            and _is_next_to(c, line, reach if margin > 0 else WEAK_GAP * borders.thickness)
            and _is_similar(c, line)
        ]
        if not fitting:
            return line
        line += fitting


def _is_similar(candidate: Component, line: list[Component]) -> bool:
    """Equation 2.10, and the like test of stroke width."""
    ink, background = np.mean([(c.ink, c.background) for c in line], axis=0)
    stroke = np.mean([c.stroke_widths.mean() for c in line])
    return bool(
        abs(candidate.ink - ink) <= abs(candidate.ink - background)
        and abs(candidate.stroke_widths.mean() - stroke) <= STROKE_DIFFERENCE * stroke
    )


def _is_next_to(candidate: Component, line: list[Component], reach: float) -> bool:
    """The local constraints, equations 2.11 to 2.13."""
    gap, nearest = min(
        ((max(candidate.left - c.right, c.left - candidate.right), c) for c in line),
        key=lambda pair: pair[0],
    )
    shared_rows = min(candidate.bottom, nearest.bottom) - max(candidate.top, nearest.top)
    overlap = max(-gap, 0) * max(shared_rows, 0)
    usual = float(np.median([c.height for c in line]))
    return (
        gap < reach
        and overlap < 0.5 * candidate.width * candidate.height
        and max(candidate.width, candidate.height) > 0.5 * usual
    )
