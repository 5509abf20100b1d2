"""The views of a track that are worth keeping, and the fullest one that they make together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from linetrail.geometry import Array, Size
from linetrail.geometry.ribbon import Ribbon
from linetrail.reading.view import MARGIN_ALONG, View, at_height, with_margins
from linetrail.video import Frame

NOTICEABLE = 1.08  # a view must be this much better to replace another
WORTH_SEAMS = 1.4  # and parts this much, to replace a whole view
# In thicknesses.
SAME_PLACE = 0.25
OVERLAP = 2.0  # that parts keep, so that their seam can be matched
SEAM_REACH = 0.6  # by which the place of a seam may be out; a quarter of a part, in perspective
SEAM_FIT = 0.6  # correlation


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Some or all of a line on one frame. `start` and `end` are places in the track's text."""

    start: float
    end: float
    quality: float
    is_cut: bool  # the text goes on beyond it
    frame: int
    size: Size  # of that frame
    ribbon: Ribbon  # in its display pixels
    window: tuple[Frame, Array] | None = None  # its pixels, if anybody will want them

    def kept_from(self, frame: Frame) -> Glimpse:
        return replace(self, window=frame.window(with_margins(self.ribbon).polygon))

    @cached_property
    def view(self) -> View:
        assert self.window is not None
        return View.of(self.ribbon, self.window[0].bgr(), self.window[1])

    @cached_property
    def clarity(self) -> float:
        """Its quality, once its pixels have been looked at."""
        return self.quality * self.view.focus

    def clipped(self, start: float, end: float) -> Glimpse:
        start, end = max(start, self.start), min(end, self.end)
        scale = self.ribbon.length / (self.end - self.start)
        ribbon = self.ribbon.stretched((start - self.start) * scale, (end - self.start) * scale)
        return replace(self, start=start, end=end, ribbon=ribbon)


@dataclass(frozen=True)
class Mosaic:
    """Glimpses from the line's start to its end. Mostly there is just one."""

    parts: tuple[Glimpse, ...]
    is_whole: bool

    @property
    def start(self) -> float:
        return self.parts[0].start

    @property
    def end(self) -> float:
        return self.parts[-1].end

    @property
    def quality(self) -> float:
        return min(part.quality for part in self.parts)

    @property
    def main(self) -> Glimpse:
        return max(self.parts, key=lambda part: (part.end - part.start) * part.quality)

    def view(self, thickness: float, drift: float) -> View:
        if len(self.parts) == 1:
            return self.parts[0].view
        height = min(len(part.view.strip) for part in self.parts)
        strips = [at_height(part.view.strip, height) for part in self.parts]
        firsts, lasts = [0], []
        for (a, b), pair in zip(pairwise(self.parts), pairwise(strips), strict=True):
            last, first = _seam(a, b, *pair, thickness, drift)
            lasts.append(last)
            firsts.append(first)
        cuts = zip(strips, firsts, [*lasts, None], strict=True)
        return View(np.hstack([strip[:, a:b] for strip, a, b in cuts]), self.main.view.is_level)


