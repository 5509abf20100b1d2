"""Finds the strokes that one frame shows in a cover on another frame."""

from __future__ import annotations

from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.video import Frame

ROWS = 20  # of a straightened cover
SEARCH = 12  # of those pixels, on each side of where the text is expected
HALVED = 4  # a cover of this aspect is sought in two halves, which shows how it turns and grows
MOST_TURN = 0.08  # in a frame, as an angle or a share of its size
ALIKE = 0.6  # the least likeness that says where the strokes are


class Sought(NamedTuple):
    cover: Ribbon  # where they are, or where they were expected if they are not found
    likeness: float  # the correlation with them
    strength: float  # the share of their contrast that is there


class Strokes:
    def __init__(self, frame: Frame, cover: Ribbon) -> None:
        self._columns = max(round(cover.aspect * ROWS), 3)
        self._edges = _edges(frame, cover, self._columns, 0)
        self._energy = float(np.square(self._edges).sum())
        self.is_blank = not self._energy

    def sought(self, frame: Frame, expected: Ribbon) -> Sought:
        around = _edges(frame, expected, self._columns, SEARCH)
        halves = np.array_split(np.arange(self._columns), 1 + (self._columns > HALVED * ROWS))
        fits = [self._fit(around, half[0], half[-1] + 1) for half in halves]
        return Sought(
            _fitted(expected, [fit.offset for fit in fits if fit.likeness >= ALIKE]),
            fmean(fit.likeness for fit in fits),
            sum(fit.product for fit in fits) / max(self._energy, 1.0),
        )

    def _fit(self, around: Array, first: int, end: int) -> _Fit:
        """The best place for some columns of the strokes."""
        strokes, around = self._edges[:, first:end], around[:, first : end + 2 * SEARCH]
        scores = cv2.matchTemplate(around, strokes, cv2.TM_CCORR_NORMED)
        _, likeness, _, (x, y) = cv2.minMaxLoc(scores)
        if likeness < ALIKE:  # the best of many poor fits is only chance
            x = y = SEARCH
        seen = around[y : y + ROWS, x : x + end - first]
        return _Fit(likeness, float((seen * strokes).sum()), complex(x - SEARCH, y - SEARCH) / ROWS)


class _Fit(NamedTuple):
    likeness: float
    product: float  # of the strokes and what is seen there
    offset: complex  # along and across the cover, in its thicknesses


def _fitted(cover: Ribbon, offsets: list[complex]) -> Ribbon:
    """The cover, moved so that its first and its second half have these offsets."""
    if not offsets:
        return cover
    start, end = cover.tips
    first, last = (offsets[i] * cover.thickness * (end - start) / abs(end - start) for i in (0, -1))
    turn = 1 + 2 * (last - first) / (end - start)
    if abs(turn - 1) > MOST_TURN:
        turn = 1
    move = (1 - turn) * (start + end) / 2 + (first + last) / 2
    rows = [turn.real, -turn.imag, move.real], [turn.imag, turn.real, move.imag], [0, 0, 1]
    return cover.moved(np.array(rows))


def _edges(frame: Frame, cover: Ribbon, columns: int, margin: int) -> Array:
    """The edges that cross a straightened cover. Its panel and its baseline have none."""
    along = margin * cover.length / columns / cover.thickness
    wider = cover.padded(along, margin / ROWS)
    strip = _straightened(frame.luma(), wider, ROWS + 2 * margin, columns + 2 * margin)
    edges = cv2.Sobel(cv2.blur(strip, (3, 1)), cv2.CV_32F, 1, 0)
    if not margin:  # what is above and below the line is not its own
        edges[: ROWS // 6] = edges[-(ROWS // 6) :] = 0
    return np.asarray(edges)


def _straightened(luma: Array, cover: Ribbon, rows: int, columns: int) -> Array:
    """As `Ribbon.straighten`, but a straight cover is taken for a parallelogram, which is cheap."""
    if len(cover.top) > 2:
        return cover.straighten(luma, rows, columns)
    fine = min(max(round(cover.thickness / rows), 1), 3)  # against aliasing
    along = (cover.centre[1] - cover.centre[0]) / (fine * columns)
    down = (cover.bottom - cover.top).sum(0) / (2 * fine * rows)
    first = cover.middle - 0.5 - (along * (fine * columns - 1) + down * (fine * rows - 1)) / 2
    matrix, size = np.array([along, down, first]).T, (fine * columns, fine * rows)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    strip = cv2.warpAffine(luma, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(strip, (columns, rows), interpolation=cv2.INTER_AREA))
