"""The line that a gesture points at: estimate the text there, cut a strip, and search only that."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from linetrail.detection import DetectedLine, Detector
from linetrail.detection.stopwatch import Stopwatch
from linetrail.geometry import Array
from linetrail.gestures.cascade_windows import estimates_from_edges
from linetrail.gestures.choice import aim, pointed_at
from linetrail.gestures.growth import grown_lines
from linetrail.gestures.map_windows import estimates_from_map
from linetrail.gestures.sub_region import INCREMENT, Estimate, SubRegion
from linetrail.options import Gesture, Method

SCALES = (0.75,)  # of the strip: leaves room for an estimate that was too small
KEEP_FROM = 0.05  # far below the detector's usual mark: someone has pointed at this
WIDE_INCREMENT = 10.0  # thicknesses each way: room for an arch
MOST_STRIPS = 3
MOST_ESTIMATES = 8
CONVINCING = 0.35  # an answer with this much merit ends the search
TRIM = (-0.05, -0.02)  # thicknesses off each end and side: outlines from a strip run a little large


def find_line(detector: Detector, picture: Array, gesture: Gesture) -> DetectedLine | None:
    """With the method `paths` this is the thesis's own chapter 2, from start to finish."""
    if detector.method is Method.AUTO:
        # What someone points at need not be legible, so the reader has no say.
        without_reader = Detector(detector.models, guides=detector.guides, stages=detector.stages)
        return mapped_line(without_reader, picture, gesture)
    estimates = estimates_from_edges(picture, gesture)[:MOST_ESTIMATES]
    if detector.method is Method.PATHS:
        return grown_line(detector, picture, gesture, estimates)
    lines = [detected_line(detector, picture, gesture, e) for e in estimates[:MOST_STRIPS]]
    return max(filter(None, lines), key=lambda n: n.confidence * aim(n, gesture), default=None)


def mapped_line(detector: Detector, picture: Array, gesture: Gesture) -> DetectedLine | None:
    """The surest scale may have seen a larger neighbour, so a poor answer gives the next a turn."""
    best, best_merit = None, 0.0
    for score, estimate in estimates_from_map(detector, picture, gesture)[:MOST_STRIPS]:
        if best_merit > min(CONVINCING, score):
            break
        if line := detected_line(detector, picture, gesture, estimate):
            merit = score * math.sqrt(line.confidence) * aim(line, gesture)
            if best is None or merit > best_merit:
                best, best_merit = line, merit
    return DetectedLine(best.ribbon.padded(*TRIM), best.confidence) if best else None


def grown_line(
    detector: Detector, picture: Array, gesture: Gesture, estimates: Sequence[Estimate]
) -> DetectedLine | None:
    """Edges say little about size and skew, so each estimate grows lines and the surest is kept."""
    lines = (
        line.moved(region.to_picture)
        for region in (SubRegion.cut(picture, estimate) for estimate in estimates)
        for line in grown_lines(region, region.stroke(gesture), detector.models.cascade)
    )
    return max(lines, key=lambda line: line.confidence, default=None)


def detected_line(
    detector: Detector, picture: Array, gesture: Gesture, estimate: Estimate
) -> DetectedLine | None:
    """Run the detector on the strip, and again on a wider one if the line bends out of it."""
    line = _search(detector, picture, gesture, estimate, INCREMENT)
    if line and _strays(line, estimate):
        line = _search(detector, picture, gesture, estimate, WIDE_INCREMENT) or line
    return line


def _search(
    detector: Detector, picture: Array, gesture: Gesture, estimate: Estimate, increment: float
) -> DetectedLine | None:
    region = SubRegion.cut(picture, estimate, increment)
    pieces = [
        piece
        for piece in detector.pieces(region.image, SCALES)
        if _offsets(piece.ribbon.moved(region.to_picture).resampled(9).centre, estimate).min()
        < increment / 2
    ]
    candidates = detector.search(region.image, pieces, (), 0.0, Stopwatch()).candidates
    lines = [
        DetectedLine(candidate.ribbon.moved(region.to_picture), confidence)
        for candidate, confidence in zip(
            candidates, detector.verify(region.image, candidates), strict=True
        )
        if confidence >= KEEP_FROM
    ]
    return pointed_at(lines, gesture)


def _strays(line: DetectedLine, estimate: Estimate) -> bool:
    """Whether the line nears the strip's edge, or bends, so that more of it may lie outside."""
    reach = _offsets(line.ribbon.polygon, estimate).max()
    return bool(reach > (1.2 if len(line.ribbon.top) > 2 else 2.3))


def _offsets(points: Array, estimate: Estimate) -> Array:
    """How far each point is from the estimated line, in thicknesses."""
    across = -math.sin(estimate.angle), math.cos(estimate.angle)
    return np.asarray(abs((points - estimate.centre) @ across) / estimate.size)
