"""Where a hidden part of a line lies on each frame of its life."""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import pairwise

import numpy as np

from linetrail.events import Kind, Polygon
from linetrail.geometry import Array, Size, Span
from linetrail.geometry.lazy import lazy
from linetrail.geometry.ribbon import Ribbon, unit
from linetrail.redaction.choice import WHOLE
from linetrail.redaction.lives import Life, Lives

# Margins, in thicknesses.
ABOVE, BELOW = 0.25, 0.4  # an outline may leave out the tails of g, j, p, q and y
PAST_THE_END = 0.6  # where a mark or a faint letter may lie outside the outline
BESIDE_A_WORD = 0.15
BESIDE_A_PASSING_WORD = 0.75  # the words of a line that was read in parts are placed less well
LAG = 0.25  # of a frame's movement, by which an outline may be off
LEAST_ACROSS = 2.5  # pixels: compression smears small text by as much

ON_THE_EDGE = 2.0  # pixels from the picture's edge: an end so near may have been cut off there
SAME_LENGTH, SAME_ASPECT = 0.03, 0.12  # shares by which two outlines of a whole line can differ
NEARBY = 10.0  # seconds from an unread track, in which another may have read its line
READ_SHARE = 0.8  # of its cover's length, that the other must span
SAME_POINT = 0.5  # thicknesses
JOLT = 0.2  # thicknesses by which an end's step differs from the one before
PACE_FRAMES = 5  # over which a velocity is taken


