"""Whether a track is an overlay, scrolls, or belongs to the scene."""

from __future__ import annotations

import math
from dataclasses import dataclass

from linetrail.events import Kind
from linetrail.geometry import Array
from linetrail.geometry.boxes import bounds
from linetrail.geometry.transforms import magnification, project
from linetrail.tracking.camera import CameraMotion
from linetrail.tracking.frames import Step
from linetrail.tracking.motion import Motion

LEAST_TRAVEL = 0.5  # thicknesses: anything less is jitter
LEAST_EVIDENCE = 0.25  # thicknesses of background motion
SCROLL_SLANT = 0.03  # sideways drift, as a share of the distance, that still counts as scrolling
SCROLL_ZOOM = 0.04  # change of size, and as much again for each ten thicknesses of travel
BUSY = 0.4  # the share of a line's surroundings that changes when the picture behind it moves


@dataclass
class MotionRecord:
    """Running totals of a line's motion against its background, in thicknesses of the line."""

    x: float = 0.0
    y: float = 0.0
    excursion: float = 0.0
    zoom: float = 1.0
    with_background: float = 0.0  # how far it went along with the background
    alone: float = 0.0  # how far it went by itself
    unwitnessed: float = 0.0  # how far it went while no background showed
    left_behind: float = 0.0  # how far the background went while it stayed

    def add(self, before: Motion, after: Motion, step: Step, camera: CameraMotion | None) -> None:
        """Count a step. `camera` is None unless it shows the background."""
        if after.is_resting and step.changed:
            self._add_rest(after, step)
        if after is before and (camera is None or camera.is_still):
            return
        thickness, start = after.ribbon.thickness, before.ribbon.middle
        travel = (after.ribbon.middle - start) / thickness
        own = self.add_travel(travel)
        self.zoom *= magnification(after.pose) / magnification(before.pose)
        if camera is None:
            self.unwitnessed += own
            return
        background = (project(start, camera.matrix) - start) / thickness
        if math.hypot(*(travel - background)) < 0.5 * own:
            self.with_background += own
        else:
            behind = math.hypot(*background)
            self.alone += own
            self.left_behind += behind if own < 0.25 * behind else 0.0

    def add_travel(self, travel: Array) -> float:
        """Returns its length."""
        x, y = travel.tolist()
        self.x, self.y = self.x + x, self.y + y
        self.excursion = max(self.excursion, math.hypot(self.x, self.y))
        return math.hypot(x, y)

    def add_rewriting(self) -> None:
        """Words that replace each other in one still place are on a screen."""
        self.left_behind += LEAST_EVIDENCE

    def _add_rest(self, motion: Motion, step: Step) -> None:
        assert step.changed is not None
        if step.cut:
            self.left_behind += 2 * LEAST_EVIDENCE
        elif self.left_behind < LEAST_EVIDENCE:
            ribbon = motion.ribbon
            around = step.changed.part(bounds(ribbon.polygon, step.end.size, ribbon.thickness / 2))
            if around.size and around.mean() > 255 * BUSY:
                self.left_behind += LEAST_EVIDENCE * 0.6

    @property
    def _keeps_its_track(self) -> bool:
        """Whether it has gone along a row or a column of the screen, at one size."""
        minor, major = sorted((abs(self.x), abs(self.y)))
        same_size = abs(self.zoom - 1) < SCROLL_ZOOM * (1 + major / 10)
        return same_size and minor < SCROLL_SLANT * major + 0.1

    @property
    def kind(self) -> Kind:
        against = max(self.alone, self.left_behind, self.unwitnessed / 2, LEAST_EVIDENCE / 2)
        if self.with_background > against:
            return Kind.SCENE
        if self.excursion < LEAST_TRAVEL:
            return Kind.FIXED if self.left_behind >= LEAST_EVIDENCE else Kind.UNKNOWN
        one_way = max(abs(self.x), abs(self.y)) > 0.7 * (self.alone + self.with_background)
        if one_way and self._keeps_its_track:
            return Kind.SCROLLING
        return Kind.FIXED if self.left_behind > self.excursion else Kind.SCENE
