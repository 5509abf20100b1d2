"""A line's pixels, cut out of a frame as a level strip."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from linetrail.events import Crop
from linetrail.geometry import Array
from linetrail.geometry.boxes import bounds
from linetrail.geometry.pixels import at_height
from linetrail.geometry.ribbon import Ribbon
from linetrail.video.frame import Frame

MARGIN_ALONG, MARGIN_ACROSS = 0.3, 0.18  # thicknesses
HEIGHT = 1 + 2 * MARGIN_ACROSS  # of a strip, in thicknesses
LONGEST = 80  # heights: longer strips are squeezed, which bounds the cost of one reading
CROP_HEIGHTS = 48, 192  # pixels
CROP_QUALITY = 95
SAME_VIEW = 0.85  # correlation
ENOUGH = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
HALF = np.diag([0.5, 0.5, 1]).astype(np.float32)  # strips are aligned at half size


def cut(frame: Frame, ribbon: Ribbon, height: int) -> Array:
    """The ribbon with a margin above and below it."""
    padded = ribbon.padded(0, MARGIN_ACROSS)
    width = max(round(min(padded.aspect, LONGEST) * height), 1)
    box = left, top, right, bottom = bounds(padded.polygon, frame.size, margin=2)
    if left == right or top == bottom:
        return np.zeros((height, width, 3), np.uint8)
    corner = left, top
    local = Ribbon(padded.top - corner, padded.bottom - corner)
    return local.straighten(frame.crop(box), height, width)


def cut_in_full(frame: Frame, ribbon: Ribbon) -> Array:
    """With all the detail that the frame has, for a second opinion or a crop."""
    height = min(max(round(HEIGHT * ribbon.thickness), CROP_HEIGHTS[0]), CROP_HEIGHTS[1])
    return cut(frame, ribbon.padded(MARGIN_ALONG, 0), height)


def as_crop(strip: Array) -> Crop:
    return Crop(cv2.imencode(".jpg", strip, [cv2.IMWRITE_JPEG_QUALITY, CROP_QUALITY])[1].tobytes())


def stacked(strips: Sequence[Array]) -> Array:
    """The mean of the first strip and those that fit it, which shows what noise hides in each."""
    first, *others = strips
    if len(first) > CROP_HEIGHTS[0]:
        return first
    layers = [first, *(layer for other in others if (layer := _aligned(other, first)) is not None)]
    return np.asarray(np.mean(layers, axis=0)).astype(np.uint8)


def stitched(strips: Sequence[Array], starts: Sequence[float]) -> Array:
    """One strip from overlapping ones that start at these positions. The first lies on top."""
    height = len(strips[0])
    parts = [
        (at_height(strip, height), round((start - min(starts)) * height))
        for strip, start in zip(strips, starts, strict=True)
    ]
    whole = np.zeros((height, max(left + part.shape[1] for part, left in parts), 3), np.uint8)
    for part, left in reversed(parts):
        whole[:, left : left + part.shape[1]] = part
    return whole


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
