"""Has a character changed? The test that tells "Gate 12" from "Gate 13".

New text takes ink away and puts ink down inside the line. A passing object or a moving background
can do either, but it comes from outside, so it does the same to the margins.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.ribbon import Array
from linetrail.tracking.ink import MARGIN_ROWS, ROWS, SIDE_ROWS
from linetrail.tracking.template import Match, Template

LINE_ROWS = np.s_[SIDE_ROWS - 2 : SIDE_ROWS + ROWS + 2]
WINDOW = np.ones(ROWS * 3 // 4)  # columns over which changes add up: about one character
INK_SHORTFALL = 0.35  # of the contrast: a pixel this near the ink's level is ink
FLIP = 0.45  # of the contrast: a pixel that changes this much has become, or stopped being, ink
FAINTEST = 12.0  # grey levels of contrast below which a change cannot be told from noise
RESTING_PIXELS = 4.0  # the least that changes between two digits, such as 5 and 6
MOVING_PIXELS = 9.0  # of a moving line, not counting what a shift of one pixel explains
LEGIBLE_THICKNESS = 18.0  # pixels
NEIGHBOURS = np.ones((3, 3), np.uint8)
MARGIN_WEIGHT = 3  # a flip in the margin excuses this many inside the line
QUIET = 0.05  # of the contrast: mean change of a margin across which nothing has passed


@dataclass(frozen=True)
class Comparison:
    rewritten: bool
    background_moved: bool  # along most of the line


SAME = Comparison(rewritten=False, background_moved=False)


def compare(template: Template, before: Match, after: Match, resting: bool) -> Comparison:
    """Compare the last whole view of a line with a later one."""
    ink = template.ink_indexes
    old_level, old_contrast = _levels(before.values, ink, template.rim_indexes)
    new_level, new_contrast = _levels(after.values, ink, template.rim_indexes)
    contrast = max(old_contrast, new_contrast)
    if min(old_contrast, new_contrast) < max(FAINTEST, 0.4 * contrast):
        return SAME
    # A fade moves the ink and leaves the background; a change of light moves both.
    raw = after.values - before.values
    for inside in (before.inside, after.inside, template.inside):
        if inside is not None:
            raw *= inside
    drift = new_level - old_level
    change = raw - np.clip(raw, min(drift, 0), max(drift, 0))
    stir = np.abs(change[MARGIN_ROWS]).sum(axis=0) / (len(MARGIN_ROWS) * contrast)
    background_moved = 2 * int(np.count_nonzero(stir > 2 * QUIET)) > len(stir)
    least = RESTING_PIXELS if resting else MOVING_PIXELS
    # Compression garbles small text, and the strip enlarges the damage.
    least *= max(LEGIBLE_THICKNESS / (template.ribbon.thickness * template.scale), 1) ** 2
    if np.count_nonzero(np.abs(change[LINE_ROWS]) > FLIP * contrast) < least:
        return Comparison(False, background_moved)

    was_ink = before.values > old_level - INK_SHORTFALL * old_contrast
    is_ink = after.values > new_level - INK_SHORTFALL * new_contrast
    gone, come = was_ink & (change < -FLIP * contrast), is_ink & (change > FLIP * contrast)
    if not resting:
        gone &= cv2.dilate(after.values, NEIGHBOURS) < new_level - INK_SHORTFALL * new_contrast
        come &= cv2.dilate(before.values, NEIGHBOURS) < old_level - INK_SHORTFALL * old_contrast
    lost, gained = _unexcused(gone, template.ink), _unexcused(come, ~template.ink)
    rewritten = bool(((np.minimum(lost, gained) >= least / 2) & (lost + gained >= 2 * least)).any())
    if resting and not rewritten:
        stirred = np.convolve(stir, WINDOW, "same") / len(WINDOW)
        calm = cv2.dilate(stirred[None], np.ones((1, ROWS), np.uint8))[0] < QUIET
        # With nothing passing, a stroke more or less is a change too: 8 to 9, or 0 to 8.
        rewritten = bool((calm & (lost + gained >= least)).any())
    return Comparison(rewritten, background_moved)


def _levels(values: Array, ink: Array, rim: Array) -> tuple[float, float]:
    """The ink's brightness, and how far it stands above what borders it."""
    inks, rims = np.sort(values.take(ink)), np.sort(values.take(rim))
    level = float(inks[len(inks) * 3 // 4])
    return level, level - float(rims[len(rims) // 4])


def _unexcused(flips: Array, expected: Array) -> Array:
    """Flips in the line around each column, less those that the margins account for."""
    inside = np.convolve((flips & expected)[LINE_ROWS].sum(axis=0), WINDOW, "same")
    outside = np.convolve(flips[MARGIN_ROWS].sum(axis=0), WINDOW, "same")
    nearby = cv2.dilate(outside[None], np.ones((1, 2 * ROWS), np.uint8))[0]
    return np.asarray(inside - MARGIN_WEIGHT * nearby)
