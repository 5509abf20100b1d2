"""What the events say about each track: its words, its motion, and which tracks it lies next to.

Frames are sampled, five times a second and whenever a track begins. The others cost nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Protocol

from linetrail.events import (
    Crop,
    Discard,
    Event,
    FrameResult,
    Gap,
    Kind,
    Motion,
    Point,
    Polygon,
    TextReading,
    Track,
    TrackStart,
)
from linetrail.text.motion import JITTER, MOVED, moved_on
from linetrail.text.poses import Placing, Pose, neighbours

SAMPLE_INTERVAL = 0.199  # seconds
FADE = 0.4  # seconds
UNSETTLED = 0.8  # the worth of a view of a line that may be fading in, or that moves
CUT_OFF = 0.25  # the worth of a view that touches the picture's edge
BETTER = 1.15  # a view must be worth this much more to become a row's best


class Photo(Protocol):
    """The pixels of one frame."""

    def cut(self, polygon: Polygon) -> Crop: ...

    @property
    def scene(self) -> Crop: ...


@dataclass(eq=False)
class Sample:
    """One frame's outlines, by track. Rows share the samples on which they look best."""

    frame: int
    time: float
    polygons: dict[int, Polygon]
    scroll: float = 0.0
    photo: Photo | None = None


@dataclass(eq=False)
class Link:
    """Two rows that have been seen next to each other. Both hold the same link."""

    origin: int  # the track from which `placing` is measured
    placing: Placing  # when the two showed most fully
    shared: int  # samples that showed both
    adjacent: int = 0  # of those, the ones that showed them next to each other
    is_taken_in_turns: bool = False  # one stayed while the other's place held different words

    def offset_from(self, row: Row) -> Point:
        sign = 1 if row.track_id == self.origin else -1
        return sign * self.placing.along, sign * self.placing.across


@dataclass(eq=False)
class Row:
    """A track over its time in view. Until it has ended, `end` is when it was last seen."""

    track_id: int
    start: float
    end: float
    first: Pose
    last: Pose
    pose: Pose  # at its best
    sample: Sample  # likewise
    worth: float = 0.0  # of that view
    samples: int = 0
    text: str = ""
    confidence: float = 0.0
    read_at: float = math.inf  # when it first had words
    kind: Kind = Kind.UNKNOWN
    motion: Motion = field(default_factory=Motion)
    velocity: Point = (0.0, 0.0)  # pixels a second, when last seen
    has_ended: bool = False
    links: dict[Row, Link] = field(default_factory=dict, repr=False)

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def has_moved(self) -> bool:
        return self.motion.reach >= MOVED

    def move(self, pose: Pose, time: float) -> None:
        last, seconds = self.last, max(time - self.end, 1e-3)
        self.motion = moved_on(self.motion, self.first, last, pose, seconds)
        self.velocity = (pose.x - last.x) / seconds, (pose.y - last.y) / seconds
        self.last = pose


class Rows:
    """The rows that are not yet part of a finished block. Show it every event, in order."""

    def __init__(self, photograph: Callable[[int], Photo] | None = None) -> None:
        self.all: dict[int, Row] = {}  # by track, in order of appearance
        self.time = 0.0
        self.began = math.inf  # the time of the first frame
        self.size = 1, 1  # the picture's
        self._photograph = photograph
        self._starts: dict[int, float] = {}
        self._sample = Sample(-1, -math.inf, {})
        self._due = -math.inf
        self._pairs: list[tuple[int, int, Placing]] = []

    def see(self, event: Event) -> None:
        match event:
            case FrameResult():
                self.time = event.time
                if event.time >= self._due:
                    self._take_sample(event)
            case TrackStart():
                self._starts[event.track_id], self._due = event.start, -math.inf
            case TextReading() if row := self.all.get(event.track_id):
                row.text, row.confidence = event.text, event.confidence
                row.read_at = min(row.read_at, self.time)
            case Track():
                self._end(event)
            case Discard():
                self.discard(event.track_id)
            case Gap():
                self.time = max(self.time, event.end)

    def discard(self, track_id: int) -> None:
        self._starts.pop(track_id, None)
        if row := self.all.get(track_id):
            row.text, row.has_ended = "", True

    def remove(self, row: Row) -> None:
        for other in row.links:
            del other.links[row]
        row.links = {}
        del self.all[row.track_id]

    def _end(self, track: Track) -> None:
        best = Sample(track.best_frame, track.start, {track.track_id: track.polygon})
        row = self.all.get(track.track_id) or self._begin(track.track_id, best)
        row.text, row.confidence = track.text or "", track.text_confidence or 0.0
        row.start, row.end, row.has_ended = track.start, track.end, True
        row.kind, row.motion = track.kind, track.motion or row.motion
        row.read_at = min(row.read_at, self.time)

    def _begin(self, track_id: int, sample: Sample) -> Row:
        start, pose = self._starts.pop(track_id, sample.time), Pose.of(sample.polygons[track_id])
        row = self.all[track_id] = Row(track_id, start, sample.time, pose, pose, pose, sample)
        return row

    def _take_sample(self, frame: FrameResult) -> None:
        self.began, self.size = min(self.began, frame.time), (frame.width, frame.height)
        before, polygons = self._sample, {line.track_id: line.polygon for line in frame.lines}
        sample = self._sample = Sample(frame.frame, frame.time, polygons, before.scroll)
        self._due = frame.time + SAMPLE_INTERVAL
        showing = [self.all.get(i) or self._begin(i, sample) for i in polygons]
        rises = []
        for row in showing:
            last, row.velocity = row.last, (0.0, 0.0)
            if row.samples and polygons[row.track_id] != before.polygons.get(row.track_id):
                row.move(Pose.of(polygons[row.track_id]), frame.time)
                least = max(JITTER * last.thickness, 4 * abs(last.x - row.last.x))
                if abs(last.y - row.last.y) > least and row.track_id in before.polygons:
                    rises.append(last.y - row.last.y)
            row.end, row.samples = frame.time, row.samples + 1
            self._keep_best_view(row)
        sample.scroll += median(rises) if rises else 0.0
        if list(polygons.items()) != list(before.polygons.items()):
            self._pairs = neighbours([row.last for row in showing])
        self._count_links(showing)

    def _keep_best_view(self, row: Row) -> None:
        is_settled = row.duration >= FADE and math.hypot(*row.velocity) < row.last.thickness
        worth = row.last.length * row.last.thickness * (1 if is_settled else UNSETTLED)
        if worth <= BETTER * row.worth:
            return
        sample, (width, height) = self._sample, self.size
        if not all(
            1 < x < width - 1 and 1 < y < height - 1 for x, y in sample.polygons[row.track_id]
        ):
            worth *= CUT_OFF
        if worth > BETTER * row.worth:
            row.worth, row.pose, row.sample = worth, row.last, sample
            if self._photograph and not sample.photo:
                sample.photo = self._photograph(sample.frame)

    def _count_links(self, showing: list[Row]) -> None:
        for row in showing:
            for other, link in row.links.items():
                if link.origin == row.track_id and other.track_id in self._sample.polygons:
                    link.shared += 1
        for i, j, placing in self._pairs:
            a, b = showing[i], showing[j]
            if b not in a.links:
                a.links[b] = b.links[a] = Link(a.track_id, placing, min(a.samples, b.samples))
            link = a.links[b]
            link.adjacent += 1
            if placing.extent > link.placing.extent:
                link.origin, link.placing = a.track_id, placing
