"""Finds a line's strokes, and the colours that would have been behind them."""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.pixels import resized

THICKNESS = 36  # pixels: a thicker cover is scaled down to this, which bounds its cost
WIDEST_STROKE = 0.3  # of a cover's thickness
STROKE_MARGIN = 0.05  # likewise: around the strokes, for their outlines and their ringing
STROKE_SHARE = 0.25  # of the strongest strokes' contrast: what is weaker is the background
FAINTEST = 3  # levels of 255
# Text lies on a panel if this share of its cover is within so many levels of one colour.
PANEL_SHARE, PANEL_TOLERANCE = 0.35, 24


def erasure(windows: list[Array], cover: Array, thickness: float) -> tuple[Array, list[Array]]:
    """The part of the mask `cover` to paint, and what to paint in each of a picture's planes."""
    scale = min(THICKNESS / max(thickness, 1), 1)
    size = max(round(cover.shape[1] * scale), 1), max(round(cover.shape[0] * scale), 1)
    small = cv2.merge([resized(window, size) for window in windows])
    inside = resized(cover, size)
    strokes = _strokes(small, inside, thickness * scale)
    ground = cv2.split(_ground(small, inside, strokes) + 0.5)
    colours = [cv2.resize(p, window.shape[::-1]) for p, window in zip(ground, windows, strict=True)]
    return cover * (cv2.resize(strokes, cover.shape[::-1]) > 0), colours


def _strokes(image: Array, inside: Array, thickness: float) -> Array:
    """What is thin, in any plane, with the narrow spaces between. A panel's border is not thin."""
    brush = _square(WIDEST_STROKE * thickness / 2)
    lightest = cv2.morphologyEx(image, cv2.MORPH_CLOSE, brush)
    darkest = cv2.morphologyEx(image, cv2.MORPH_OPEN, brush)
    contrast = np.maximum.reduce(cv2.split(cv2.subtract(lightest, darkest)))
    strongest = np.percentile(contrast[inside > 0], 90) if inside.any() else 0
    faintest = FAINTEST * _level(image)
    mask = (contrast > max(STROKE_SHARE * strongest, faintest)).astype(np.uint8) * 255
    return np.asarray(cv2.dilate(mask, _square(STROKE_MARGIN * thickness)))


def _ground(image: Array, inside: Array, strokes: Array) -> Array:
    """At half size. Only the strokes' rim gives colour, so none comes from the next row."""
    rim = cv2.dilate(cv2.bitwise_and(strokes, inside), _square(2)) & ~strokes
    sample = image[::2, ::2][inside[::2, ::2] > 0] if inside[::2, ::2].any() else image[0]
    usual, tolerance = np.median(sample, axis=0), PANEL_TOLERANCE * _level(image)
    is_usual = cv2.inRange(image, usual - tolerance, usual + tolerance)
    if cv2.countNonZero(is_usual & inside) > PANEL_SHARE * cv2.countNonZero(inside):
        rim &= is_usual  # the rest of it lies beyond the panel's border
    known = cv2.merge([rim.astype(np.float32) / 255] * image.shape[2])
    departures = (image - usual.astype(np.float32)) * known
    return np.asarray(usual + _spread(cv2.pyrDown(departures), cv2.pyrDown(known)))


def _level(image: Array) -> int:
    """One level of 255, in its own depth."""
    return 4 if image.itemsize > 1 else 1


def _square(reach: float) -> Array:
    return np.ones((2 * max(round(reach), 1) + 1,) * 2, np.uint8)


def _spread(weighted: Array, weights: Array) -> Array:
    """Push-pull inpainting: each pixel takes the finest level of a pyramid that knows it."""
    mean = weighted / np.maximum(weights, 1e-6)
    if weights.min() > 0.01 or max(weights.shape[:2]) <= 2:
        return np.asarray(mean)
    coarse = _spread(cv2.pyrDown(weighted), cv2.pyrDown(weights))
    trust = np.minimum(4 * weights, 1)
    finer = cv2.pyrUp(coarse, dstsize=weights.shape[1::-1])
    return np.asarray(finer + trust * (mean - finer))
