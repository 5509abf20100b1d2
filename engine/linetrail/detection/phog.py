"""Stage 6's observations: a pyramid of gradient histograms in a sliding window (Sain 3.2.1)."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon

WINDOW_HEIGHT, WINDOW_WIDTH = 40, 8  # px; windows overlap by half
BINS = 8
HALF_OCTANT = 2**0.5 - 1  # as a slope
FEATURES = (1 + 4 + 16) * BINS
MARGIN = 0.1  # thicknesses; the quiet above and below a line is part of its look
FLAT = 600.0  # summed gradient under which a window counts as empty


def line_strip(image: Array, ribbon: Ribbon) -> Array:
    """The straightened line as one plane, a whole number of half windows wide."""
    wide = ribbon.padded(MARGIN, MARGIN)
    stride = WINDOW_WIDTH // 2
    width = int(np.clip(wide.length / wide.thickness * WINDOW_HEIGHT / stride, 3, 400)) * stride
    return ink_plane(wide.straighten(image, WINDOW_HEIGHT, width))


def phog_windows(strip: Array) -> Array:
    """(windows, 168) along a line's strip."""
    width = strip.shape[1]
    dx, dy = cv2.Sobel(strip, cv2.CV_32F, 1, 0), cv2.Sobel(strip, cv2.CV_32F, 0, 1)
    strength = np.sqrt(dx * dx + dy * dy)  # OpenCV's own varies with memory alignment
    # The finest cells are a quarter of the window each way, and neighbouring windows share them.
    column = np.arange(width) // (WINDOW_WIDTH // 4)
    cell = 4 * column + np.arange(WINDOW_HEIGHT)[:, None] // (WINDOW_HEIGHT // 4)
    cells = np.bincount((cell * BINS + octants(dx, dy)).ravel(), strength.ravel(), 2 * width * BINS)
    halves = cells.reshape(-1, 2, 4, BINS)
    fine = np.concatenate([halves[:-1], halves[1:]], axis=1)
    middle = fine.reshape(-1, 2, 2, 2, 2, BINS).sum((2, 4))
    levels = [level.reshape(len(fine), -1) for level in (middle.sum((1, 2)), middle, fine)]
    totals = levels[0].sum(1, keepdims=True)
    return np.asarray(np.sqrt(np.hstack(levels) / (totals + 0.3 * totals.mean() + FLAT)))


def octants(dx: Array, dy: Array) -> Array:
    """The nearest of eight directions. Comparing slopes is far cheaper than finding angles."""
    run, rise = np.abs(dx), np.abs(dy)
    octant = (rise > HALF_OCTANT * run).view(np.int8) + (run < HALF_OCTANT * rise)
    octant += (dx < 0) * (4 - 2 * octant)
    return np.asarray((octant - (dy < 0) * (2 * octant)) & (BINS - 1))


def ink_plane(strip: Array) -> Array:
    """The strip along its main axis of colour, with the ink bright, so that any colours do."""
    colours = strip.reshape(-1, 3).astype(np.float32)
    colours -= cv2.mean(strip)[:3]
    values = colours @ np.linalg.eigh(colours.T @ colours)[1][:, -1]
    plane = values.reshape(strip.shape[:2])
    return np.asarray(-plane if plane[[0, -1]].sum() > 0 else plane)
