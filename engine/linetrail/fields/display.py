"""Finds the line that holds a field's value, and follows it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from linetrail.detection import Detector
from linetrail.fields.looks import Checker, Look
from linetrail.fields.shots import Reference
from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, bounds, iou, visible_span, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import shift
from linetrail.reading import Recogniser
from linetrail.reading.cells import Cell, End, Setting, read_cells
from linetrail.reading.readings import Reading
from linetrail.reading.steering import Find
from linetrail.video.frame import Frame

MAP_THICKNESS = 20.0  # pixels: what the text map sees best
MAP_PIXELS = 640 * 360  # the most that it is shown
FILLS = 0.5, 0.17, 0.06  # shares of a rectangle's height that its text may fill, tried in turn
MOST_LINES = 8
LOYALTY = 1.4  # times as thick as the followed line, another must be to come before it
SETTING = Setting(room=(2.0, 2.0), is_one_line=True)
MOST_SWEEPS = 4
FOLLOWED_THICKNESS = 12  # pixels: a line is followed at this size
SAME_LINE = 0.6  # correlation


class Display:
    """Pictures are windows around the field, whose own rectangle in them is `box`."""

    def __init__(
        self, box: Box, find: Find | None, detector: Detector, recogniser: Recogniser
    ) -> None:
        self._box, self._detector, self._reader = box, detector, recogniser.quick
        self._checker = Checker(box, find, recogniser)
        self._line: _Line | None = None
        self._seen: tuple[Box, Reference, Look] | None = None

    def glance(self, pixels: Array) -> Look:
        """Read the line where it was last found, unless its pixels stand."""
        if self._seen and self._seen[1].stands_in(_part(pixels, self._seen[0])):
            return self._seen[2]
        if not self._line:
            return Look()
        frame, ribbon = _as_frame(pixels), self._line.followed(pixels)
        cell = self._read(frame, ribbon)
        look = self._checker.checked(cell, frame)
        if look.is_sure and math.dist(ribbon.middle, self._line.ribbon.middle) > ribbon.thickness:
            self._line = _Line(ribbon, pixels)
        return self._remembered(look, pixels, cell.ribbon)

    def search(self, pixels: Array) -> Look:
        """Find the largest line with a value. A second opinion helps if none is sure."""
        frame, tried = _as_frame(pixels), []
        for ribbon in self._outlines(pixels):
            cell = self._read(frame, ribbon)
            tried.append((first := self._checker.unchecked(cell), cell))
            if first.is_sure:
                break
        first, best = max(tried, key=lambda pair: (pair[0].confidence, pair[1].quality))
        look = self._checker.checked(best, frame, consults=True)
        if look.is_sure or (first.value and not self._line):
            self._line = _Line(best.ribbon, pixels)
        return self._remembered(look, pixels, best.ribbon)

    def _outlines(self, pixels: Array) -> Iterator[Ribbon]:
        """The places to try, the likeliest first."""
        left, top, right, bottom = self._box
        height = min(bottom - top, 2 * (right - left))
        thicknesses = [fill * height for fill in FILLS]
        followed = self._line.followed(pixels) if self._line else None
        if followed:
            thicknesses[0] = followed.thickness

        def rank(ribbon: Ribbon) -> float:
            is_followed = followed and iou(ribbon, followed) > 0.3
            return -ribbon.thickness * (LOYALTY if is_followed else 1)

        largest = math.sqrt(MAP_PIXELS / (pixels.shape[0] * pixels.shape[1]))
        for scale in dict.fromkeys(min(MAP_THICKNESS / t, 2.0, largest) for t in thicknesses):
            ribbons = [p.ribbon.from_left_or_top() for p in self._detector.pieces(pixels, [scale])]
            inside = [r for r in ribbons if within(r.resampled(9).centre, self._box).any()]
            yield from sorted(inside, key=rank)[:MOST_LINES]
        # The map misses some lone digits, and a rectangle around one is most often close.
        middle = np.array([[left, (top + bottom) / 2], [right, (top + bottom) / 2]])
        yield Ribbon.around(middle, 0.7 * (bottom - top))

    def _read(self, frame: Frame, ribbon: Ribbon) -> Cell:
        """A number may have grown, so the reading goes on for as long as characters do."""
        for _ in range(MOST_SWEEPS):
            [cell] = read_cells(self._reader, frame, ribbon, SETTING)
            run, rise = cell.ribbon.centre[-1] - cell.ribbon.centre[0]
            if run < -abs(rise):  # segments read as well upside down, as other digits
                return replace(cell, ribbon=ribbon, reading=Reading())
            before, after = (ribbon.thickness * (end is End.OPEN) for end in cell.ends)
            wider = cell.ribbon.stretched(-before, cell.ribbon.length + after)
            wider = wider.stretched(*visible_span(wider, frame.size))
            if not cell.reading or wider.length < ribbon.length + 0.8 * ribbon.thickness:
                break
            ribbon = wider
        return cell

    def _remembered(self, look: Look, pixels: Array, ribbon: Ribbon) -> Look:
        size = pixels.shape[1], pixels.shape[0]
        look = replace(look, box=bounds(ribbon.polygon, size, margin=1))
        box = bounds(ribbon.padded(SETTING.room[0], 0).polygon, size, margin=1)
        is_kept = look.is_sure and box[0] < box[2] and box[1] < box[3]
        self._seen = (box, Reference(_part(pixels, box)), look) if is_kept else None
        return look


class _Line:
    """Where a line was found, and how it looked there."""

    def __init__(self, ribbon: Ribbon, pixels: Array) -> None:
        self.ribbon = ribbon
        self._scale = min(FOLLOWED_THICKNESS / ribbon.thickness, 1.0)
        small = self._small(pixels)
        size = small.shape[1], small.shape[0]
        self._box = bounds(ribbon.padded(1, 0.4).polygon * self._scale, size, margin=1)
        self._model = _part(small, self._box)

    def followed(self, pixels: Array) -> Ribbon:
        """It stays where it was, unless it plainly looks more like itself elsewhere."""
        small, (left, top, right, bottom) = self._small(pixels), self._box
        reach = 2 * FOLLOWED_THICKNESS
        x, y = max(left - reach, 0), max(top - reach, 0)
        near = small[y : bottom + reach, x : right + reach]
        likeness = cv2.matchTemplate(near, self._model, cv2.TM_CCOEFF_NORMED)
        _, best, _, (column, row) = cv2.minMaxLoc(likeness)
        if best < SAME_LINE:
            return self.ribbon
        dx, dy = x + column - left, y + row - top
        return self.ribbon.moved(shift(dx / self._scale, dy / self._scale))

    def _small(self, pixels: Array) -> Array:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        return cv2.resize(grey, None, fx=self._scale, fy=self._scale)


def _part(pixels: Array, box: Box) -> Array:
    return pixels[box[1] : box[3], box[0] : box[2]]


def _as_frame(pixels: Array) -> Frame:
    return Frame.from_bgr(pixels, 0, 0.0, 0.0)
