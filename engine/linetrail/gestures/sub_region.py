"""The level, reduced strip of a picture that holds the wanted line (thesis, eq. 2.1 and 2.3)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.pixels import resized
from linetrail.geometry.transforms import project
from linetrail.options import Gesture

TEXT_SIZE = 28  # pixels: how thick the text is in the strip
LARGEST_ZOOM = 2.5
REACH = 40  # thicknesses each way along the line
SAMPLES = 4  # each way, for a pixel of a much reduced picture; reading all would be slow
INCREMENT = 3.0  # thicknesses each way across it


@dataclass(frozen=True)
class Estimate:
    """The text at a gesture, before its line is known."""

    centre: tuple[float, float]
    size: float  # its thickness, in pixels
    angle: float  # radians, clockwise from level

    def is_like(self, other: Estimate) -> bool:
        """Whether the two would cut much the same strip."""
        return (
            abs(math.log(self.size / other.size)) < 0.25
            and abs(math.sin(self.angle - other.angle)) < 0.07
            and math.dist(self.centre, other.centre) < 2 * self.size
        )


@dataclass(frozen=True, eq=False)
class SubRegion:
    image: Array
    from_picture: Array  # 3x3
    size: float  # the estimated thickness, in the strip's pixels

    @classmethod
    def cut(cls, picture: Array, estimate: Estimate, increment: float = INCREMENT) -> SubRegion:
        scale = min(TEXT_SIZE / estimate.size, LARGEST_ZOOM)
        cos, sin = math.cos(estimate.angle) * scale, math.sin(estimate.angle) * scale
        matrix = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        matrix[:2, 2] = -project(np.array(estimate.centre), matrix)
        corners = project(_corners(*picture.shape[1::-1]), matrix)
        wanted = np.array([REACH, increment]) * estimate.size * scale
        low = np.maximum(corners.min(axis=0), -wanted)
        width, height = np.maximum(np.minimum(corners.max(axis=0), wanted) - low, 1).astype(int)
        matrix[:2, 2] -= low
        return cls(warp(picture, matrix, (width, height)), matrix, estimate.size * scale)

    @property
    def to_picture(self) -> Array:
        return np.linalg.inv(self.from_picture)

    def stroke(self, gesture: Gesture) -> Array:
        """The gesture's two ends in the strip."""
        return project(np.array([gesture.start, gesture.end or gesture.start]), self.from_picture)


def ink_plane(picture: Array, near: tuple[slice, slice]) -> Array:
    """The picture along the axis in which its colours differ most in one part. Grey hides some."""
    colours = picture[near].reshape(-1, 3).astype(np.float32)
    colours -= colours.mean(axis=0)
    axis = np.linalg.eigh(colours.T @ colours)[1][:, -1]
    axis /= np.abs(axis).sum()
    return cv2.transform(picture, np.r_[axis, -255 * axis.clip(max=0).sum()][None])


def warp(picture: Array, matrix: Array, size: tuple[int, int]) -> Array:
    """Warp by a similarity, without aliasing, and reading only the part that shows."""
    shown = project(_corners(*size), np.linalg.inv(matrix))
    extent = np.array(picture.shape[1::-1])
    left, top = low = np.clip(shown.min(axis=0) - 1, 0, extent - 1).astype(int)
    right, bottom = np.clip(shown.max(axis=0) + 2, low + 1, extent).astype(int)
    part = picture[top:bottom, left:right]
    scale = min(math.hypot(matrix[0, 0], matrix[0, 1]), 1)
    width, height = (max(round(side * scale), 1) for side in part.shape[1::-1])
    step_x, step_y = part.shape[1] / width, part.shape[0] / height
    if min(step_x, step_y) > SAMPLES:
        part = cv2.resize(part, (width * SAMPLES // 2, height * SAMPLES // 2))
    to_picture = np.array([[step_x, 0, left], [0, step_y, top], [0, 0, 1]])
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])  # OpenCV counts from pixels' middles
    affine = (np.linalg.inv(half) @ matrix @ to_picture @ half)[:2]
    return cv2.warpAffine(
        resized(part, (width, height)), affine, size, borderMode=cv2.BORDER_REPLICATE
    )


def _corners(width: int, height: int) -> Array:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)
