"""What the events say about each track: its words, its path, and which tracks it lies next to."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from linetrail.events import Crop, FrameResult, Kind, Point, Polygon, TextReading, Track, TrackStart
from linetrail.text.poses import Placing, Pose, neighbours

SAMPLE_INTERVAL = 0.2  # seconds between looks at the layout, while no track comes or goes
FADE = 0.4  # seconds: a line's first views count for less
BETTER = 1.15  # a view must show this much more to become a row's best
CUT_OFF = 0.25  # the worth of a view that touches the picture's edge
MOVED = 1.5  # thicknesses
AT_REST = 0.5  # thicknesses a second


class Photo(Protocol):
    """The pixels of one frame."""

    def cut(self, polygon: Polygon) -> Crop: ...

    @property
    def scene(self) -> Crop: ...


@dataclass(eq=False)
class Still:
    """One frame's lines. Rows share the stills on which they look best."""

    frame: int
    time: float
    polygons: dict[int, Polygon]
    photo: Photo | None = None


@dataclass(eq=False)
class RowLink:
    """Two rows that have been seen next to each other. Both hold the same link."""

    origin: Row
    placing: Placing  # of the other row, when the two showed most fully
    shared: int  # samples that showed both
    adjacent: int = 0  # of those, the ones that showed them next to each other

    def offset_from(self, row: Row) -> tuple[float, float]:
        sign = 1 if row is self.origin else -1
        return sign * self.placing.along, sign * self.placing.across


@dataclass(eq=False)
class Row:
    """A line over its time in view. Until it has ended, `end` is when it was last seen."""

    track_ids: list[int]
    start: float
    end: float
    first: Pose
    last: Pose
    pose: Pose  # at its best
    still: Still
    first_sample: int
    sampled_at: float  # the time of `last`
    text: str = ""
    confidence: float = 0.0
    kind: Kind = Kind.UNKNOWN
    has_ended: bool = False
    links: dict[Row, RowLink] = field(default_factory=dict, repr=False)
    has_outlasted: bool = False  # it stayed while a row next to it came and went
    worth: float = 0.0  # of its best view
    reach: float = 0.0  # the farthest that it has been from where it began, in thicknesses
    sway: float = 0.0  # the same, along the line only
    moving_time: float = 0.0
    velocity: Point = (0.0, 0.0)  # pixels a second, when last seen
    read_at: float = math.inf  # when it first had words

    @property
    def duration(self) -> float:
        return self.end - self.start

    @property
    def has_moved(self) -> bool:
        return self.reach >= MOVED

    def move(self, pose: Pose, time: float) -> None:
        last, seconds = self.last, time - self.sampled_at
        along, across = last.offset(pose.x, pose.y)
        # A line that is being typed out, or uncovered, keeps one end still.
        step = math.hypot(max(abs(along) - abs(pose.length - last.length) / 2, 0), across)
        if seconds > 0:
            self.velocity = (pose.x - last.x) / seconds, (pose.y - last.y) / seconds
        self.moving_time += seconds * (step > pose.thickness * max(AT_REST * seconds, 0.1))
        along, across = self.first.offset(pose.x, pose.y)
        along = max(abs(along) - abs(pose.length - self.first.length) / 2, 0)
        self.reach = max(self.reach, math.hypot(along, across) / pose.thickness)
        self.sway = max(self.sway, along / pose.thickness)
        self.last = pose

    def unlink(self) -> None:
        for other in self.links:
            del other.links[self]
        self.links = {}


