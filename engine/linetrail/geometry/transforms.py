"""The 3x3 matrices that move points from one picture to another."""

from __future__ import annotations

import math

import cv2
import numpy as np

from linetrail.geometry import Array, Size

IDENTITY = np.eye(3)


def shift(x: float, y: float) -> Array:
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def rotation(centre: Array, degrees: float) -> Array:
    return np.vstack([cv2.getRotationMatrix2D(centre.tolist(), degrees, 1), (0, 0, 1)])


def scaling(source: Size, target: Size) -> Array:
    return np.diag([target[0] / source[0], target[1] / source[1], 1.0])


def magnification(affine: Array) -> float:
    return math.sqrt(abs(affine[0, 0] * affine[1, 1] - affine[0, 1] * affine[1, 0]))


def project(points: Array, matrix: Array) -> Array:
    """Map (..., 2) points through a homography."""
    if not points.size:
        return points
    row = np.asarray(points, float).reshape(1, -1, 2)
    return cv2.perspectiveTransform(row, matrix).reshape(points.shape)
