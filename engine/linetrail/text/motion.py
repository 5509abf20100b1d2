"""How a line has moved, measured from its outlines."""

from __future__ import annotations

import math

from linetrail.events import Direction, Motion
from linetrail.text.poses import Pose

AT_REST = 0.5  # thicknesses a second
JITTER = 0.1  # thicknesses
MOVED = 0.9  # thicknesses: just under the step from one row to the next
GROWN = 1.5  # the change of size that counts as coming nearer or going away


def moved_on(motion: Motion, first: Pose, last: Pose, pose: Pose, seconds: float) -> Motion:
    """The motion from `first` to `last`, after a further step to `pose` that took `seconds`."""
    is_moving = _distance(last, pose) > max(AT_REST * seconds, JITTER)
    # A line that is typed out grows only longer, and one that is uncovered only thicker.
    growths = pose.length / first.length, pose.thickness / first.thickness
    return Motion(
        dx=round(pose.x - first.x, 1),
        dy=round(pose.y - first.y, 1),
        growth=round(sorted((*growths, 1.0))[1], 2),
        reach=max(motion.reach, round(_distance(first, pose), 2)),
        moving=round(motion.moving + seconds, 3) if is_moving else motion.moving,
    )


def direction_of(motion: Motion, thickness: float) -> Direction:
    if motion.reach >= MOVED and math.hypot(motion.dx, motion.dy) > thickness:
        if abs(motion.dx) > abs(motion.dy):
            return Direction.RIGHT if motion.dx > 0 else Direction.LEFT
        return Direction.DOWN if motion.dy > 0 else Direction.UP
    if max(motion.growth, 1 / motion.growth) > GROWN:
        return Direction.NEARER if motion.growth > 1 else Direction.FARTHER
    return Direction.STILL


def _distance(a: Pose, b: Pose) -> float:
    """In thicknesses. A line that only grows at one end has not moved."""
    along, across = a.offset(b.x, b.y)
    along = max(abs(along) - abs(b.length - a.length) / 2, 0)
    return math.hypot(along, across) / b.thickness
