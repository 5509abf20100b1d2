"""Thins a blob to a line of single cells, by Zhang and Suen's method."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array

# Each neighbour is one bit of a cell's code, clockwise from the one above it.
BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)


def _stays(code: int, is_second_pass: bool) -> bool:
    around = [code >> bit & 1 for bit in range(8)]
    up, right, down, left = around[::2]
    runs = sum(around[bit] > around[bit - 1] for bit in range(8))
    if is_second_pass:
        up, right, down, left = down, left, up, right
    is_inside = down and right and (up or left)
    # Lü and Wang's least of three neighbours keeps a diagonal from being eaten from its ends.
    return bool(runs != 1 or not 3 <= sum(around) <= 6 or is_inside)


PASSES = [
    np.array([_stays(code, second) for code in range(256)], np.uint8) for second in (False, True)
]


def thinned(blob: Array) -> Array:
    """Peels cells off the lower right and the upper left in turn, until none can go."""
    cells: Array = (blob > 0).astype(np.uint8)
    count = None
    while count != (count := cv2.countNonZero(cells)):
        for stays in PASSES:
            cells &= cv2.LUT(cv2.filter2D(cells, -1, BITS, borderType=cv2.BORDER_CONSTANT), stays)
    return cells
