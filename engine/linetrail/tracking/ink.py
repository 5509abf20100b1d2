"""Telling a line's own strokes from the picture behind them, in a straightened strip."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.tracking.strips import END_COLUMNS, ROWS, SIDE_ROWS, Strip

BODY = np.s_[SIDE_ROWS - 1 : SIDE_ROWS + ROWS + 1, END_COLUMNS - 2 : 2 - END_COLUMNS]
MARGIN_ROWS = [0, 1, -2, -1]  # far enough from the line to hold none of it

COLOUR_ADVANTAGE = 1.6  # how much more contrast a colour must show to be used in place of luma
ENCLOSED_SHARE = 0.3  # light area inside dark ink beyond which the dark is only an outline


@dataclass(frozen=True, eq=False)
class Channel:
    """The one channel in which a line's strokes are bright: luma, or a mix of the colours."""

    sign: int
    mix: Array | None = None  # (1, 3) weights of Y, U and V

    def of(self, strip: Strip) -> Array:
        return self.mixed(strip.luma if self.mix is None else strip.yuv)

    def mixed(self, pixels: Array) -> Array:
        values = np.multiply(pixels, self.sign, dtype=np.float32)
        return values if self.mix is None else cv2.transform(values, self.mix)


def ink_channel(strip: Strip) -> Channel:
    yuv = strip.yuv.astype(np.float32)
    detail = (yuv - cv2.blur(yuv, (7, 7)))[BODY].reshape(-1, 3)
    spread = detail.T @ detail
    mix = None
    if spread.trace() > COLOUR_ADVANTAGE**2 * spread[0, 0]:
        mix = np.linalg.eigh(spread)[1][None, :, -1].astype(np.float32)
    return Channel(1 if _strokes_are_bright(Channel(1, mix).of(strip)) else -1, mix)


def ink_mask(values: Array) -> Array:
    """The bright strokes in a strip, less whatever bright thing reaches in from outside."""
    dark, bright = _extremes(values)
    light = values > dark + 0.6 * (bright - dark)
    ridges = _ridges(values)
    strokes = _in_body(ridges > 0.35 * _extremes(ridges)[1])
    if light[MARGIN_ROWS].mean() < 0.15:
        return strokes
    enclosed = _enclosed(light)
    # Where nothing is enclosed, the strokes have no outline to part them from the light behind.
    window = np.ones(ROWS)
    found, expected = (np.convolve(m.sum(axis=0), window, "same") for m in (enclosed, strokes))
    return np.where(found > 0.25 * expected, enclosed, strokes)


def _ridges(values: Array) -> Array:
    return np.asarray(values - cv2.blur(values, (ROWS // 2 + 1, ROWS // 2 + 1)))


def _strokes_are_bright(values: Array) -> bool:
    """Strokes differ from the margins, unless they are ringed by an outline that does."""
    dark, bright = _extremes(values)
    light = _enclosed(values > dark + 0.62 * (bright - dark)).astype(np.uint8)
    shade = _enclosed(values < dark + 0.45 * (bright - dark))
    if max(int(light.sum()), int(shade.sum())) < 0.04 * values[BODY].size:
        return bool(values[BODY].mean() > values[MARGIN_ROWS].mean())
    if light.sum() > shade.sum():
        return True
    counters = cv2.morphologyEx(light, cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    strokes = light - cv2.dilate(counters, np.ones((3, 3), np.uint8)) * light
    spans = strokes.any(axis=0).sum() > 0.5 * shade.any(axis=0).sum()
    return bool(spans and strokes.sum() > ENCLOSED_SHARE * shade.sum())


def _extremes(values: Array) -> tuple[float, float]:
    ordered = np.sort(values[BODY], axis=None)
    tail = len(ordered) // 25
    return float(ordered[tail]), float(ordered[-1 - tail])


def _in_body(mask: Array) -> Array:
    kept = np.zeros_like(mask)
    kept[BODY] = mask[BODY]
    return kept


def _enclosed(mask: Array) -> Array:
    """The parts of a mask that do not reach the strip's top or bottom."""
    count, found = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)
    labels = found.astype(np.intp)
    inner = np.ones(count, bool)
    inner[labels[[0, -1]]] = inner[0] = False
    return _in_body(inner[labels])
