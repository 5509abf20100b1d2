"""Which of several lines a tap or a swipe means."""

from __future__ import annotations

import math
from collections.abc import Sequence

import shapely

from linetrail.detection import DetectedLine
from linetrail.options import Gesture

REACH = 1.0  # thicknesses from a line's middle: a finger may miss its edge by half of one
SWIPED_SHARE = 0.3  # of the swipe, or of the line if that is shorter
USUAL_MISS = 0.3  # thicknesses


def pointed_at(lines: Sequence[DetectedLine], gesture: Gesture) -> DetectedLine | None:
    """The line nearest to a tap, or the one that a swipe runs along furthest."""
    best = max(lines, key=lambda line: _fit(line, gesture), default=None)
    return best if best and _fit(best, gesture) > 0 else None


def aim(line: DetectedLine, gesture: Gesture) -> float:
    """1 where the gesture starts and ends on the line's middle, and towards 0 as it misses."""
    ends = shapely.points([gesture.start, gesture.end or gesture.start])
    miss = shapely.distance(shapely.LineString(line.ribbon.centre), ends).mean()
    return math.exp(-((miss / line.ribbon.thickness / USUAL_MISS) ** 2))


def _fit(line: DetectedLine, gesture: Gesture) -> float:
    thickness = line.ribbon.thickness
    centre = shapely.LineString(line.ribbon.centre)
    stroke = shapely.LineString([gesture.start, gesture.end or gesture.start])
    if stroke.length < thickness / 2:
        return max(REACH - float(centre.distance(stroke.centroid)) / thickness, 0)
    covered = stroke.intersection(centre.buffer(REACH * thickness))
    if covered.length <= SWIPED_SHARE * min(stroke.length, centre.length):
        return 0
    return float(covered.length / (1 + centre.distance(covered.centroid) / thickness))
