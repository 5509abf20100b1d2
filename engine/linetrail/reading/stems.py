"""Tells I from l by its height: in most typefaces a capital is a little shorter than b, d or l."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.reading.characters import Character

ASCENDERS = "bdhkl"
ZOOM = 4  # rows for each of the strip's, which measures heights to a fraction of a pixel
REACH = 7  # pixels from a character's position to its stem
AGREEMENT = 0.02  # between the heights of a line's ascenders
SHORTER = 0.89, 0.968  # the heights that a capital can have, as shares of theirs
MEASURED = ("I", 0.6), ("l", 0.4)  # blur can shorten a stem, so other views keep their say


def with_measured_capitals(characters: list[Character], strip: Array) -> list[Character]:
    """Make an `l` that begins a word, or follows a capital, an `I` if it is as short as one."""
    befores = [" " if c.is_spaced else c.symbol for c in characters]
    doubtful = [
        i
        for i, (before, c) in enumerate(zip([" ", *befores], characters, strict=False))
        if c.symbol == "l" and not before.islower() and before not in "I'’"
    ]
    tall = [i for i, c in enumerate(characters) if c.symbol in ASCENDERS and i not in doubtful]
    if not doubtful or len(tall) < 2:
        return characters
    grey = cv2.resize(cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY), None, fx=1, fy=ZOOM)
    _, light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    xs = np.array([c.position for c in characters]) * strip.shape[1]
    shapes = [_letter_shapes(ink) for ink in (light, 1 - light)]
    letters = max(shapes, key=lambda found: np.count_nonzero(_heights(found, xs, REACH)))
    heights = _heights(letters, xs[tall], REACH)
    heights = heights[heights > 0]
    usual = np.median(heights) if len(heights) else 0.0
    if np.count_nonzero(abs(heights - usual) < AGREEMENT * usual) < max(2, 0.7 * len(heights)):
        return characters
    _, width, height = letters.T
    bars = letters[(abs(height / usual - 1) < 0.15) & (width < 0.6 * height)]
    shares = _heights(bars, xs[doubtful], 2 * REACH) / usual
    capitals = np.array(doubtful)[(SHORTER[0] < shares) & (shares < SHORTER[1])]
    return [replace(c, choices=MEASURED) if i in capitals else c for i, c in enumerate(characters)]


def _letter_shapes(ink: Array) -> Array:
    """The middle, width and height of each, in the strip's pixels."""
    _, _, stats, middles = cv2.connectedComponentsWithStats(ink)
    _, top, width, height, _ = stats.T
    is_letter = (top > 0) & (top + height < len(ink)) & (height > len(ink) / 4)
    shapes = np.stack([middles[:, 0], width, height / ZOOM], axis=1)
    return np.asarray(shapes[is_letter & (width < 1.2 * height / ZOOM)])


def _heights(shapes: Array, xs: Array, reach: float) -> Array:
    """Of the shape nearest to each position, or 0."""
    if not len(shapes):
        return np.zeros(len(xs))
    distances = abs(shapes[:, 0] - xs[:, None])
    return np.where(distances.min(axis=1) < reach, shapes[distances.argmin(axis=1), 2], 0)
