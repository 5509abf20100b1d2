"""The results of detecting and tracking.

Positions are pixels of the picture as a player shows it. Times are seconds from the first frame.
On live video, `wall_time` is an event's `time` or `start` on the clock, in Unix seconds.
"""

from __future__ import annotations

import io
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import add, sub
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeVar

from linetrail.notebook import as_svg

if TYPE_CHECKING:
    from numpy.typing import NDArray

Point = tuple[float, float]
Polygon = tuple[Point, ...]


class Origin(StrEnum):
    """Where a line's outline on one frame came from."""

    DETECTED = "detected"
    CARRIED = "carried"


class Kind(StrEnum):
    """How a track moves against the picture behind it."""

    FIXED = "fixed"
    SCROLLING = "scrolling"
    SCENE = "scene"
    UNKNOWN = "unknown"


class Stage(StrEnum):
    """How far a sighting has come. Only live video has the first two."""

    NEW = "new"
    UPDATE = "update"  # its words have changed
    END = "end"


class Direction(StrEnum):
    """Which way a sighting travelled through the picture."""

    STILL = "still"
    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"
    NEARER = "nearer"  # it grew where it was
    FARTHER = "farther"


class GapReason(StrEnum):
    """Why a stretch of live video has no results."""

    DROPPED = "dropped"  # analysis was slower than the feed
    DISCONNECTED = "disconnected"  # the source was away
    MISSED = "missed"  # the results existed, but this watcher did not collect them in time


