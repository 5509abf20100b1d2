"""Several views of a small line, laid exactly on each other, show what noise hides in each."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.reading.view import View, at_height

SAME_VIEW = 0.85  # correlation
ENOUGH = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
HALF = np.diag([0.5, 0.5, 1]).astype(np.float32)  # strips are aligned at half size


def stacked(views: Sequence[View]) -> tuple[View, int]:
    """The mean of the first view and those that can be aligned with it, and how many they are."""
    first, *others = (at_height(view.strip) for view in views)
    layers = [first, *(layer for other in others if (layer := _aligned(other, first)) is not None)]
    return View(np.mean(layers, axis=0).astype(np.uint8), views[0].is_level), len(layers)


def _aligned(strip: Array, model: Array) -> Array | None:
    size = model.shape[1::-1]
    strip = cv2.resize(strip, size)
    greys = [cv2.pyrDown(cv2.cvtColor(s, cv2.COLOR_BGR2GRAY)) for s in (model, strip)]
    try:
        fit, matrix = cv2.findTransformECC(
            greys[0], greys[1], np.eye(3, dtype=np.float32), cv2.MOTION_HOMOGRAPHY, ENOUGH
        )
    except cv2.error:  # its way of saying that they have nothing in common
        return None
    if fit < SAME_VIEW:
        return None
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    matrix = np.linalg.inv(HALF) @ matrix @ HALF
    return cv2.warpPerspective(strip, matrix, size, None, flags, cv2.BORDER_REPLICATE)
