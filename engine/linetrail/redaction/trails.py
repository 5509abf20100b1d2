"""Follows hidden text past both ends of its track, for as long as any of its strokes show.

A track begins once its line is plain to see. Before that the line may have faded in, slid in from
the edge or come from behind something, and it could be read on some of those frames.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon, unit
from linetrail.redaction.covers import HiddenPart, reaches_the_edge
from linetrail.video import Frame

Covered = tuple[Frame, list[Ribbon]]

HELD_SECONDS = 2.5  # of frames, which is how far a line can be followed backwards
HELD_PIXELS = 100_000_000  # bounds their memory: 48 frames of 1080p
INSET_SECONDS = 0.3  # strokes are taken this far inside a life, where a fade is mostly over
ROWS = 20  # of a straightened cover
SEARCH = 12  # of those pixels, on each side of where the text is expected
SAME_SHAPE = 0.1  # the share by which the aspects of two covers of the same text can differ

# Likeness is the correlation with the strokes, and strength is the share of their contrast.
ALIKE, VERY_ALIKE = 0.6, 0.8
STRONG, FAINTEST = 0.4, 0.02
FADE_STEPS = 0.01, 0.4  # the least strength that a fade loses in two frames, and the most in one


def covered(frames: Iterable[Frame], parts: list[HiddenPart]) -> Iterator[Covered]:
    """Each frame with all that must be hidden on it."""
    coming = deque(sorted(parts, key=lambda part: part.first))
    insets: dict[HiddenPart, int] = {}  # for those that show now, in frames
    trails: list[_Trail] = []
    held: deque[Covered] = deque()
    for frame in frames:
        while coming and coming[0].first <= frame.index:
            part = coming.popleft()
            insets[part] = min(round(INSET_SECONDS / frame.duration), (part.last - part.first) // 2)
        insets = {part: inset for part, inset in insets.items() if frame.index <= part.last}
        covers = [part.cover(frame.index) for part in insets]
        trails = [trail for trail in trails if trail.follow(frame, covers)]
        for part, inset in insets.items():
            if frame.index == part.first + inset:
                backwards = _Trail(part, frame, -1)
                all(backwards.follow(*earlier) for earlier in reversed(held))
            if frame.index == part.last - inset:
                trails.append(_Trail(part, frame, 1))
        held.append((frame, covers))
        while (
            frame.time - held[0][0].time > HELD_SECONDS
            or (len(held) - 1) * frame.width * frame.height > HELD_PIXELS
        ):
            yield held.popleft()
    yield from held


class _Trail:
    """Starts on a frame inside a part's life, and goes outwards a frame at a time."""

    def __init__(self, part: HiddenPart, frame: Frame, direction: int) -> None:
        self._part = part
        self._cover = cover = part.cover(frame.index)
        self._columns = max(round(cover.aspect * ROWS), 3)
        self._strokes = _strokes(frame, cover, self._columns, 0)
        self._energy = float(np.square(self._strokes).sum())
        self._strengths = [1.0, 1.0]
        self._velocity = np.zeros(2)
        if part.first <= frame.index - direction <= part.last:
            # An end that the picture's edge cuts stands still, so the faster one tells.
            steps = cover.centre[[0, -1]] - part.cover(frame.index - direction).centre[[0, -1]]
            self._velocity = max(steps, key=np.linalg.norm)

    def follow(self, frame: Frame, covers: list[Ribbon]) -> bool:
        """Add to `covers` if the text is there and needs it. False once the trail has ended."""
        is_tracked = self._part.first <= frame.index <= self._part.last
        expected = _shifted(self._cover, self._velocity)
        if is_tracked:
            tracked = self._part.cover(frame.index)
            if abs(tracked.aspect / expected.aspect - 1) < SAME_SHAPE:
                expected = tracked
        elif not self._energy or any(_holds(cover, expected) for cover in covers):
            return False
        cover, shows = self._look(frame, expected)
        self._velocity = (self._velocity + cover.middle - self._cover.middle) / 2
        self._cover = cover
        if shows and not is_tracked:
            if self._part.is_read_elsewhere(frame.index, cover):
                return False
            covers.append(cover)
        return shows or is_tracked

    def _look(self, frame: Frame, expected: Ribbon) -> tuple[Ribbon, bool]:
        """Where the strokes are, and whether they show."""
        around = _strokes(frame, expected, self._columns, SEARCH)
        scores = cv2.matchTemplate(around, self._strokes, cv2.TM_CCORR_NORMED)
        _, likeness, _, (x, y) = cv2.minMaxLoc(scores)
        if likeness < ALIKE:  # the best of many poor fits is only chance
            x = y = SEARCH
        rows, columns = self._strokes.shape
        seen = around[y : y + rows, x : x + columns]
        strength = float((seen * self._strokes).sum()) / max(self._energy, 1.0)
        before, latest = self._strengths
        self._strengths = [latest, strength]
        is_fading = before - strength > FADE_STEPS[0] and latest - strength < FADE_STEPS[1]
        is_there = likeness >= VERY_ALIKE or (likeness >= ALIKE and strength >= STRONG)
        is_leaving = abs(self._velocity).max() >= 1 and reaches_the_edge(expected, frame.size)
        along = unit(expected.centre[-1] - expected.centre[0])
        step = (x - SEARCH) * along + (y - SEARCH) * np.array([-along[1], along[0]])
        cover = _shifted(expected, step * expected.thickness / ROWS)
        return cover, strength > FAINTEST and (is_there or is_fading or is_leaving)


def _strokes(frame: Frame, cover: Ribbon, columns: int, margin: int) -> Array:
    """The edges that cross a straightened cover. Its panel and its baseline have none."""
    along = margin * cover.length / columns / cover.thickness
    wider = cover.padded(along, margin / ROWS)
    strip = wider.straighten(frame.luma(), ROWS + 2 * margin, columns + 2 * margin)
    edges = cv2.Sobel(cv2.blur(strip, (3, 1)), cv2.CV_32F, 1, 0)
    if not margin:  # what is above and below the line is not its own
        edges[: ROWS // 6] = edges[-(ROWS // 6) :] = 0
    return np.asarray(edges)


def _shifted(cover: Ribbon, step: Array) -> Ribbon:
    return Ribbon(cover.top + step, cover.bottom + step)


def _holds(cover: Ribbon, other: Ribbon) -> bool:
    """Whether the other lies within it, but for its margins."""
    outline = cover.polygon.astype(np.float32)
    if cv2.pointPolygonTest(outline, other.middle.tolist(), False) < 0:
        return False
    corners = other.padded(-0.1, -0.1).polygon.tolist()
    return all(cv2.pointPolygonTest(outline, corner, False) >= 0 for corner in corners)
