"""One steady outline from the several that the detector has drawn around a line."""

from __future__ import annotations

from collections import deque

import numpy as np

from linetrail.geometry import Span
from linetrail.geometry.boxes import iou
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import CHARACTER, reaches_beyond
from linetrail.tracking.cells import Ends

REMEMBERED = 4
ALIKE = 0.7  # IoU of two drawings that are averaged
UNCHANGED = 0.88  # IoU above which an outline that has been reported is left as it is
SAME_END = 0.3  # thicknesses
TELLING = 3.0  # thicknesses: a shorter drawing is too rough to move an end sideways


class Outline:
    """A line's ribbon in its track's own coordinates.

    `origin` plus a distance along it names a place in the text, however the outline is redrawn.
    """

    def __init__(self, ribbon: Ribbon, open_ends: Ends) -> None:
        self.ribbon, self.origin = ribbon, 0.0
        self.open_ends = open_ends  # whether the picture's edge hid the text beyond each
        self._drawings = deque([ribbon], REMEMBERED)

    @property
    def span(self) -> Span:
        return self.origin, self.origin + self.ribbon.length

    def snapped(self, span: Span, slack: float = SAME_END) -> Span:
        """A span, taken to an end of the ribbon if it stops within `slack` thicknesses of it."""
        near, length = slack * self.ribbon.thickness, self.ribbon.length
        return span[0] * (span[0] > near), span[1] if span[1] < length - near else length

    def runs_against(self, ribbon: Ribbon) -> bool:
        along = self.ribbon.locate(ribbon.resampled(5).centre)[0]
        return bool(np.median(np.diff(along)) < 0)

    def add(
        self, drawn: Ribbon, cut: Ends, runs_on: Ends, in_view: Ribbon, drift: float, steady: bool
    ) -> Span:
        """Take a drawing, and say where it lies on the outline. It leaves alone what is not
        `in_view`, unless that is within `drift`. A `steady` outline ignores small corrections.
        """
        if self.runs_against(drawn):
            drawn, cut, runs_on = drawn.reversed(), (cut[1], cut[0]), (runs_on[1], runs_on[0])
        (start, end), (first, last) = drawn.span(self.ribbon), drawn.span(in_view)
        slack, keeps = CHARACTER * drawn.thickness, []
        for i, excess, unseen in (0, -start, first - start), (1, end - drawn.length, end - last):
            is_hidden = cut[i] or runs_on[i] or (excess > drift and unseen > slack / 2)
            keeps.append(excess > slack / 2 and is_hidden)
        was_cut = self.open_ends
        self.open_ends = was_cut[0] if keeps[0] else cut[0], was_cut[1] if keeps[1] else cut[1]
        if not any(keeps):
            self._agree(drawn, steady)
        elif drawn.is_bent or self.ribbon.is_bent:
            self.replace(max(self.ribbon, drawn, key=lambda ribbon: ribbon.length))
        elif not all(keeps):
            known, (first, last) = self.ribbon, self.ribbon.span(drawn)
            known = known.stretched(0 if keeps[0] else first, known.length if keeps[1] else last)
            if len(known.top) == 2 and drawn.length > TELLING * drawn.thickness:
                top, bottom, i = known.top.copy(), known.bottom.copy(), -keeps[0]
                top[i], bottom[i] = drawn.top[i], drawn.bottom[i]
                known = Ribbon(top, bottom)
            self.replace(known)
        return self.ribbon.span(drawn)

    def extend(self, part: Ribbon, cut: Ends) -> None:
        own, (start, end) = self.ribbon, self.ribbon.span(part)
        if reaches_beyond(part, own) and not own.is_bent:
            first, last = self.open_ends
            self.open_ends = cut[0] if start < 0 else first, cut[1] if end > own.length else last
            self.replace(own.stretched(min(start, 0), max(end, own.length)))

    def replace(self, ribbon: Ribbon) -> None:
        self.origin += self.ribbon.span(ribbon)[0]
        self.ribbon = ribbon

    def _agree(self, drawn: Ribbon, steady: bool) -> None:
        """The newest drawing gives the ends, and those like it give the rest.

        Curves are not averaged: two arcs that start apart would meet inside their circle.
        """
        straight = [k for k in self._drawings if not k.is_bent and not drawn.is_bent]
        alike = [known for known in straight if iou(known, drawn) > ALIKE]
        self._drawings.append(drawn)
        ribbons = [*(k.stretched(*k.span(drawn)) for k in alike), drawn]
        count = sorted(len(ribbon.top) for ribbon in ribbons)[len(ribbons) // 2]
        edges = [(r.top, r.bottom) for r in (ribbon.resampled(count) for ribbon in ribbons)]
        agreed = Ribbon(*np.mean(edges, axis=0))
        start, end = self.ribbon.span(agreed)
        same_ends = max(abs(start), abs(end - self.ribbon.length)) < SAME_END * agreed.thickness
        if not (steady and same_ends and iou(agreed, self.ribbon) > UNCHANGED):
            self.replace(agreed)
