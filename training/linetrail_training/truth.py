"""What the labels say about the things that the detector finds."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from linetrail.detection.characters import Characters
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail_training.labels import Example
from linetrail_training.scoring import Row, areas_of, match

NOT_TEXT, UNKNOWN = -1, -2
FITS, MISFITS = 0.5, 0.3  # IoU with a labelled line


def words_at(example: Example, points: Array) -> Array:
    """The labelled ribbon under each (..., 2) point, or NOT_TEXT or UNKNOWN."""
    plane = np.full(example.size[::-1], NOT_TEXT, np.int32)
    for outline in example.ignored:
        cv2.fillPoly(plane, [outline.astype(np.int32)], UNKNOWN)
    for index, ribbon in enumerate(example.ribbons):
        cv2.fillPoly(plane, [ribbon.polygon.astype(np.int32)], index)
    cells = points.astype(int).clip(0, np.array(example.size) - 1)
    return np.asarray(plane[cells[..., 1], cells[..., 0]])


def words_of_characters(example: Example, table: Characters) -> Array:
    """Labels give words, so a region is a character when it sits in one and is big enough."""
    steps = np.linspace(-0.8, 0.8, 5)
    along, across = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(steps, steps))
    under = words_at(example, table.centres + along * table.along + across * table.across)
    word = under[len(under) // 2]
    thickness = np.array([ribbon.thickness for ribbon in example.ribbons] + [1, 1])[word]
    size = np.maximum(table.widths, table.heights)
    character = ((under == word).mean(0) >= 0.8) & (word >= 0) & (size >= 0.45 * thickness)
    outside = (under != NOT_TEXT).mean(0) < 0.4
    return np.where(character, word, np.where(outside, NOT_TEXT, UNKNOWN))


def same_line(example: Example, words: Array) -> Array:
    """For (m, 2) words: 1 if they share a line, 0 if not, NaN if nobody can say."""
    lines = np.array([*example.line_numbers, UNKNOWN, NOT_TEXT])[words]
    answers = ((lines[:, 0] == lines[:, 1]) & (lines[:, 0] >= 0)).astype(float)
    doubtful = {frozenset(gap.words) for gap in example.gaps if not gap.sure}
    unsure = np.array([frozenset(pair) in doubtful for pair in words.tolist()], bool)
    answers[unsure | ((words == UNKNOWN).any(1) & (words != NOT_TEXT).all(1))] = np.nan
    return np.asarray(answers)


def visible_regions(example: Example) -> list[Row]:
    """Synthetic lines run past the picture's edge, and only what shows can be found."""
    shown = shapely.clip_by_rect(areas_of(example.regions), 0, 0, *example.size)
    largest = (max(shapely.get_parts(area), key=shapely.area, default=area) for area in shown)
    return [
        region | {"polygon": shapely.get_coordinates(part)}
        for region, part in zip(example.regions, largest, strict=True)
    ]


def are_right(example: Example, ribbons: Sequence[Ribbon]) -> Array:
    """1 for each right line, 0 for each wrong one, NaN for those on unreadable text."""
    outcome = match(
        [{"polygon": ribbon.polygon} for ribbon in ribbons], visible_regions(example), example.level
    )
    answers = np.full(len(ribbons), np.nan)
    answers[list(outcome.right)], answers[outcome.wrong] = 1, 0
    return answers


def best_overlaps(ribbons: Sequence[Ribbon], labels: Sequence[Ribbon]) -> Array:
    """Each ribbon's highest IoU with any label."""
    ours, theirs = (np.array([r.shape for r in group], object) for group in (ribbons, labels))
    common = shapely.area(shapely.intersection(ours[:, None], theirs[None]))
    either = shapely.area(ours)[:, None] + shapely.area(theirs) - common
    return np.asarray((common / np.maximum(either, 1e-9)).max(1, initial=0))


def fit_lines(example: Example, ribbons: Sequence[Ribbon]) -> Array:
    """As `are_right`, for rival outlines: each is judged as if it were the only one."""
    fits = best_overlaps(ribbons, example.lines)
    unreadable = shapely.union_all(areas_of([{"polygon": p} for p in example.ignored]))
    excused = np.array([(unreadable & r.shape).area > 0.3 * r.shape.area for r in ribbons], bool)
    return np.where(fits > FITS, 1, np.where((fits < MISFITS) & ~excused, 0, np.nan))
