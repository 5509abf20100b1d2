"""When, and where, the detector can learn something.

A *glance* runs the text map coarsely over what has changed: at once if that was sudden, and
otherwise a few times a second. A *survey* runs it at full size. A still picture needs neither.
"""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, area, hull
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import scaling, shift
from linetrail.tracking.changes import NEIGHBOURS, Mask, strongest_channel
from linetrail.tracking.frames import Step

SECOND_SURVEY_SECONDS = 0.45  # after a cut, when the picture has settled
SURVEY_SECONDS = 1.0
GLANCE_SECONDS = 0.39  # within the held frames, so that a line is traced back to its start
SURVEY_STEPS = 5  # at low frame rates surveys are further apart, or they would be all the work
CUT_SURVEY_STEPS = 2  # flashes and noise look like a cut on every frame
NOVEL = 12  # grey levels of the thumbnail
LEGIBLE = 16  # least local contrast of the thumbnail where there may be text
MARGIN = 0.025  # of the picture's longer side, around what changed
WINDOW_OVERHEAD = 0.03  # share of the picture that costs as much as one more call of the map


class Schedule:
    def __init__(self, searched: Mask) -> None:
        self._searched = searched
        self._margin = round(MARGIN * max(searched.size))
        self._reduce = shift(-0.5, -0.5) @ scaling(searched.size, searched.pixels.shape[::-1])
        self._unsurveyed = np.zeros_like(searched.pixels)
        self._unglanced = np.zeros_like(searched.pixels)
        self._glance_time = -np.inf
        self._cut_pending = False
        self._survey_time, self._survey_age = -np.inf, SURVEY_STEPS
        self._surveys_of_shot = 0

    def windows(
        self, step: Step, known: list[Ribbon], is_last: bool
    ) -> tuple[list[Box], list[Box]]:
        """Those to survey on a step's last frame, or else those to glance at."""
        self._survey_age += 1
        if step.changed:
            self._cut_pending |= step.cut
            self._unsurveyed |= step.changed.pixels
        if self._survey_is_due(step.end.time) and cv2.countNonZero(self._unsurveyed):
            windows = self._windows(self._unsurveyed)
            self._unsurveyed[:] = self._unglanced[:] = 0
            self._glance_time = step.end.time
            self._surveys_of_shot = 1 if self._cut_pending else self._surveys_of_shot + 1
            self._survey_time, self._survey_age, self._cut_pending = step.end.time, 0, False
            return windows, []
        if step.changed:
            self._note_novelty(step)
        if not cv2.countNonZero(self._unglanced):
            return [], []
        for ribbon in known:
            outline = ribbon.padded(0.2, 0.2).polygon * self._searched.scale
            cv2.fillPoly(self._unglanced, [np.rint(outline).astype(np.int32)], 0)
        due = self._unglanced.copy()
        if is_last or not step.changed or step.end.time - self._glance_time >= GLANCE_SECONDS:
            self._glance_time = step.end.time
        elif not step.cut:
            due &= step.changed.sudden
        self._unglanced ^= due
        return [], self._windows(due)

    def _survey_is_due(self, time: float) -> bool:
        waited = time - self._survey_time
        if self._cut_pending:
            return self._survey_age >= CUT_SURVEY_STEPS
        if self._surveys_of_shot == 1:
            return waited >= SECOND_SURVEY_SECONDS and self._survey_age >= CUT_SURVEY_STEPS
        return waited >= SURVEY_SECONDS and self._survey_age >= SURVEY_STEPS

    def _note_novelty(self, step: Step) -> None:
        """Mark sharp detail that the camera's motion has brought in, or does not account for."""
        before, after, camera = step.start.thumbnail, step.end.thumbnail, step.camera
        if camera and not camera.is_still:
            matrix = (self._reduce @ camera.matrix @ np.linalg.inv(self._reduce))[:2]
            size = after.shape[1::-1]
            expected = cv2.warpAffine(before, matrix, size, borderMode=cv2.BORDER_REPLICATE)
            self._unglanced = cv2.warpAffine(
                self._unglanced, matrix, size, flags=cv2.INTER_NEAREST, borderValue=255
            )
            # A value found anywhere next door is explained, as the motion is only approximate.
            brighter = cv2.subtract(after, cv2.dilate(expected, NEIGHBOURS))
            difference = cv2.max(brighter, cv2.subtract(cv2.erode(expected, NEIGHBOURS), after))
        else:
            difference = cv2.absdiff(after, before)
        detail = cv2.morphologyEx(after, cv2.MORPH_GRADIENT, NEIGHBOURS)
        self._unglanced |= _above(difference, NOVEL)
        self._unglanced &= _above(detail, LEGIBLE) & self._searched.pixels

    def _windows(self, pixels: Array) -> list[Box]:
        """Boxes over a mask, joined wherever one call of the map is cheaper than two."""
        width, height = self._searched.size
        overhead = WINDOW_OVERHEAD * width * height
        windows: list[Box] = []
        for box in sorted(Mask(pixels, self._searched.size).boxes(self._margin), key=area)[::-1]:
            for i, window in enumerate(windows):
                if area(hull([window, box])) <= area(window) + area(box) + overhead:
                    windows[i] = hull([window, box])
                    break
            else:
                windows.append(box)
        if windows and sum(area(box) + overhead for box in windows) > area(hull(windows)):
            return [hull(windows)]
        return windows


def _above(picture: Array, level: int) -> Array:
    return cv2.threshold(strongest_channel(picture), level, 255, cv2.THRESH_BINARY)[1]
