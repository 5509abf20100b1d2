"""One made-up video: its tracks, their paths, and which of them are subtitles."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from linetrail.events import Event, Kind, Point, Polygon, Track
from linetrail.text.poses import Pose
from linetrail.text.replay import replayed
from linetrail_training.subtitles.wordings import ALPHABETS, Wordings

SIZES = [(1280, 720)] * 8 + [(960, 720)] * 2 + [(720, 1280)] * 4 + [(720, 720), (1280, 540)]
SAMPLE_SECONDS = 0.4
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0

Path = Callable[[float], Point]  # how far a line is from its place at a time


def at_rest(_: float) -> Point:
    return 0, 0


@dataclass
class Style:
    """Where and how a run of text is set. `x` is where `anchor` lies, and `y` its middle."""

    x: float
    y: float
    size: float
    anchor: float = CENTRE
    kind: Kind = Kind.UNKNOWN
    angle: float = 0.0
    path: Path = at_rest
    is_subtitle: bool = False


class Layout:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.width, self.height = rng.choice(SIZES)
        self.seconds = self.spread(2, 40)
        self.say = Wordings(rng, rng.choices(list(ALPHABETS), [12, 6, 1, 2])[0])
        self.tracks: list[Track] = []
        self.subtitles: set[int] = set()
        self.lane: Style | None = None  # where its subtitles are
        self._busy = rng.choice([0.1, 0.6, 0.9, 1])  # how often the picture behind an overlay moves
        self._faults = rng.choice([0, 0, 0.03, 0.15])  # the share of lines that are badly tracked
        self._places: dict[int, tuple[Pose, Path]] = {}

    def spread(self, least: float, most: float) -> float:
        """A random number whose logarithm is even."""
        return math.exp(self.rng.uniform(math.log(least), math.log(most)))

    def size(self, least: float, most: float) -> float:
        """A thickness, between two shares of the picture's shorter side."""
        return self.spread(least, most) * min(self.width, self.height)

    def point(self, left: float, top: float, right: float, bottom: float) -> Point:
        x, y = self.rng.uniform(left, right), self.rng.uniform(top, bottom)
        return x * self.width, y * self.height

    def overlay(self) -> Kind:
        """The tracker can tell that a line is an overlay only where the picture behind it moves."""
        if len(self.subtitles) > 1 and self.rng.random() < self._faults / 4:
            return self.rng.choice([Kind.SCENE, Kind.SCROLLING])
        return Kind.FIXED if self.rng.random() < self._busy else Kind.UNKNOWN

    def turns(self, lasting: Callable[[], float], pause: Callable[[], float]) -> Iterator[Point]:
        """Starts and ends that follow each other. The video may begin or end within one."""
        start = self.rng.choice(
            [-0.5, self.rng.uniform(0, 1), self.rng.uniform(0, self.seconds / 2)]
        )
        while start < self.seconds:
            yield start, (end := start + lasting())
            start = end + pause()

    def show(self, rows: list[str], start: float, end: float, style: Style, row: float = 0) -> None:
        """Sets rows under each other, the first `row` rows down from the style's place."""
        start, end = max(start, 0), min(end, self.seconds)
        if end - start < 0.04:
            return
        for n, text in enumerate(rows):
            pose, parts = self._pose(text, style, row + n), [(text, start, end)]
            if not style.is_subtitle and self._is_under_a_subtitle(pose, start, end):
                continue
            if self.rng.random() < self._faults and end - start > 1:  # it is misread for a while
                split = self.rng.uniform(start + 0.2, end - 0.2)
                parts = [(text, start, split), (f"{text[1:]}l", split, end)]
            for words, first, last in parts:
                number = len(self.tracks) + 1
                self._places[number] = pose, self._with_slip(style, first)
                self.tracks.append(Track(number, 0, 0, first, last, 0, (), 1, style.kind, words, 1))
                self.subtitles |= {number} if style.is_subtitle else set()

    def _is_under_a_subtitle(self, pose: Pose, start: float, end: float) -> bool:
        showing = (t for t in self.tracks if t.start < end and t.end > start)
        return any(
            abs(cue.y - pose.y) < (cue.thickness + pose.thickness) / 2
            and abs(cue.x - pose.x) < (cue.length + pose.length) / 2
            for cue in (
                self._places[t.track_id][0] for t in showing if t.track_id in self.subtitles
            )
        )

    def _pose(self, text: str, style: Style, row: float) -> Pose:
        rng, dx, dy = self.rng, math.cos(style.angle), math.sin(style.angle)
        is_square = any(ord(letter) > 0x3000 for letter in text)
        letter_width = rng.uniform(0.85, 1) if is_square else rng.uniform(0.42, 0.65)
        room = 0.95 * (self.width if dx > 0.5 else self.height)
        length = min(len(text) * style.size * letter_width, room)
        thickness = style.size * (rng.uniform(0.93, 1.07) if is_square else rng.uniform(0.78, 1.12))
        along = (0.5 - style.anchor) * length + rng.gauss(0, 0.15 * style.size)
        across = 1.3 * row * style.size
        x, y = style.x + along * dx - across * dy, style.y + along * dy + across * dx
        angle = style.angle + rng.gauss(0, 0.06) * thickness / max(length, thickness)
        return Pose(x, y, math.cos(angle), math.sin(angle), length, thickness)

    def _with_slip(self, style: Style, start: float) -> Path:
        """Now and then a line pops into place, or its first outline is off."""
        if self.rng.random() > self._faults:
            return style.path
        path, (dx, dy) = style.path, (self.rng.gauss(0, style.size) for _ in "xy")
        return lambda t: (path(t)[0] + dx, path(t)[1] + dy) if t <= start else path(t)

    def events(self) -> Iterator[Event]:
        times = [SAMPLE_SECONDS * n for n in range(math.ceil(self.seconds / SAMPLE_SECONDS))]
        size = self.width, self.height
        return replayed(self.tracks, size, [*times, self.seconds], self._outline)

    def _outline(self, track: Track, time: float) -> Polygon:
        pose, path = self._places[track.track_id]
        (dx, dy), wide, high = path(time), pose.length / 2, pose.thickness / 2
        return pose._replace(x=pose.x + dx, y=pose.y + dy).rectangle(-wide, -high, wide, high)
