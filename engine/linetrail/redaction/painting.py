"""Hides covers in a picture's own planes, so that no other pixel changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, bounds
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import magnification, project
from linetrail.redaction.erasing import erasure
from linetrail.redaction.request import Style


@dataclass(frozen=True)
class Canvas:
    """A picture's planes. The first is of full size, and the others may be of half."""

    planes: Sequence[Array]
    black: Sequence[int]  # in each plane
    from_display: Array  # the 3x3 matrix to the first plane's pixels


def paint(canvas: Canvas, covers: list[Ribbon], style: Style, matte: Array | None) -> None:
    """`matte` is of the first plane's size, and gets 255 wherever that has been painted."""
    for cover in covers:
        outline = project(cover.polygon, canvas.from_display)
        if style == Style.ERASE:
            thickness = cover.thickness * magnification(canvas.from_display)
            _erase(canvas, outline, thickness, matte)
            continue
        full_size = np.array(canvas.planes[0].shape[::-1])
        for plane, black in zip(canvas.planes, canvas.black, strict=True):
            _fill(plane, outline * plane.shape[::-1] / full_size, black)
        if matte is not None:
            _fill(matte, outline, 255)


def _fill(plane: Array, outline: Array, level: int) -> None:
    cv2.fillPoly(plane, [np.round(outline - 0.5).astype(np.int32)], level)


def _erase(canvas: Canvas, outline: Array, thickness: float, matte: Array | None) -> None:
    height, width = canvas.planes[0].shape
    left, top, right, bottom = bounds(outline, (width, height), margin=4 + thickness / 8)
    # Even sides, so that the box is whole in planes of half size too.
    left, top = left & -2, top & -2
    box = left, top, min(right + right % 2, width), min(bottom + bottom % 2, height)
    mask = np.zeros((box[3] - top, box[2] - left), np.uint8)
    if mask.size:
        _fill(mask, outline - (left, top), 255)
    if not mask.any():
        return
    windows = [_window(plane, box, width, height) for plane in canvas.planes]
    mask, colours = erasure(windows, mask, thickness)
    for window, colour in zip(windows, colours, strict=True):
        hole = cv2.resize(mask, window.shape[::-1], interpolation=cv2.INTER_AREA) > 0
        np.copyto(window, colour, "unsafe", hole)
    if matte is not None:
        _window(matte, box, width, height)[mask > 0] = 255


def _window(plane: Array, box: Box, width: int, height: int) -> Array:
    x, y = width // plane.shape[1], height // plane.shape[0]
    return plane[box[1] // y : box[3] // y, box[0] // x : box[2] // x]
