"""Array helpers that video, detection and tracking share."""

import cv2
import numpy as np

from linetrail.ribbon import Array

Size = tuple[int, int]  # width, height


def resized(image: Array, size: Size) -> Array:
    """Halve, then interpolate: as smooth as INTER_AREA, which is slow at other ratios."""
    while image.shape[1] >= 1.9 * size[0] and image.shape[0] >= 1.9 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def shift(x: float, y: float) -> Array:
    """The 3x3 matrix that moves points by (x, y)."""
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])
