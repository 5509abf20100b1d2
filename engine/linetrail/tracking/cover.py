"""Whether something has been moving across a line. Its pattern can look like new text."""

from __future__ import annotations

from dataclasses import dataclass

CREEP = 0.015  # a change of score from one frame to the next that noise does not explain


@dataclass(frozen=True)
class Cover:
    has_crept: bool = False  # the hidden part has changed since the line was last whole
    was_moving: bool = False  # it changed on the step before the latest
    is_moving: bool = False

    def after(self, change: float) -> Cover:
        """One step on from a frame on which the line showed in part."""
        is_moving = abs(change) > CREEP
        return Cover(self.has_crept or is_moving, self.is_moving, is_moving)
