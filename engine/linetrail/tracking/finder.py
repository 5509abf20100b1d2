"""The tracker's uses of the detector: a survey, a glance, a close look, and the later stages."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from linetrail.detection import DetectedLine, Findings, Piece
from linetrail.detection.map_looks import was_seen_well
from linetrail.detection.text_map import default_scales
from linetrail.events import GraphCounts
from linetrail.geometry import Array
from linetrail.geometry.boxes import Box, area, bounds, hull, overlaps, touch, within
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import shift
from linetrail.options import Method
from linetrail.tracking.moments import Moment

GLANCE_PIXELS = 640 * 360  # the most that the text map sees in a glance
LARGE_TEXT_SCALE = 0.3  # of a glance's scale, for letters too large for it
CLOSE_PIXELS = 1280 * 360  # and in one close look
BEST_THICKNESS = 20.0  # pixels: what the text map sees best
SEEN_WELL = 11.0  # and well enough
MAX_ENLARGEMENT = 2.0
CLOSE_REACH = (2.0, 0.8)  # thicknesses of context along and across a line

Found = list[tuple[Piece, bool]]  # each piece, and whether it was seen whole and large enough


class LineDetector(Protocol):
    """What the tracker needs of a detector. `Detector` documents each call."""

    method: Method

    def detect(self, image: Array, guides: Sequence[DetectedLine], time: float) -> Findings: ...

    def pieces(self, image: Array, scales: Sequence[float], window: Box) -> list[Piece]: ...

    def refined(self, image: Array, pieces: Sequence[Piece]) -> Sequence[Piece]: ...

    def lines(
        self, image: Array, pieces: Sequence[Piece], guides: Sequence[DetectedLine], time: float
    ) -> Findings: ...


class Finder:
    def __init__(self, detector: LineDetector) -> None:
        self._detector = detector
        self.has_map = detector.method is Method.AUTO
        self.graph = GraphCounts()
        self.seconds: dict[str, float] = defaultdict(float)

    def survey(self, moment: Moment, windows: list[Box]) -> Found:
        """The text map at full size."""
        finest, *coarser = default_scales(*moment.size)
        found: Found = []
        for window in windows:
            side = min(window[2] - window[0], window[3] - window[1])
            scales = [finest, *(scale for scale in coarser if side * scale > 2 * BEST_THICKNESS)]
            found += self._judged(moment, scales, window)
        return found

    def glance(self, moment: Moment, windows: list[Box]) -> Found:
        """The text map as finely as a fixed number of pixels allows."""
        scale = math.sqrt(GLANCE_PIXELS / math.prod(moment.size))
        if 8 * sum(map(area, windows)) < math.prod(moment.size):
            scale *= 2
        scale = min(scale, 1.0)
        found: Found = []
        for window in windows:
            roomy = min(window[2] - window[0], window[3] - window[1]) * scale > 120
            scales = (scale, scale * LARGE_TEXT_SCALE) if roomy else (scale,)
            found += self._judged(moment, scales, window)
        return found

    def look_closely(self, moment: Moment, seeds: Sequence[Ribbon]) -> Found:
        """The text map around some ribbons, at the scale that suits each."""
        pieces: Found = []
        for window, group in _neighbourhoods(seeds, moment):
            thickness = math.exp(sum(math.log(seed.thickness) for seed in group) / len(group))
            for _ in range(3):
                affordable = math.sqrt(CLOSE_PIXELS / area(window))
                scale = min(BEST_THICKNESS / thickness, MAX_ENLARGEMENT, max(affordable, 1.0))
                found = _along(self._pieces(moment, (scale,), window), group)
                runs_on = [p.ribbon for p in found if not is_inside(p.ribbon, window, moment)]
                if not runs_on:
                    break
                group = [*group, *(ribbon.padded(8, 0) for ribbon in runs_on)]
                window = hull(_surroundings(seed, moment) for seed in group)
            pieces += [(piece, piece.ribbon not in runs_on) for piece in found]
        return pieces

    def redraw(self, moment: Moment, pieces: list[Piece], plain: list[Piece]) -> list[DetectedLine]:
        """Outlines for pieces of known lines. `plain` ones hold no surprise."""
        started = time.thread_time()
        refined = [piece for piece in plain if was_seen_well(piece)]
        if rough := [piece for piece in pieces if piece not in refined]:
            refined += self._detector.refined(_image(moment), rough)
        self.seconds["second look"] += time.thread_time() - started
        return [DetectedLine(piece.ribbon, piece.score) for piece in refined]

    def lines(
        self, moment: Moment, pieces: list[Piece], guides: list[DetectedLine]
    ) -> list[DetectedLine]:
        if not pieces:
            return []
        return self._counted(self._detector.lines(_image(moment), pieces, guides, moment.time))

    def detect(
        self, moment: Moment, windows: list[Box], seeds: list[Ribbon], guides: list[DetectedLine]
    ) -> list[DetectedLine]:
        """A method without a text map runs whole: in windows, then around what those cut."""
        lines = [line for window in windows for line in self._detect(moment, window, guides)]
        whole = [n for n in lines if any(is_inside(n.ribbon, box, moment) for box in windows)]
        seeds = [seed for seed in seeds if not any(is_inside(seed, box, moment) for box in windows)]
        seeds += [line.ribbon.padded(4, 0) for line in lines if line not in whole]
        for window, _ in _neighbourhoods(seeds, moment):
            whole += self._detect(moment, window, guides)
        return whole

    def _detect(
        self, moment: Moment, window: Box, guides: list[DetectedLine]
    ) -> list[DetectedLine]:
        left, top, right, bottom = window
        guides = [guide.moved(shift(-left, -top)) for guide in guides]
        found = self._detector.detect(_image(moment)[top:bottom, left:right], guides, moment.time)
        return [line.moved(shift(left, top)) for line in self._counted(found)]

    def _judged(self, moment: Moment, scales: Sequence[float], window: Box) -> Found:
        return [
            (p, p.ribbon.thickness * scales[0] >= SEEN_WELL and is_inside(p.ribbon, window, moment))
            for p in self._pieces(moment, scales, window)
        ]

    def _pieces(self, moment: Moment, scales: Sequence[float], window: Box) -> list[Piece]:
        started = time.thread_time()
        pieces = self._detector.pieces(_image(moment), scales, window)
        self.seconds["mask"] += time.thread_time() - started
        return pieces

    def _counted(self, findings: Findings) -> list[DetectedLine]:
        self.graph += findings.graph
        for stage, seconds in findings.seconds.items():
            self.seconds[stage] += seconds
        return list(findings.lines)


def is_inside(ribbon: Ribbon, window: Box, moment: Moment) -> bool:
    """Whether a window shows all of a line that the picture shows, with room at its ends."""
    left, top, right, bottom = window
    width, height = moment.size
    open_window = (
        left or -math.inf,
        top or -math.inf,
        right if right < width else math.inf,
        bottom if bottom < height else math.inf,
    )
    return bool(within(ribbon.padded(0.7, 0).polygon, open_window).all())


def _image(moment: Moment) -> Array:
    return moment.pyramid.frame.bgr()


def _surroundings(seed: Ribbon, moment: Moment) -> Box:
    return bounds(seed.padded(*CLOSE_REACH).polygon, moment.size)


def _neighbourhoods(seeds: Sequence[Ribbon], moment: Moment) -> list[tuple[Box, list[Ribbon]]]:
    """Group the seeds that one close look can serve: near each other, and alike in thickness."""
    groups: list[tuple[Box, list[Ribbon]]] = []
    for seed in sorted(seeds, key=lambda seed: -seed.length):
        box = _surroundings(seed, moment)
        for i, (window, members) in enumerate(groups):
            if touch(window, box) and 0.55 < seed.thickness / members[0].thickness < 1.8:
                groups[i] = hull([window, box]), [*members, seed]
                break
        else:
            groups.append((box, [seed]))
    return [(box, members) for box, members in groups if min(box[2] - box[0], box[3] - box[1]) >= 8]


def _along(pieces: list[Piece], seeds: list[Ribbon]) -> list[Piece]:
    """The pieces that lie on one of the seeds, and not on the row above or below."""
    cores = [seed.padded(CLOSE_REACH[0] / 2, -0.4) for seed in seeds]
    kept = {i for i, _, _ in overlaps([piece.ribbon for piece in pieces], cores)}
    return [pieces[i] for i in sorted(kept)]
