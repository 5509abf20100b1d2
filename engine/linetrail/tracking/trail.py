"""Where a line was on the frames that are still held, and when it came and went."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from linetrail.events import Origin
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.geometry.transforms import shift
from linetrail.tracking.frames import STEP_FRAMES, HeldFrame
from linetrail.tracking.motion import Motion, Path


class Place(NamedTuple):
    ribbon: Ribbon
    pose: Array
    origin: Origin = Origin.CARRIED


class Instant(NamedTuple):
    frame: int
    time: float


class Trail:
    def __init__(self) -> None:
        self.places: dict[HeldFrame, Place] = {}
        self._released: list[Instant] = []  # the start and the end of the frames let go

    def __bool__(self) -> bool:
        return bool(self.places or self._released)

    @property
    def first(self) -> Instant:
        """Its first frame, and when that shows."""
        return min([*self._released, *(Instant(f.index, f.time) for f in self.places)])

    @property
    def last(self) -> Instant:
        """Its last frame, and when the next one shows."""
        return max([*self._released, *(Instant(f.index, f.end) for f in self.places)])

    def extend(self, frames: Iterable[HeldFrame], path: Path, motion: Motion) -> None:
        """The path may stop before the frames do."""
        place = Place(motion.ribbon, motion.pose)
        for frame, pose in zip(frames, path, strict=False):
            is_there = pose is motion.pose
            self.places[frame] = place if is_there else Place(motion.at(pose).ribbon, pose)

    def mark_detected(self, frame: HeldFrame) -> None:
        self.places[frame] = self.places[frame]._replace(origin=Origin.DETECTED)

    def bridge(self, frames: list[HeldFrame]) -> None:
        """Fill in short gaps among these frames, such as blur leaves, on a straight way."""
        known = [frame for frame in frames if frame in self.places]
        for before, after in pairwise(known):
            if not 1 < after.index - before.index <= 2 * STEP_FRAMES + 1:
                continue
            start, end = self.places[before], self.places[after]
            way = (start.ribbon.middle - end.ribbon.middle) / (after.index - before.index)
            for frame in (f for f in frames if before.index < f.index < after.index):
                back = shift(*way * (after.index - frame.index))
                self.places[frame] = Place(end.ribbon.moved(back), back @ end.pose)

    def stretch(self, start: float, end: float) -> None:
        """Correct each outline's ends, which are given as shares of its length."""
        ribbons = {place.ribbon for place in self.places.values()}
        longer = {r: r.stretched(start * r.length, end * r.length) for r in ribbons}
        self.places = {f: p._replace(ribbon=longer[p.ribbon]) for f, p in self.places.items()}

    def cut(self, index: int) -> None:
        """Take back this frame and the later ones."""
        self.places = {frame: place for frame, place in self.places.items() if frame.index < index}

    def absorb(self, other: Trail) -> None:
        self.places = other.places | self.places
        both = self._released + other._released
        self._released = [min(both), max(both)] if both else []

    def release(self, frame: HeldFrame) -> None:
        if self.places.pop(frame, None):
            start = self._released[0] if self._released else Instant(frame.index, frame.time)
            self._released = [start, Instant(frame.index, frame.end)]
