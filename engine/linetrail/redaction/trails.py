"""Follows hidden text by its strokes, wherever its track cannot be relied on.

A track begins once its line is plain to see. Before that the line may have faded in, slid in from
the edge or come from behind something, and it could be read on some of those frames. So a trail
leads outwards from each end of a track. Others cross each jolt of its outline, from both sides.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.redaction.covers import HiddenPart, reaches_the_edge
from linetrail.redaction.strokes import ALIKE, Strokes
from linetrail.video import Frame

HELD_SECONDS = 2.5  # of frames, which is how far a line can be followed backwards
HELD_PIXELS = 100_000_000  # bounds their memory: 48 frames of 1080p
INSET_SECONDS = 0.3  # strokes are taken this far inside a life, where a fade is mostly over
JOLTS_SECONDS = 0.5  # a longer run of jolts is cut up, so that each trail has fresh strokes
SAME_SHAPE = 0.1  # the share by which the aspects of two covers of the same text can differ

VERY_ALIKE = 0.8  # a likeness
STRONG, FAINTEST = 0.4, 0.02  # strengths
FADE_STEPS = 0.01, 0.4  # the least strength that a fade loses in two frames, and the most in one


class _Covers(NamedTuple):
    frame: Frame
    tracked: list[Ribbon]
    trailed: list[Ribbon]

    @property
    def all(self) -> list[Ribbon]:
        return self.tracked + self.trailed


def covered(
    frames: Iterable[Frame], parts: list[HiddenPart]
) -> Iterator[tuple[Frame, list[Ribbon]]]:
    """Each frame with all that must be hidden on it."""
    coming = deque(sorted(parts, key=lambda part: part.first))
    showing: list[HiddenPart] = []
    starts: dict[int, list[tuple[HiddenPart, _Course]]] = defaultdict(list)  # by frame
    trails: list[_Trail] = []
    held: deque[_Covers] = deque()
    for frame in frames:
        while coming and coming[0].first <= frame.index:
            showing.append(part := coming.popleft())
            for course in _courses(part, frame.duration):
                starts[course.model].append((part, course))
        showing = [part for part in showing if frame.index <= part.last]
        covers = _Covers(frame, [part.cover(frame.index) for part in showing], [])
        trails = [trail for trail in trails if trail.follow(covers)]
        for part, course in starts.pop(frame.index, ()):
            trail = _Trail(part, frame, course)
            if course.direction > 0:
                trails.append(trail)
            else:
                all(map(trail.follow, reversed(held)))  # until it ends
        held.append(covers)
        while (
            frame.time - held[0].frame.time > HELD_SECONDS
            or (len(held) - 1) * frame.width * frame.height > HELD_PIXELS
        ):
            oldest = held.popleft()
            yield oldest.frame, oldest.all
    yield from ((covers.frame, covers.all) for covers in held)


class _Course(NamedTuple):
    """The frames that a trail takes."""

    model: int  # the frame whose strokes it takes
    start: int
    direction: int
    least: int  # it goes on for so many frames, even if it finds nothing to add
    most: float


def _courses(part: HiddenPart, duration: float) -> Iterator[_Course]:
    inset = min(round(INSET_SECONDS / duration), (part.last - part.first) // 2)
    for end, direction in (part.first, -1), (part.last, 1):
        inside = end - direction * inset
        yield _Course(inside, inside, direction, inset, math.inf)
        if part.best != inside:  # near its end, something may be passing in front of the line
            yield _Course(part.best, end, direction, 0, math.inf)
    for first, last in part.jolts(longest=round(JOLTS_SECONDS / duration)):
        yield _Course(first, first, 1, last - first, HELD_SECONDS / duration)
        yield _Course(last, last, -1, last - first, HELD_SECONDS / duration)


class _Trail:
    """Takes the strokes in a part's cover on one frame, and finds them on each next one."""

    def __init__(self, part: HiddenPart, frame: Frame, course: _Course) -> None:
        self._part, self._course = part, course
        self._strokes = Strokes(frame, part.cover(frame.index))
        self._cover = part.cover(course.start)
        self._strengths = [1.0, 1.0]
        self._velocity = part.velocity(course.start, course.direction)

    def follow(self, covers: _Covers) -> bool:
        """Add to `covers` if the text is there and needs it. False once the trail has ended."""
        frame = covers.frame
        gone = (frame.index - self._course.start) * self._course.direction
        if gone <= 0:
            return True
        expected = _shifted(self._cover, self._velocity)
        is_tracked = self._part.first <= frame.index <= self._part.last
        if self._strokes.is_blank or gone > self._course.most:
            return False
        if not is_tracked and _is_covered(expected, covers.tracked):  # by what took its place
            return False
        cover, shows = self._look(frame, expected)
        if is_tracked and not shows:
            tracked = self._part.cover(frame.index)
            if abs(tracked.aspect / expected.aspect - 1) < SAME_SHAPE:
                cover = tracked
        self._velocity = (self._velocity + cover.middle - self._cover.middle) / 2
        self._cover = cover
        is_needed = shows and not _is_covered(cover, covers.tracked)
        if is_needed and not is_tracked and self._part.is_read_elsewhere(frame.index, cover):
            return False
        if is_needed and _is_covered(cover, covers.trailed):
            # Just beyond the track's end, the other trail may yet lose the text.
            is_needed = not is_tracked and gone * frame.duration < HELD_SECONDS
        elif is_needed:
            covers.trailed.append(cover)
        return is_needed or gone <= self._course.least

    def _look(self, frame: Frame, expected: Ribbon) -> tuple[Ribbon, bool]:
        """Where the strokes are, and whether they show."""
        cover, likeness, strength = self._strokes.sought(frame, expected)
        before, latest = self._strengths
        self._strengths = [latest, strength]
        is_fading = before - strength > FADE_STEPS[0] and latest - strength < FADE_STEPS[1]
        is_there = likeness >= VERY_ALIKE or (likeness >= ALIKE and strength >= STRONG)
        is_leaving = abs(self._velocity).max() >= 1 and reaches_the_edge(expected, frame.size)
        return cover, strength > FAINTEST and (is_there or is_fading or is_leaving)


def _shifted(cover: Ribbon, step: Array) -> Ribbon:
    return Ribbon(cover.top + step, cover.bottom + step)


def _is_covered(cover: Ribbon, others: list[Ribbon]) -> bool:
    """Whether it lies within one of them, but for its margins."""
    x, y = cover.middle.tolist()
    near = [o for o in others if o.box[0] < x < o.box[2] and o.box[1] < y < o.box[3]]
    corners = cover.padded(-0.1, -0.1).polygon.tolist() if near else []
    outlines = (other.polygon.astype(np.float32) for other in near)
    return any(all(cv2.pointPolygonTest(o, c, False) >= 0 for c in corners) for o in outlines)
