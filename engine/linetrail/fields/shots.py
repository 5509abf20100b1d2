"""A field's pixels on each frame, with the dark moments of a flickering display filled in."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.boxes import Box, area, clipped
from linetrail.geometry.pixels import resized
from linetrail.video.frame import Frame

MARGINS = 0.6, 0.3  # of a field's shorter side, beside it and above it
MOST_PIXELS = 800 * 450  # of a shot, as a second of them may be held
NOISE = 4, 12  # the least and the most levels by which pixels that stand may differ
NOISE_SHARE = 0.1  # of the picture's contrast
BLINK = 0.21  # seconds for which a flickering lamp may be dark
CELLS = 6  # across a field's shorter side
DIMMED = 0.08  # the share of a display's light that its blinks lose
SWUNG = 0.5  # how often its cells swing through their range, beyond once there and back
ASTRAY = 0.8  # of its distance from the nearer end, by which a blend may lie off the way


@dataclass(frozen=True, eq=False)
class Shot:
    """Frames on which a field's pixels stand share one array."""

    time: float
    pixels: Array  # BGR
    ink: Array  # how much of it is in each of a few large cells
    is_filled_in: bool = False  # from the frames around it

    def is_blend_of(self, before: Shot, after: Shot, box: Box) -> bool:
        """Whether it is a stage of a fade between them: a slow LCD shows 9 between 4 and 5."""
        part = np.s_[box[1] : box[3], box[0] : box[2]]
        start, middle, end = (s.pixels[part].astype(float).ravel() for s in (before, self, after))
        way, gone = end - start, middle - start
        share = float(gone @ way) / max(float(way @ way), 1.0)
        off_the_way = np.linalg.norm(gone - share * way)
        return bool(off_the_way < min(share, 1 - share) * np.linalg.norm(way) * ASTRAY)


class Reference:
    """A picture to tell changes from."""

    def __init__(self, picture: Array) -> None:
        self._smooth = cv2.blur(picture, (3, 3))
        darkest, brightest, *_ = cv2.minMaxLoc(self._smooth.reshape(len(picture), -1))
        self._noise = min(max(NOISE_SHARE * (brightest - darkest), NOISE[0]), NOISE[1])

    def stands_in(self, picture: Array) -> bool:
        if picture.shape != self._smooth.shape:
            return False
        return cv2.norm(cv2.blur(picture, (3, 3)), self._smooth, cv2.NORM_INF) <= self._noise


class Shots:
    """Cuts a field and its surroundings out of frames, whenever something in it changes.

    A shot comes out a blink late, when it is known whether its dark lamps light again.
    """

    def __init__(self, box: Box, size: Size) -> None:
        left, top, right, bottom = self._box = box
        dx, dy = (margin * min(right - left, bottom - top) for margin in MARGINS)
        self._window = clipped((left - dx, top - dy, right + dx, bottom + dy), size)
        self._scale = min(math.sqrt(MOST_PIXELS / area(self._window)), 1.0)
        x, y = self._window[:2]
        corners = (self._scale * edge for edge in (left - x, top - y, right - x, bottom - y))
        self.box = clipped(list(corners), size)  # where the field is in a shot
        self._reference: Reference | None = None
        self._past: deque[Shot] = deque()
        self.waiting: deque[Shot] = deque()
        self._latest: Shot | None = None
        self._is_flickering = False

    def add(self, frame: Frame) -> Iterator[Shot]:
        left, top, right, bottom = self._box
        luma, latest = self._scaled(frame.luma()[top:bottom, left:right]), self._latest
        if latest and self._reference and self._reference.stands_in(luma):
            self._latest = replace(latest, time=frame.time)
        else:
            self._reference = Reference(luma)
            pixels = self._scaled(frame.crop(self._window)).copy()
            self._latest = Shot(frame.time, pixels, _ink(luma))
        self.waiting.append(self._latest)
        next_time = 2 * frame.time - latest.time if latest else frame.time
        while self.waiting and self.waiting[0].time + BLINK < next_time:
            yield self._release()

    def flush(self) -> Iterator[Shot]:
        while self.waiting:
            yield self._release(is_ending=True)

    def _scaled(self, picture: Array) -> Array:
        height, width = (max(round(side * self._scale), 1) for side in picture.shape[:2])
        return resized(picture, (width, height))

    def _release(self, is_ending: bool = False) -> Shot:
        shot = self.waiting.popleft()
        while self._past and self._past[0].time < shot.time - BLINK:
            self._past.popleft()
        self._past.append(shot)
        before, after = list(self._past), [shot, *self.waiting]
        if not is_ending:  # too few frames are left to tell by
            self._is_flickering = _flickers([*before, *self.waiting])
        if not self._is_flickering:
            return shot
        # A lamp is on if it is lit both before and after, which keeps each change on its frame.
        sides = [side for side in (before, after) if side[-1].time - side[0].time > BLINK / 2]
        brightest = [reduce(cv2.max, (s.pixels for s in side)) for side in sides]
        return (
            replace(shot, pixels=reduce(cv2.min, brightest), is_filled_in=True) if sides else shot
        )


def _ink(luma: Array) -> Array:
    levels = np.sort(luma[::4, ::4], axis=None)
    contrast = cv2.absdiff(luma, np.full_like(luma, levels[len(levels) // 2]))
    height, width = luma.shape
    cell = max(min(width, height) // CELLS, 1)
    whole = contrast[: height - height % cell, : width - width % cell]
    cells = cv2.resize(whole, (width // cell, height // cell), interpolation=cv2.INTER_AREA)
    return cells.astype(np.float32).ravel()


def _flickers(shots: Sequence[Shot]) -> bool:
    """Whether all of the ink dims and comes back, or its parts go on and off again and again.

    A swaying camera does neither: it moves ink from cell to cell, slowly.
    """
    if len({id(shot.ink) for shot in shots}) < 3:
        return False
    ink = np.array([shot.ink for shot in shots])
    total = ink.sum(axis=1)
    lit = np.minimum(np.maximum.accumulate(total), np.maximum.accumulate(total[::-1])[::-1])
    if (lit - total).sum() > DIMMED * lit.sum():
        return True
    swings = np.abs(np.diff(ink, axis=0)).sum(axis=0) - 2 * np.ptp(ink, axis=0)
    return bool(swings.clip(0).sum() > SWUNG * ink.max(axis=0).sum())
