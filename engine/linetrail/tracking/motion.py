"""Where a line is, and how fast it is going."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.boxes import Box, bounds
from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import IDENTITY, project, shift
from linetrail.tracking.alignment import Template

TREMOR, LEAST_TRAVEL = 0.06, 0.6  # a line at rest moves less in a step: thicknesses, or pixels

Path = list[Array]  # a pose for each frame of a step


@dataclass(frozen=True, eq=False)
class Motion:
    """A line's template, where that lies on one frame, and how it has been moving."""

    template: Template
    pose: Array = field(default_factory=lambda: IDENTITY)  # from the template's frame to this one
    velocity: Array | None = None  # pixels a frame; None at rest

    @property
    def is_resting(self) -> bool:
        return self.velocity is None

    @lazy
    def ribbon(self) -> Ribbon:
        own = self.template.ribbon
        return own if self.pose is IDENTITY else own.moved(self.pose)

    def box(self, size: Size) -> Box:
        """Around all that the template looks at."""
        return bounds(project(self.template.grid.rim, self.pose), size)

    def travel(self, frames: int) -> Array:
        return np.zeros(2) if self.velocity is None else self.velocity * frames

    def steady(self, frames: int) -> Array:
        """Its pose after so many more frames at the same speed."""
        return self.pose if self.is_resting else shift(*self.travel(frames)) @ self.pose

    def distance(self, a: Array, b: Array) -> float:
        """How many pixels apart two poses put the line's corners, at the most."""
        change = a[:2] - b[:2]
        return float(np.abs(self.template.ribbon.polygon @ change[:, :2].T + change[:, 2]).max())

    def arrived(self, pose: Array, frames: int) -> Motion:
        """After it was found in this pose, so many frames on."""
        if pose is self.pose:
            return self if self.is_resting else Motion(self.template, pose)
        least = max(TREMOR * self.ribbon.thickness, LEAST_TRAVEL)
        if not frames or self.distance(pose, self.pose) < least:
            return Motion(self.template, pose)
        change = pose[:2] - self.pose[:2]
        travel = change[:, :2] @ self.template.middle + change[:, 2]
        return Motion(self.template, pose, travel / frames)

    def at(self, pose: Array) -> Motion:
        """Elsewhere, and moving as before."""
        return self if pose is self.pose else replace(self, pose=pose)