class HiddenPart:
    """A span of a line. Its shares are of the whole line, which an outline may show only part of.

    Wherever it is unclear which part that is, the cover takes in every possibility.
    """

    def __init__(self, life: Life, span: Span, lives: Lives) -> None:
        others = () if life.text else lives.by_id.values()
        self._read_nearby = [
            other
            for other in others
            if other.text and other.start - NEARBY < life.end and life.start < other.end + NEARBY
        ]
        self._life, self._span, self._sizes = life, span, lives.sizes
        self._frames = list(life.outlines)
        self.first, self.best, self.last = self._frames[0], life.best_frame, self._frames[-1]
        self._latest: tuple[Polygon, Ribbon] | None = None
        self._reversed: set[int] = set()
        self._wholes: list[Ribbon] = []
        self._beside = BESIDE_A_WORD
        if span != WHOLE:
            self._reversed = _reversed_frames(life)
            self._wholes = self._whole_lines()
            ends = (self._cut_ends(self._outline(i), i) for i in (self.first, self.last))
            if any(map(any, ends)):
                self._beside = BESIDE_A_PASSING_WORD

    def cover(self, frame: int) -> Ribbon:
        """Across the frames on which it was hidden or not analysed, it moves evenly."""
        if frame in self._life.outlines:
            return self._cover_on(frame)
        after = bisect_right(self._frames, frame)
        earlier, later = self._frames[after - 1], self._frames[after]
        a, b = self._cover_on(earlier), self._cover_on(later)
        if _heading(a) @ _heading(b) < 0:
            b = b.reversed()
        a, b = (ribbon.resampled(max(len(a.top), len(b.top))) for ribbon in (a, b))
        share = (frame - earlier) / (later - earlier)
        return Ribbon(a.top + share * (b.top - a.top), a.bottom + share * (b.bottom - a.bottom))

    def jolts(self, longest: int) -> list[tuple[int, int]]:
        """The first and last frames of each run on which its outline jumps, in place or length.

        The outline is likely to be wrong on one side of a jolt. Losing the line counts as one.
        """
        frames, tips = np.array(self._frames), self._tips
        is_jolt = abs(np.diff(tips, 2, axis=0)).max(axis=1) > JOLT * self._life.ribbon().thickness
        is_jolt |= frames[2:] - frames[:-2] > 2
        runs: list[tuple[int, int]] = []
        for index in np.flatnonzero(is_jolt).tolist():
            before, frame = self._frames[index : index + 2]
            if runs and runs[-1][1] == before and before - runs[-1][0] < longest:
                runs[-1] = runs[-1][0], frame
            else:
                runs.append((frame, frame))
        return runs

    def velocity(self, frame: int, direction: int) -> Array:
        """In pixels a frame, on coming to this one from earlier frames (1) or later ones (-1)."""
        index = bisect_right(self._frames, frame) - 1
        first, last = sorted([index, max(index - direction * PACE_FRAMES, 0)])
        frames, tips = self._frames[first : last + 1], self._tips[first : last + 1]
        if len(frames) < 2:
            return np.zeros(2)
        steps = direction * np.diff(tips, axis=0) / np.diff(frames)[:, None]
        # An end that the picture's edge cuts stands still, so the faster one tells.
        ends = np.median([steps.real, steps.imag], axis=1).T
        return np.asarray(max(ends, key=np.linalg.norm))

    @lazy
    def _tips(self) -> Array:
        """The top corners of each outline, as x + iy."""
        polygons = self._life.outlines.values()
        return np.array([(complex(*p[0]), complex(*p[len(p) // 2 - 1])) for p in polygons])

    def is_read_elsewhere(self, frame: int, cover: Ribbon) -> bool:
        """Whether a track with words has taken over this unread line, so that those decide."""
        lines = (other.ribbon(frame) for other in self._read_nearby if frame in other.outlines)
        return any(
            line.length > READ_SHARE * cover.length and len(line.rows_inside(cover.middle[None]))
            for line in lines
        )

    def _cover_on(self, frame: int) -> Ribbon:
        polygon = self._life.outlines[frame]
        if not self._latest or self._latest[0] is not polygon:
            self._latest = polygon, self._with_margins(frame)
        return self._latest[1]

    def _with_margins(self, frame: int) -> Ribbon:
        line = self._outline(frame)
        thickness = max(line.thickness, 1.0)
        is_at_the_edge = reaches_the_edge(line, self._sizes[frame])
        if is_at_the_edge:  # which may have made it thinner
            thickness = max(thickness, self._life.ribbon().thickness)
        places = [place for whole in self._wholes for place in self._extent(line, frame, whole)]
        start, end = min(places, default=0.0), max(places, default=line.length)
        lag = min(LAG * self._speed(frame, is_at_the_edge), thickness / 2)
        start -= lag + thickness * (self._beside if self._span[0] > 0 else PAST_THE_END)
        end += lag + thickness * (self._beside if self._span[1] < 1 else PAST_THE_END)
        part = line.stretched(start, end)
        up = unit(part.top - part.bottom)
        above, below = (max(side * thickness + lag, LEAST_ACROSS) for side in (ABOVE, BELOW))
        return Ribbon(part.top + above * up, part.bottom - below * up)

    def _speed(self, frame: int, is_at_the_edge: bool) -> float:
        """In pixels a frame. One end alone moves while a line grows, or while the other is cut."""
        now = self._life.outlines[frame]
        before = self._life.outlines.get(frame - 1, now)
        steps = (
            math.dist(now[0], before[0]),
            math.dist(now[len(now) // 2], before[len(before) // 2]),
        )
        return max(steps) if is_at_the_edge else min(steps)

    def _extent(self, line: Ribbon, frame: int, whole: Ribbon) -> Span:
        """From where to where along this frame's outline the span lies, in pixels."""
        (start, end), length = self._span, line.length
        is_cut = self._cut_ends(line, frame)
        if (slack := abs(length - whole.length)) <= SAME_POINT * whole.thickness:
            return start * length - slack, end * length + slack
        if all(is_cut):
            return 0.0, length
        moves = np.linalg.norm(line.centre[[0, -1]] - whole.centre[[0, -1]], axis=1)
        in_place = (moves < SAME_POINT * whole.thickness).tolist()
        has_start, has_end = is_cut[::-1] if any(is_cut) else in_place
        lengths = [whole.length, max(whole.aspect * line.thickness, length)]
        from_start = [share * full for share in (start, end) for full in lengths]
        from_end = [length - (1 - share) * full for share in (start, end) for full in lengths]
        if has_start != has_end:
            places = from_start if has_start else from_end
            return min(places), max(places)
        if abs(line.aspect / whole.aspect - 1) <= SAME_ASPECT:  # it is only nearer or farther
            return start * length, end * length
        return max(min(from_end), 0.0), min(max(from_start), length)

    def _whole_lines(self) -> list[Ribbon]:
        """The outlines that the words may span. An outline can grow past what was read of it."""
        if (longest := self._longest()) is None:
            return []
        best = self._life.ribbon()
        is_cut = any(self._cut_ends(best, self._life.best_frame))
        return [longest] if is_cut else [longest, best]

    def _longest(self) -> Ribbon | None:
        """None if the line never showed all at once."""
        frames = {polygon: frame for frame, polygon in self._life.outlines.items()}.values()
        lines = {frame: self._outline(frame) for frame in frames}
        uncut = [line for frame, line in lines.items() if not any(self._cut_ends(line, frame))]
        longest = max(uncut or lines.values(), key=lambda line: line.length)
        as_long = [i for i in lines.values() if i.length >= (1 - SAME_LENGTH) * longest.length]
        _, off_its_row = longest.locate(np.array([line.middle for line in lines.values()]))
        is_ticker = self._life.kind is Kind.SCROLLING and off_its_row.max() < longest.thickness
        if is_ticker and len(as_long) < len(lines):
            # A ticker that is longer than its panel fills it, and its outline then stands still.
            travel = np.ptp([line.middle for line in as_long], axis=0).max()
            return longest if uncut and travel > longest.thickness else None
        return longest if uncut or len(as_long) == len(lines) else None

    def _outline(self, frame: int) -> Ribbon:
        line = self._life.ribbon(frame)
        return line.reversed() if frame in self._reversed else line

    def _cut_ends(self, line: Ribbon, frame: int) -> list[bool]:
        ends, size = line.centre[[0, -1]], self._sizes[frame]
        return [bool(room < ON_THE_EDGE) for room in np.minimum(ends, size - ends).min(1)]


def _heading(line: Ribbon) -> Array:
    return np.asarray(line.centre[-1] - line.centre[0])


def reaches_the_edge(line: Ribbon, size: Size) -> bool:
    left, top, right, bottom = line.box
    return min(left, top, size[0] - right, size[1] - bottom) < ON_THE_EDGE


def _reversed_frames(life: Life) -> set[int]:
    """Those on which a turning line's outline starts from the other end than on its best frame."""
    headings = {
        frame: complex(*polygon[len(polygon) // 2 - 1]) - complex(*polygon[0])
        for frame, polygon in life.outlines.items()
    }
    turned: set[int] = set()
    for a, b in pairwise(headings):
        if ((headings[a] * headings[b].conjugate()).real < 0) != (a in turned):
            turned.add(b)
    return headings.keys() - turned if life.best_frame in turned else turned
