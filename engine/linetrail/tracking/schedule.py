"""When, and where, the detector can learn something.

A *glance* runs the text map coarsely over what has changed: at once if that was sudden, and
otherwise a few times a second. A *survey* runs it at full size. A still picture needs neither.
"""

from __future__ import annotations

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, area, hull, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY, scaling, shift
from linetrail.tracking.changes import Mask, strongest_channel
from linetrail.tracking.motion import Step

SECOND_SURVEY_SECONDS = 0.3  # after a cut: just before the shot's first frame is reported
SURVEY_SECONDS = 1.0
GLANCE_SECONDS = 0.33  # within the held frames, so that a line is traced back to its start
SURVEY_STEPS = 5  # at low frame rates surveys are further apart, or they would be all the work
CUT_SURVEY_STEPS = 2  # flashes and noise look like a cut on every frame
NOVEL = 12  # grey levels of the thumbnail
LEGIBLE = 16  # least local contrast of the thumbnail where there may be text
UNSEEN_SHARE = 0.1  # of the picture that a pan may bring in before all of it is glanced at
MARGIN = 0.025  # of the picture's longer side, around what changed
WINDOW_OVERHEAD = 0.03  # share of the picture that costs as much as one more call of the map
NEIGHBOURS = np.ones((3, 3), np.uint8)


class Schedule:
    def __init__(self, searched: Mask) -> None:
        self._searched = searched
        self._margin = round(MARGIN * max(searched.size))
        self._reduce = shift(-0.5, -0.5) @ scaling(searched.size, searched.pixels.shape[::-1])
        self._since_whole_glance = IDENTITY  # camera motion
        self._unsurveyed = np.zeros_like(searched.pixels)
        self._unglanced = np.zeros_like(searched.pixels)
        self._glance_time = -np.inf
        self._cut_pending = False
        self._survey_time, self._survey_age = -np.inf, SURVEY_STEPS
        self._surveys_of_shot = 0

    def windows(self, step: Step, known: list[Ribbon], is_last: bool) -> tuple[list[Box], list[Box]]:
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
            self._since_whole_glance = IDENTITY
            return windows, []
        if step.changed:
            self._unglanced |= cv2.bitwise_and(self._novelty(step), self._searched.pixels)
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

    def _novelty(self, step: Step) -> Array:
        """Sharp detail that the camera's motion does not account for."""
        before, after, camera = step.start.thumbnail, step.end.thumbnail, step.camera
        detail = strongest_channel(cv2.morphologyEx(after, cv2.MORPH_GRADIENT, NEIGHBOURS))
        legible = cv2.threshold(detail, LEGIBLE, 255, cv2.THRESH_BINARY)[1]
        if camera and not camera.is_still:
            self._since_whole_glance = camera.matrix @ self._since_whole_glance
            if self._unseen_share() > UNSEEN_SHARE:
                self._since_whole_glance = IDENTITY
                return legible
            matrix = self._reduce @ camera.matrix @ np.linalg.inv(self._reduce)
            expected = after.copy()
            cv2.warpAffine(
                before, matrix[:2], after.shape[1::-1], expected, 1, cv2.BORDER_TRANSPARENT
            )
            # A value found anywhere next door is explained, as the motion is only approximate.
            brighter = cv2.subtract(after, cv2.dilate(expected, NEIGHBOURS))
            difference = cv2.max(brighter, cv2.subtract(cv2.erode(expected, NEIGHBOURS), after))
        else:
            difference = cv2.absdiff(after, before)
        changed = cv2.threshold(strongest_channel(difference), NOVEL, 255, cv2.THRESH_BINARY)[1]
        return cv2.bitwise_and(changed, legible)

    def _unseen_share(self) -> float:
        width, height = self._searched.size
        points = np.mgrid[0.02:1:0.04, 0.02:1:0.04].T * (width, height)
        back = np.linalg.inv(self._since_whole_glance)
        return 1 - float(
            within(points @ back[:2, :2].T + back[:2, 2], (0, 0, width, height)).mean()
        )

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
