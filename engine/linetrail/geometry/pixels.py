"""Resizing pictures, and weighing their colours."""

import cv2
import numpy as np

from linetrail.geometry import Array, Size

GREY_WEIGHTS = np.array([0.114, 0.587, 0.299])  # of blue, green and red


def resized(image: Array, size: Size) -> Array:
    """Halve, then interpolate: as smooth as INTER_AREA, which is slow at other ratios."""
    while image.shape[1] >= 1.9 * size[0] and image.shape[0] >= 1.9 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return image if image.shape[1::-1] == size else cv2.resize(image, size)


def at_height(strip: Array, height: int) -> Array:
    if len(strip) == height:
        return strip
    width = max(round(strip.shape[1] * height / len(strip)), 1)
    return cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA)
