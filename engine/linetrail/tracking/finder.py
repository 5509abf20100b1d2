"""The tracker's uses of the detector: a survey, a glance, a close look, and the later stages."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from linetrail.detection import DetectedLine, Detector, Findings, Piece
from linetrail.detection.map_looks import best_of_rivals, was_seen_well
from linetrail.detection.stopwatch import Stopwatch
from linetrail.detection.text_map import default_scales
from linetrail.events import GraphCounts
from linetrail.geometry import Size
from linetrail.geometry.boxes import Box, area, bounds, hull, overlaps, touch, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import shift
from linetrail.options import Method
from linetrail.video.frame import Frame

GLANCE_PIXELS = 640 * 360  # the most that the text map sees in a glance
LARGE_TEXT_SCALE = 0.3  # of a glance's scale, for letters too large for it
CLOSE_PIXELS = 1280 * 360  # and in one close look
BEST_THICKNESS = 20.0  # pixels: what the text map sees best
SEEN_WELL = 11.0  # and well enough
MAX_ENLARGEMENT = 2.0
CLOSE_REACH = (2.0, 0.8)  # thicknesses of context along and across a line
RUN_ON = 8  # thicknesses by which a close look grows where its window cuts a line
WORTH_A_LOOK = 0.73  # least score of a piece; poorer ones seldom prove to be text


class Finder:
    """A method without a text map runs whole wherever the map would have run."""

    def __init__(self, detector: Detector, watch: Stopwatch) -> None:
        self._detector, self._watch = detector, watch
        self._has_map = detector.method is Method.AUTO
        self.graph = GraphCounts()

    def survey(self, frame: Frame, windows: Sequence[Box]) -> list[Piece]:
        """The text map at full size."""
        finest, *coarser = default_scales(*frame.size)
        found = []
        for window in windows:
            side = min(window[2] - window[0], window[3] - window[1])
            scales = [finest, *(scale for scale in coarser if side * scale > 2 * BEST_THICKNESS)]
            found += self._pieces(frame, scales, window)
        return found

    def glance(self, frame: Frame, windows: Sequence[Box]) -> list[Piece]:
        """The text map as finely as a fixed number of pixels allows."""
        scale = math.sqrt(GLANCE_PIXELS / math.prod(frame.size))
        if 8 * sum(map(area, windows)) < math.prod(frame.size):
            scale *= 2
        scale = min(scale, 1.0)
        found = []
        for window in windows:
            is_roomy = min(window[2] - window[0], window[3] - window[1]) * scale > 120
            scales = (scale, scale * LARGE_TEXT_SCALE) if is_roomy else (scale,)
            found += self._pieces(frame, scales, window)
        return found

    def outlines(self, frame: Frame, pieces: list[Piece], places: list[Ribbon]) -> list[Piece]:
        """Whole lines, from pieces that may be rough and from places where a line may be."""
        rough = [p for p in pieces if p.is_cut or 0 < p.mapped_thickness < SEEN_WELL]
        close = self._look_closely(frame, [*places, *(piece.ribbon for piece in rough)])
        pieces = best_of_rivals([*close, *(piece for piece in pieces if piece not in rough)])
        if not self._has_map or not pieces:
            return pieces
        with self._watch.timing("second look"):
            good = [piece for piece in pieces if was_seen_well(piece)]
            good += self._detector.refined(frame.bgr(), [p for p in pieces if p not in good])
        with self._watch.timing("graph"):
            good = [piece for piece in best_of_rivals(good) if piece.score >= WORTH_A_LOOK]
            lines, counts = self._detector.joined(frame.bgr(), good)
        self.graph += counts
        return lines

    def verify(
        self, frame: Frame, pieces: Sequence[Piece], guides: Sequence[DetectedLine], time: float
    ) -> list[DetectedLine]:
        """Each line through the four channels, the graph and the HMMs."""
        if not self._has_map or not pieces:
            return [DetectedLine(piece.ribbon, piece.score) for piece in pieces]
        return self._counted(self._detector.verified(frame.bgr(), pieces, guides, time))

    def _look_closely(self, frame: Frame, places: Sequence[Ribbon]) -> list[Piece]:
        """The text map around some ribbons, at the scale that suits each."""
        pieces: list[Piece] = []
        for window, group in _neighbourhoods(places, frame.size):
            thickness = math.exp(sum(math.log(place.thickness) for place in group) / len(group))
            for _ in range(3):
                affordable = math.sqrt(CLOSE_PIXELS / area(window))
                scale = min(BEST_THICKNESS / thickness, MAX_ENLARGEMENT, max(affordable, 1.0))
                found = _along(self._pieces(frame, (scale,), window), group)
                if not any(piece.is_cut for piece in found):
                    break
                group = [*group, *(p.ribbon.padded(RUN_ON, 0) for p in found if p.is_cut)]
                window = hull(_surroundings(place, frame.size) for place in group)
            pieces += found
        return pieces

    def _pieces(self, frame: Frame, scales: Sequence[float], window: Box) -> list[Piece]:
        if self._has_map:
            with self._watch.timing("mask"):
                found = self._detector.pieces(frame.crop(window), scales)
            found = [piece for piece in found if piece.score >= WORTH_A_LOOK]
        else:
            lines = self._counted(self._detector.detect(frame.crop(window)))
            found = [Piece(line.ribbon, line.confidence) for line in lines]
        ribbons = [piece.ribbon.moved(shift(*window[:2])) for piece in found]
        return [
            replace(piece, ribbon=ribbon, is_cut=not is_inside(ribbon, window, frame.size))
            for piece, ribbon in zip(found, ribbons, strict=True)
        ]

    def _counted(self, findings: Findings) -> list[DetectedLine]:
        self.graph += findings.graph
        self._watch.add(findings.seconds)
        return findings.lines


def is_inside(ribbon: Ribbon, window: Box, size: Size) -> bool:
    """Whether a window shows all of a line that the picture shows, with room at its ends."""
    left, top, right, bottom = window
    open_window = (
        left or -math.inf,
        top or -math.inf,
        right if right < size[0] else math.inf,
        bottom if bottom < size[1] else math.inf,
    )
    return bool(within(ribbon.padded(0.7, 0).polygon, open_window).all())


def _surroundings(place: Ribbon, size: Size) -> Box:
    return bounds(place.padded(*CLOSE_REACH).polygon, size)


def _neighbourhoods(places: Sequence[Ribbon], size: Size) -> list[tuple[Box, list[Ribbon]]]:
    """Group the places that one close look can serve: near each other, and alike in thickness."""
    groups: list[tuple[Box, list[Ribbon]]] = []
    for place in sorted(places, key=lambda place: -place.length):
        box = _surroundings(place, size)
        for i, (window, members) in enumerate(groups):
            if touch(window, box) and 0.55 < place.thickness / members[0].thickness < 1.8:
                groups[i] = hull([window, box]), [*members, place]
                break
        else:
            groups.append((box, [place]))
    return [(box, members) for box, members in groups if min(box[2] - box[0], box[3] - box[1]) >= 8]


def _along(pieces: list[Piece], places: list[Ribbon]) -> list[Piece]:
    """The pieces that lie on one of the places, and not on the row above or below."""
    cores = [place.padded(CLOSE_REACH[0] / 2, -0.4) for place in places]
    kept = {i for i, _, _ in overlaps([piece.ribbon for piece in pieces], cores)}
    return [pieces[i] for i in sorted(kept)]