class Rows:
    """The rows that are not yet part of a finished block. Show it every event, in order."""

    def __init__(self, photograph: Callable[[int], Photo] | None = None) -> None:
        self.time = 0.0
        self.all: dict[Row, None] = {}  # in order of appearance
        self._photograph = photograph
        self._open: dict[int, Row] = {}
        self._starts: dict[int, float] = {}
        self._samples = 0
        self._still = Still(-1, -math.inf, {})
        self._showing: list[Row] = []
        self._pairs: list[tuple[int, int, Placing]] = []

    def see_start(self, start: TrackStart) -> None:
        self._starts[start.track_id] = start.start

    def see_frame(self, frame: FrameResult) -> None:
        self.time = frame.time
        polygons = {line.track_id: line.polygon for line in frame.lines}
        is_due = frame.time >= self._still.time + SAMPLE_INTERVAL - 1e-6
        if is_due or polygons.keys() != self._still.polygons.keys():
            self._sample(frame, Still(frame.frame, frame.time, polygons))

    def see_reading(self, reading: TextReading) -> Row | None:
        if row := self._open.get(reading.track_id):
            _say(row, reading.text, reading.confidence)
            row.read_at = min(row.read_at, self.time)
        return row

    def see_track(self, track: Track) -> Row:
        if track.track_id not in self._open:  # its frames were not asked for
            still = Still(track.best_frame, track.start, {track.track_id: track.polygon})
            self._begin(track.track_id, Pose.of(track.polygon), still)
        row = self._open.pop(track.track_id)
        _say(row, track.text or "", track.text_confidence or 0.0)
        if len(row.track_ids) == 1:
            row.start, row.kind = track.start, track.kind
        row.end, row.has_ended, row.read_at = track.end, True, min(row.read_at, self.time)
        return row

    def forget(self, track_id: int) -> None:
        """A track that was not wanted after all."""
        self._starts.pop(track_id, None)
        if row := self._open.pop(track_id, None):
            row.has_ended = True
            row.text = row.text if len(row.track_ids) > 1 else ""

    def forget_open_tracks(self) -> None:
        for track_id in list(self._open):
            self.forget(track_id)

    def resume(self, row: Row, later: Row) -> None:
        """Make `later` a further track of `row`."""
        if not later.has_ended:
            self._open[later.track_ids[-1]] = row
        row.track_ids += later.track_ids
        _say(row, later.text, later.confidence)
        row.move(later.last, later.sampled_at)
        row.sampled_at = later.sampled_at
        row.end, row.has_ended = later.end, later.has_ended
        row.reach = max(row.reach, later.reach)
        row.moving_time += later.moving_time
        if later.worth > row.worth:
            row.worth, row.pose, row.still = later.worth, later.pose, later.still
        for other, link in later.links.items():
            if other is not row and other not in row.links:
                link.origin = row if link.origin is later else other
                row.links[other] = other.links[row] = link
        self._showing = [row if shown is later else shown for shown in self._showing]
        self.remove(later)

    def remove(self, row: Row) -> None:
        row.unlink()
        del self.all[row]

    def _sample(self, frame: FrameResult, still: Still) -> None:
        self._samples += 1
        has_changed = list(still.polygons.items()) != list(self._still.polygons.items())
        self._still, self._showing = still, []
        for track_id, polygon in still.polygons.items():
            row = self._open.get(track_id) or self._begin(track_id, Pose.of(polygon), still)
            if has_changed:
                row.move(Pose.of(polygon), frame.time)
            row.end = row.sampled_at = frame.time
            self._showing.append(row)
            self._keep_best_view(row, polygon, frame)
        if has_changed:
            self._pairs = neighbours([row.last for row in self._showing])
        self._count_links()

    def _begin(self, track_id: int, pose: Pose, still: Still) -> Row:
        start = self._starts.pop(track_id, still.time)
        row = Row([track_id], start, still.time, pose, pose, pose, still, self._samples, still.time)
        self._open[track_id], self.all[row] = row, None
        return row

    def _keep_best_view(self, row: Row, polygon: Polygon, frame: FrameResult) -> None:
        worth = row.last.length * row.last.thickness * (1 if row.duration >= FADE else 0.8)
        if worth <= BETTER * row.worth:
            return
        if not all(1 < x < frame.width - 1 and 1 < y < frame.height - 1 for x, y in polygon):
            worth *= CUT_OFF
        if worth > BETTER * row.worth:
            row.worth, row.pose, row.still = worth, row.last, self._still
            if self._photograph and not self._still.photo:
                self._still.photo = self._photograph(frame.frame)

    def _count_links(self) -> None:
        showing = set(self._showing)
        for row in self._showing:
            for other, link in row.links.items():
                link.shared += link.origin is row and other in showing
        for i, j, placing in self._pairs:
            a, b = self._showing[i], self._showing[j]
            if b not in a.links:
                shared = self._samples - max(a.first_sample, b.first_sample) + 1
                a.links[b] = b.links[a] = RowLink(a, placing, shared)
            link = a.links[b]
            link.adjacent += 1
            if placing.extent > link.placing.extent:
                link.origin, link.placing = a, placing


def _say(row: Row, text: str, confidence: float) -> None:
    """A track's newer reading replaces its older one. Of several tracks, the fullest speaks."""
    if len(row.track_ids) == 1 or len(text) * confidence**4 > len(row.text) * row.confidence**4:
        row.text, row.confidence = text, confidence
