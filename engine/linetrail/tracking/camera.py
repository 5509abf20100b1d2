"""How the picture as a whole has moved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.transforms import IDENTITY, magnification, scaling, shift

CORNERS, FEWEST_CORNERS = 60, 8
FLOW_WINDOW = 8  # thumbnail pixels; OpenCV is fastest on multiples of 8
FLOW_LEVELS = 3
FLOW_ERROR = 16.0  # mean grey levels between a point's window and its match
INLIER_DISTANCE, STILL_DISTANCE = 0.8, 0.06  # thumbnail pixels


@dataclass(frozen=True, eq=False)
class CameraMotion:
    """An affine 3x3 matrix over a step, and the points of its first frame that moved so."""

    matrix: Array
    witnesses: Array
    is_still: bool = False

    @classmethod
    def still(cls, witnesses: Array | None = None) -> CameraMotion:
        return cls(IDENTITY, np.empty((0, 2)) if witnesses is None else witnesses, is_still=True)

    def shows_background(self, text: Sequence[Sequence[float]]) -> bool:
        """False if it may be only the text in these boxes that moved so."""
        boxes, points = np.reshape(text, (-1, 4)), self.witnesses[:, None]
        on_text = ((points >= boxes[:, :2]) & (points <= boxes[:, 2:])).all(axis=2)
        off_text = len(points) - int(np.count_nonzero(np.any(on_text, axis=1)))
        return off_text >= max(FEWEST_CORNERS / 2, len(points) / 3)


def camera_motion(before: Array, after: Array, size: Size) -> CameraMotion | None:
    """From two grey thumbnails of a picture of this size."""
    corners = _corners(before)
    if corners is None or len(corners) < FEWEST_CORNERS:
        return None
    moved, found = optical_flow(before, after, corners, corners.copy())
    starts, ends = corners[found], moved[found]
    enlarge = scaling(before.shape[::-1], size) @ shift(0.5, 0.5)
    places = starts * enlarge.diagonal()[:2]
    still = np.abs(ends - starts).max(axis=1, initial=0) < STILL_DISTANCE
    if still.sum() > max(0.5 * len(starts), len(corners) / 5):
        return CameraMotion.still(places[still])
    if len(starts) < FEWEST_CORNERS:
        return None
    affine, inliers = cv2.estimateAffine2D(
        starts, ends, ransacReprojThreshold=INLIER_DISTANCE, maxIters=60, refineIters=1
    )
    agree = inliers.ravel() == 1
    if agree.sum() < max(FEWEST_CORNERS, len(corners) / 5):
        return None
    matrix = enlarge @ np.vstack([affine, (0, 0, 1)]) @ np.linalg.inv(enlarge)
    return CameraMotion(matrix, places[agree]) if 0.6 < magnification(affine) < 1.6 else None


def optical_flow(before: Array, after: Array, points: Array, guesses: Array) -> tuple[Array, Array]:
    """Where (n, 2) float32 points went, and which of them were found."""
    moved, status, error = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        guesses,
        winSize=(FLOW_WINDOW, FLOW_WINDOW),
        maxLevel=FLOW_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved, (status.ravel() == 1) & (error.ravel() < FLOW_ERROR)


def _corners(grey: Array) -> Array | None:
    """Found at half size, which is a quarter of the work and near enough."""
    if min(grey.shape) < 2 * FLOW_WINDOW:
        return None
    small = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
    corners = cv2.goodFeaturesToTrack(small, CORNERS, 0.005, max(small.shape) / 20)
    return None if corners is None else corners[:, 0] * 2