class Album:
    def __init__(self) -> None:
        self.glimpses: list[Glimpse] = []
        self.depth = 1  # how many whole views to keep
        self.start = self.end = self.slack = self._excess = self.thickness = 0.0

    def fit(self, start: float, end: float, thickness: float, slack: float, excess: float) -> None:
        """Say where the text now begins and ends. A view may fall short of that by `slack`, and
        reach beyond it by `excess`.
        """
        self.start, self.end, self.thickness = start, end, thickness
        self.slack, self._excess = slack, excess
        self.glimpses = [
            g.clipped(start, end) if self._overshoots(g) else g
            for g in self.glimpses
            if g.start < end and g.end > start
        ]

    def is_whole(self, glimpse: Glimpse) -> bool:
        reaches = glimpse.start <= self.start + self.slack and glimpse.end >= self.end - self.slack
        return reaches and not glimpse.is_cut

    @property
    def wholes(self) -> list[Glimpse]:
        """The best first."""
        return sorted(filter(self.is_whole, self.glimpses), key=lambda glimpse: -glimpse.quality)

    def wants(self, glimpse: Glimpse) -> bool:
        return not self._is_redundant(glimpse, self.glimpses)

    def add(self, glimpse: Glimpse) -> None:
        self.glimpses.append(glimpse)
        for old in sorted(self.glimpses[:-1], key=lambda old: old.quality):
            if self._is_redundant(old, [g for g in self.glimpses if g is not old]):
                self.glimpses.remove(old)

    def fullest(self) -> Mosaic:
        best = next(iter(self.wholes), None)
        least = WORTH_SEAMS * best.quality if best else 0.0
        parts = self._chain([glimpse for glimpse in self.glimpses if glimpse.quality >= least])
        if best and not (parts and self._covers(parts, self.start, self.end)):
            return Mosaic((best,), True)
        return Mosaic(
            tuple(parts), not parts[-1].is_cut and self._covers(parts, self.start, self.end)
        )

    def view(self, mosaic: Mosaic) -> View:
        return mosaic.view(self.thickness, self.slack)

    def is_current(self, mosaic: Mosaic, fullest: Mosaic) -> bool:
        """Whether an earlier mosaic shows the same text as the fullest does."""
        start, end = (self.start, self.end) if fullest.is_whole else (fullest.start, fullest.end)
        reaches = mosaic.start <= start + self.slack and mosaic.end >= end - self.slack
        return reaches and not self._overshoots(mosaic) and mosaic.is_whole >= fullest.is_whole

    def _overshoots(self, view: Glimpse | Mosaic) -> bool:
        return view.start < self.start - self._excess or view.end > self.end + self._excess

    def _is_redundant(self, glimpse: Glimpse, others: list[Glimpse]) -> bool:
        others = [other for other in others if NOTICEABLE * other.quality >= glimpse.quality]
        wholes = sum(map(self.is_whole, others))
        if self.is_whole(glimpse):
            return wholes >= self.depth
        return wholes > 0 or self._covers(self._chain(others), glimpse.start, glimpse.end)

    def _chain(self, glimpses: list[Glimpse]) -> list[Glimpse]:
        """Those that each reach further than the one before, in order."""
        chain: list[Glimpse] = []
        near = SAME_PLACE * self.thickness
        for glimpse in sorted(glimpses, key=lambda g: (g.start, -g.end)):
            if chain and glimpse.start <= chain[-1].start + near < glimpse.end - near:
                if glimpse.end > chain[-1].end:
                    chain[-1] = glimpse
            elif not chain or glimpse.end > chain[-1].end + near:
                chain.append(glimpse)
        return chain

    def _covers(self, chain: list[Glimpse], start: float, end: float) -> bool:
        near = SAME_PLACE * self.thickness
        reached = start + near
        for glimpse in chain:
            if glimpse.start > reached:
                return False
            if glimpse.end >= end - near:
                return True
            reached = max(reached, glimpse.end - OVERLAP * self.thickness)
        return False


def _seam(
    a: Glimpse, b: Glimpse, left: Array, right: Array, thickness: float, drift: float
) -> tuple[int, int]:
    """The column of each strip at which to pass from one to the next."""

    def column(glimpse: Glimpse, strip: Array, place: float) -> int:
        margin = MARGIN_ALONG * glimpse.ribbon.thickness / glimpse.ribbon.length
        share = ((place - glimpse.start) / (glimpse.end - glimpse.start) + margin) / (
            1 + 2 * margin
        )
        return int(np.clip(share, 0, 1) * strip.shape[1])

    middle = min((b.start + a.end) / 2, a.end - thickness / 2)
    last, first = column(a, left, middle), column(b, right, middle)
    half = len(left) // 2
    reach = round(
        max(SEAM_REACH * len(left), right.shape[1] / 2 * (drift > SEAM_REACH * thickness / 2))
    )
    offset = max(first - half - reach, 0)
    around, patch = (
        right[:, offset : first + half + reach],
        left[:, max(last - half, 0) : last + half],
    )
    if around.shape[1] >= patch.shape[1] == 2 * half:
        fits = cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED)[0]
        if fits.max() > SEAM_FIT:
            return last, offset + half + int(fits.argmax())
    return (
        (last, first) if b.start < middle else (column(a, left, a.end), column(b, right, b.start))
    )
