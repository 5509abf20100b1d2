"""Whether a line's ink has changed, whatever the light and the picture behind it do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.tracking.alignment import Template
from linetrail.tracking.frames import HeldFrame
from linetrail.tracking.strips import END_COLUMNS, ROWS, SIDE_ROWS, Strip

WIDEST_STROKE = np.ones((ROWS // 2 + 1, ROWS // 2 + 1), np.uint8)
FAINT, FULL = 0.25, 1.1  # of the usual stroke's contrast: what is no ink, and what is all ink
LINE_ROWS = np.s_[SIDE_ROWS - 1 : SIDE_ROWS + ROWS + 1]
BODY = slice(END_COLUMNS + 2, -END_COLUMNS - 2)  # the columns of the line itself
LEAST_CONTRAST = 4.0  # grey levels
DIFFERS = 0.3


@dataclass(frozen=True)
class Difference:
    ink: float = 0.0  # from 0 to 1, where it is greatest
    extent: float = 0.0  # the share of the line's length along which ink differs
    ground: float = 0.0  # how far the background has changed there, in the ink's contrasts


class Strokes:
    """A template's strip on one frame, as ink from 0 to 1 and the ground that it lies on."""

    def __init__(self, template: Template, values: Array) -> None:
        ground = cv2.morphologyEx(values, cv2.MORPH_OPEN, WIDEST_STROKE)
        ridges = values - ground
        contrast = max(cv2.mean(ridges, template.ink.view(np.uint8))[0], LEAST_CONTRAST)
        ink = (ridges[LINE_ROWS] / contrast - FAINT) / (FULL - FAINT)
        self.ink = cv2.blur(ink.clip(0, 1), (3, 3))
        self._ground, self._contrast = ground, contrast

    def against(self, earlier: Strokes, columns: slice = slice(None)) -> Difference:
        amounts = cv2.absdiff(self.ink, earlier.ink).max(axis=0)
        if not amounts[columns].size or amounts[columns].max() <= DIFFERS:
            return Difference(float(amounts[columns].max(initial=0)))
        differs = amounts > DIFFERS
        shift = (self._ground - earlier._ground).mean(axis=0)
        light = shift[~differs].mean() if differs.mean() < 0.5 else 0.0
        ground = np.abs(shift - light)[columns][differs[columns]].mean() / earlier._contrast
        return Difference(float(amounts[columns].max()), float(differs.mean()), float(ground))


def progress(start: Strokes, series: Sequence[Strokes], columns: slice) -> list[float]:
    """How far each of a series has come on the way from `start` to the last: from 0 to 1."""
    changes = [(strokes.ink - start.ink)[:, columns] for strokes in series]
    way = changes[-1] * (np.abs(changes[-1]) > np.abs(changes[-1]).max() / 2)
    return [float(np.vdot(change, way) / (np.vdot(way, way) + 1e-6)) for change in changes]


def strokes_at(template: Template, frame: HeldFrame, pose: Array) -> Strokes:
    return Strokes(template, template.channel.of(Strip(frame.pyramid, template.grid, pose)))