class Outlined:
    """Measures of a polygon that runs along a line's top edge and back along its bottom edge."""

    polygon: Polygon

    @property
    def centre_line(self) -> Polygon:
        return tuple(((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in self._rungs())

    @property
    def thickness(self) -> float:
        """The height of the text, measured across the line."""
        return fmean(math.dist(top, bottom) for top, bottom in self._rungs())

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The upright bounding box: left, top, right, bottom."""
        xs, ys = zip(*self.polygon, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def _rungs(self) -> list[tuple[Point, Point]]:
        return [(self.polygon[i], self.polygon[-1 - i]) for i in range(len(self.polygon) // 2)]


@dataclass(frozen=True)
class Crop:
    """A line cut out of its picture and straightened."""

    jpeg: bytes = field(repr=False)

    @property
    def array(self) -> NDArray[Any]:
        """The pixels: (height, width, 3), uint8, RGB."""
        import numpy as np
        from PIL import Image

        return np.array(Image.open(io.BytesIO(self.jpeg)).convert("RGB"))

    def _repr_jpeg_(self) -> bytes:
        return self.jpeg


@dataclass(frozen=True)
class GraphCounts:
    """The size of the detection graphs, before and after guides collapsed runs into tracklets."""

    vertices: int = 0
    edges: int = 0
    reduced_vertices: int = 0
    reduced_edges: int = 0
    cnn_patches: int = 0

    def __add__(self, other: GraphCounts) -> GraphCounts:
        return GraphCounts(*map(add, vars(self).values(), vars(other).values()))

    def __sub__(self, other: GraphCounts) -> GraphCounts:
        return GraphCounts(*map(sub, vars(self).values(), vars(other).values()))


@dataclass(frozen=True)
class Word:
    """A word of a line. It spans from `start` to `end`, in shares of the line's length.

    Shares count from the line's first polygon point, which is its left end in any script.
    """

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Motion:
    """How a track moved through the picture, from its first frame to its last."""

    dx: float = 0.0  # pixels
    dy: float = 0.0
    growth: float = 1.0  # its last size over its first
    reach: float = 0.0  # the farthest that it was from where it began, in thicknesses
    moving: float = 0.0  # the seconds for which it was not at rest


@dataclass(frozen=True)
class Cell(Outlined):
    """One line of a sighting: all of `rows[row]`, or a part of it between wide spaces.

    `polygon` is its place on the sighting's `best_frame`, which for a line that had scrolled out
    of view lies outside the picture.
    """

    text: str
    row: int
    polygon: Polygon
    start: float
    end: float


@dataclass(frozen=True)
class Listing:
    """An entry of an operator's list that a sighting matched, with `edits` wrong characters."""

    list: str
    entry: str
    edits: int = 0


@dataclass(frozen=True)
class Line(Outlined):
    """A line of text in a still picture. The fields from `text` on are as in `Track`."""

    polygon: Polygon
    confidence: float
    text: str | None = None
    text_confidence: float | None = None
    unread: bool = False
    matches: tuple[str, ...] = ()
    crop: Crop | None = None
    script: str | None = None
    words: tuple[Word, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Detection:
    """The lines of one still picture, from top to bottom."""

    width: int
    height: int
    lines: tuple[Line, ...]

    def _repr_svg_(self) -> str:
        return as_svg(self)


@dataclass(frozen=True)
class TrackedLine(Outlined):
    """Where a track is on one frame."""

    track_id: int
    polygon: Polygon
    confidence: float
    origin: Origin


@dataclass(frozen=True)
class FrameResult:
    """The lines on one frame."""

    frame: int
    time: float
    width: int
    height: int
    lines: tuple[TrackedLine, ...]
    wall_time: float | None = None


@dataclass(frozen=True)
class TrackStart:
    """A new track. It comes before any other event with its id, and one `Track` or `Discard`
    ends it."""

    track_id: int
    first_frame: int
    start: float
    wall_time: float | None = None


@dataclass(frozen=True)
class TextReading(Outlined):
    """What an open track says. It comes again when the reading improves."""

    track_id: int
    time: float
    text: str
    confidence: float
    polygon: Polygon
    matches: tuple[str, ...] = ()
    wall_time: float | None = None


@dataclass(frozen=True)
class Track(Outlined):
    """A track that has ended. It was shown during [start, end); `polygon` is on `best_frame`.

    `text` is None unless reading was asked for and succeeded; `unread` marks a line that could
    not be read, and `script` then names its likely script if the recogniser cannot spell that.
    `matches` names those of `Options.patterns` that the text contains, and `values` has the text
    that each matched. `readings` are the other wordings that single looks at the line gave.
    """

    track_id: int
    first_frame: int
    last_frame: int
    start: float
    end: float
    best_frame: int
    polygon: Polygon
    confidence: float
    kind: Kind
    text: str | None = None
    text_confidence: float | None = None
    unread: bool = False
    matches: tuple[str, ...] = ()
    crop: Crop | None = None
    wall_time: float | None = None
    script: str | None = None
    words: tuple[Word, ...] = ()
    values: Mapping[str, str] = field(default_factory=dict, hash=False)
    readings: tuple[str, ...] = ()
    motion: Motion | None = None  # with reading


@dataclass(frozen=True)
class Discard:
    """Ends a track in place of a `Track`: it was rejected, joined to another, or lost."""

    track_id: int
    time: float
    wall_time: float | None = None


@dataclass(frozen=True)
class Sighting(Outlined):
    """A block of text over its whole time in view: a cue, a paragraph, a plate of two rows.

    `rows` are in reading order, and `text` is all of them as one line. On live video it comes
    several times under one `id`, and until its stage is `END`, `end` is when it was last seen.
    `polygon`, `crop` and `scene` are of `best_frame`, which shows at `best_time`.
    """

    id: int
    stage: Stage
    text: str
    rows: tuple[str, ...]
    confidence: float  # of the reading
    track_ids: tuple[int, ...]
    start: float
    end: float
    best_frame: int
    best_time: float
    polygon: Polygon
    direction: Direction
    kind: Kind
    matches: tuple[str, ...] = ()
    crop: Crop | None = None
    wall_time: float | None = None
    scene: Crop | None = None  # the whole frame, scaled down
    subtitle: bool = False
    values: Mapping[str, str] = field(default_factory=dict, hash=False)  # as in `Track`
    listed: tuple[Listing, ...] = ()
    cells: tuple[Cell, ...] = ()  # in reading order
    scroll: float = 0.0  # the pixels by which text had scrolled up, in all, by `best_time`


@dataclass(frozen=True)
class FieldValue:
    """What one of `Options.fields` shows from `time` on. It is None while it cannot be read."""

    name: str
    value: str | None
    confidence: float
    time: float
    wall_time: float | None = None


@dataclass(frozen=True)
class Gap:
    """A stretch of live video without results. `frames` is 0 where their number is unknown."""

    start: float
    end: float
    frames: int
    reason: GapReason
    wall_time: float | None = None


@dataclass(frozen=True)
class Summary:
    """The last event of a stream. Only `complete` says that all of the input was seen.

    `frames` counts the frames analysed. `seconds` is the CPU time of each stage: it differs from
    run to run, so comparisons and exports leave it out.
    """

    complete: bool
    frames: int
    dropped_frames: int = 0
    damaged_packets: int = 0
    graph: GraphCounts = GraphCounts()
    seconds: Mapping[str, float] = field(default_factory=dict, compare=False)


Event = (
    FrameResult | TrackStart | TextReading | Track | Discard | Sighting | FieldValue | Gap | Summary
)

EVENT_NAMES: Mapping[type[Event], str] = {
    FrameResult: "frame",
    TrackStart: "start",
    TextReading: "text",
    Track: "track",
    Discard: "discard",
    Sighting: "sighting",
    FieldValue: "field",
    Gap: "gap",
    Summary: "summary",
}

# A field's name says what it counts, in every record.
_TIME_FIELDS = {"time", "start", "end", "best_time"}
_FRAME_FIELDS = {"frame", "first_frame", "last_frame", "best_frame"}

R = TypeVar("R")


def time_of(event: Event) -> float | None:
    """The moment that its `wall_time` stands for. A summary has none."""
    return getattr(event, "time", getattr(event, "start", None))


def renumbered(
    record: R, when: Callable[[float], float], frames: int = 0, tracks: int = 0, sightings: int = 0
) -> R:
    """An event with `when` applied to its times, and these added to its frames and its ids."""
    changes: dict[str, Any] = {}
    for name, value in vars(record).items():
        if name in _TIME_FIELDS:
            changes[name] = when(value)
        elif name in _FRAME_FIELDS:
            changes[name] = value + frames
        elif name == "track_id":
            changes[name] = value + tracks
        elif name == "track_ids":
            changes[name] = tuple(track_id + tracks for track_id in value)
        elif name == "id":
            changes[name] = value + sightings
        elif name in ("lines", "cells"):
            changes[name] = tuple(renumbered(part, when, frames, tracks) for part in value)
    return replace(record, **changes)  # type: ignore[type-var]
