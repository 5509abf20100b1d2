"""A detected line as the appearance network sees it: its true ends, its gaps and its panels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import cv2
import numpy as np

from linetrail.detection import DetectedLine
from linetrail.geometry import Array, Span
from linetrail.geometry.boxes import common_area
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.rows import CHARACTER, rows_of, share_a_row, united
from linetrail.geometry.transforms import IDENTITY
from linetrail.tracking.appearance import MARGIN, STRIDE, Appearance, Comparison, Run, runs
from linetrail.tracking.ink import ink_channel, ink_mask, thin_marks
from linetrail.tracking.moments import Moment
from linetrail.tracking.strips import ROWS, SIDE_ROWS, Grid, Strip

UNDERSTOOD = 0.7  # the network's best belief in a line's text, below which it has no say
BORDER = 0.7  # probability
SPACE = 0.5  # the network's least belief that a space between two words belongs to the line
PANEL_STEP = 8  # levels of Y, U or V
GAP_COLUMNS = 3
PADDING, TOUCHING = (
    np.s_[1:3],
    0.6,
)  # columns beside a border, and the share of ink's contrast there
# In thicknesses.
END_MARGIN = 0.06  # as the detector leaves it
SHORTEST = 0.3
STEM, LULL = 0.45, 1.4  # the least height of a letter's stem, and the most room between two
LEAST_TRIM, FURTHEST_TRIM = 0.2, 1.2

Ends = tuple[bool, bool]


@dataclass(frozen=True, eq=False)
class Cell:
    """A run of text. Places are distances along its ribbon."""

    line: DetectedLine
    gaps: tuple[Span, ...] = ()  # wider than its spaces
    borders: tuple[float, ...] = ()  # where one panel gives way to the next
    open_ends: Ends = (False, False)  # whether the picture's edge cuts each
    runs_on: Ends = (False, False)  # or the text seems to go on beyond it
    pauses: tuple[Span, ...] = ()  # stretches that hold a bullet or a dash, but no letter
    is_verified: bool = True  # by every stage of the detector

    @property
    def ribbon(self) -> Ribbon:
        return self.line.ribbon

    def part(self, start: float, end: float) -> Cell:
        if start <= 0 and end >= self.ribbon.length:
            return self
        keeps = start <= 0, end >= self.ribbon.length
        for first, last in self.gaps:  # a part does not begin or end with a gap
            start = last if first <= start <= last else start
            end = first if first <= end <= last else end
        return replace(
            self,
            line=replace(self.line, ribbon=self.ribbon.stretched(start, end)),
            gaps=tuple((a - start, b - start) for a, b in self.gaps if start < a and b < end),
            borders=(),
            pauses=(),
            open_ends=(self.open_ends[0] and keeps[0], self.open_ends[1] and keeps[1]),
            runs_on=(self.runs_on[0] and keeps[0], self.runs_on[1] and keeps[1]),
        )

    def parted(self, cuts: Sequence[float]) -> list[Cell]:
        """The parts between some places, less any sliver."""
        parts = [self.part(*span) for span in pairwise([0.0, *sorted(cuts), self.ribbon.length])]
        return [p for p in parts if p.ribbon.length > SHORTEST * self.ribbon.thickness] or [self]

    def gap_between(self, start: float, end: float) -> float | None:
        """The middle of the widest gap that meets a span."""
        gaps = [(b - a, (a + b) / 2) for a, b in self.gaps if a <= end and b >= start]
        return max(gaps)[1] if gaps else None


def cell_of(line: DetectedLine, moment: Moment, appearance: Appearance) -> Cell:
    ribbon = line.ribbon
    strip = Strip(moment.pyramid, Grid(ribbon, 1.0), IDENTITY)
    seen = appearance.between(strip, strip)
    is_cut = not seen.visible[MARGIN - 3], not seen.visible[2 - MARGIN]
    words = [run for run in runs((seen.text > 0.5) & seen.visible) if seen.body[slice(*run)].any()]
    if not words or seen.text[seen.body].max() < UNDERSTOOD:
        return Cell(line, open_ends=is_cut)
    gaps = [(a, b) for a, b in runs(seen.text < SPACE) if words[0][0] < a and b < words[-1][1]]
    borders = _borders(gaps, seen, strip)
    gaps = [(a, b) for a, b in gaps if b - a >= GAP_COLUMNS or (a, b) in borders]
    start, runs_back = _end(seen, words[0][0], 0.0, -1)
    end, runs_on = _end(seen, words[-1][1], ribbon.length, 1)
    values = ink_channel(strip).of(strip)
    first, last = _with_thin_marks(values, strip.grid, start, end)
    start, end = start if runs_back or is_cut[0] else first, end if runs_on or is_cut[1] else last
    pauses = _pauses(ink_mask(values), strip.grid)
    margin = END_MARGIN * ribbon.thickness
    return Cell(
        replace(line, ribbon=ribbon.stretched(start, end)),
        tuple(
            (seen.distance(a) + margin - start, seen.distance(b) - margin - start) for a, b in gaps
        ),
        tuple(seen.distance((a + b) / 2) - start for a, b in borders),
        is_cut,
        (runs_back, runs_on),
        tuple((a - start, b - start) for a, b in pauses if start < a and b < end),
    )


def run_together(cells: list[Cell]) -> list[Cell]:
    """Cells of one row that touch are one."""
    joined: list[Cell] = []
    for cell in sorted(cells, key=lambda cell: cells[0].ribbon.span(cell.ribbon)):
        last = joined[-1] if joined else None
        touches = last and common_area(last.ribbon.padded(0.1, 0), cell.ribbon)
        if last and touches and share_a_row(last.ribbon, cell.ribbon):
            joined[-1] = Cell(
                replace(cell.line, ribbon=united(last.ribbon, cell.ribbon)),
                open_ends=(last.open_ends[0], cell.open_ends[1]),
                runs_on=(last.runs_on[0], cell.runs_on[1]),
                is_verified=last.is_verified or cell.is_verified,
            )
        else:
            joined.append(cell)
    return joined


def _borders(gaps: list[Run], seen: Comparison, strip: Strip) -> list[Run]:
    """The network's word, where something really crosses the line from above to below.

    A panel leaves room around its text. Two edges that hug the text between them are a highlight.
    """
    touches: dict[Run, list[bool]] = {}  # whether the ink before and after each edge does
    for gap in gaps:
        first, stop = gap[0] - 1, gap[1] + 1
        if seen.border[first:stop].max() < BORDER:
            continue
        beside = strip.yuv[[SIDE_ROWS - 1, -SIDE_ROWS], first * STRIDE : stop * STRIDE].astype(int)
        if np.ptp(beside, axis=1).max(axis=1).min() > PANEL_STEP:
            edge = first * STRIDE + int(np.abs(np.diff(beside, axis=1)).sum((0, 2)).argmax())
            ink = np.ptp(strip.yuv[SIDE_ROWS:-SIDE_ROWS], axis=0).max(axis=1)
            sides = ink[edge::-1][:ROWS], ink[edge + 1 :][:ROWS]
            touches[gap] = [side[PADDING].max(initial=0) > TOUCHING * side.max() for side in sides]
    highlights = [(a, b) for a, b in pairwise(touches) if touches[a][1] and touches[b][0]]
    return [gap for gap in touches if not any(gap in edges for edges in highlights)]


def _end(seen: Comparison, column: int, drawn: float, way: int) -> tuple[float, bool]:
    """Where the text ends on one side, and whether it runs on further than the strip shows."""
    thickness = seen.grid.ribbon.thickness
    found = seen.distance(column) + way * END_MARGIN * thickness
    beyond = way * (found - drawn) / thickness
    first, stop = sorted((column, MARGIN if way < 0 else len(seen.text) - MARGIN))
    is_sure = stop > first and np.abs(seen.text[first:stop] - 0.5).mean() > 0.3
    if not is_sure or abs(beyond) < LEAST_TRIM or beyond < -FURTHEST_TRIM:
        return drawn, False
    return (drawn, True) if column in (0, len(seen.text)) else (found, False)


def _pauses(ink: Array, grid: Grid) -> list[Span]:
    slanting_too = cv2.dilate(ink.view(np.uint8), np.ones((1, 3), np.uint8))
    without_stems = runs(slanting_too.sum(axis=0) < STEM * ROWS)
    return [
        (grid.distance(a + 2), grid.distance(b - 2))
        for a, b in without_stems
        if b - a > LULL * ROWS
    ]


def _with_thin_marks(values: Array, grid: Grid, start: float, end: float) -> Span:
    """Neither the detector nor the network minds a dash or a dot at an end. A reader does."""
    if grid.ribbon.is_bent:  # the strip only guesses where a curve goes on
        return start, end
    marks = [(grid.distance(a), grid.distance(b)) for a, b in thin_marks(values)]
    space = CHARACTER * grid.ribbon.thickness
    for first, last in marks:
        end = max(end, last) if first < end + space else end
    for first, last in reversed(marks):
        start = min(start, first) if last > start - space else start
    return start, end


def joined_up(lines: Sequence[DetectedLine], known: Sequence[Ribbon]) -> list[DetectedLine]:
    """The detector can part a row at any space. Join lines that abut each other or a known one."""
    ribbons, joined = [*(line.ribbon for line in lines), *known], []
    for row in rows_of(ribbons, len(lines)):
        longest = max(
            (lines[i] for i in row if i < len(lines)), key=lambda line: line.ribbon.length
        )
        in_order = sorted((ribbons[i] for i in row), key=longest.ribbon.span)
        joined.append(replace(longest, ribbon=reduce(united, in_order)))
    return joined
