"""One field through a video: its shots are read, and the readings settle into values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from linetrail.detection import Detector
from linetrail.events import FieldValue
from linetrail.fields.display import Display
from linetrail.fields.looks import Look
from linetrail.fields.settling import Moment, Settler
from linetrail.fields.shots import Shot, Shots
from linetrail.geometry import Size
from linetrail.geometry.boxes import clipped
from linetrail.options import Field
from linetrail.options.patterns import compile_pattern
from linetrail.reading import Recogniser
from linetrail.video.frame import Frame

SMALLEST = 4  # pixels
GLANCE = 0.2  # seconds between readings; the frames between are read only if those differ
# Seconds between searches for the line, while pixels change.
LOST, LONG_LOST, FOUND = 0.15, 0.6, 3.0


class FieldWatch:
    """A value comes up to 1.3 s of video after its `time`, and most often within 0.5 s."""

    def __init__(
        self, field: Field, detector: Detector, recogniser: Recogniser, fps: float | None
    ) -> None:
        self._field, self._detector, self._recogniser = field, detector, recogniser
        self._fps = fps
        self._find = compile_pattern(field.pattern) if field.pattern else None
        self._settler = Settler(field.name)
        self._size: Size | None = None
        self._shots: Shots | None = None
        self._last: Moment | None = None
        self._step = 0.0  # seconds between the last two frames
        self._unread: list[Shot] = []
        self._searched: Shot | None = None
        self._patience = LOST

    @property
    def undecided_since(self) -> float:
        """No value that is still to come has an earlier time."""
        if self._settler.unsettled:
            return self._settler.unsettled[0].shot.time
        shots = self._unread or (self._shots and self._shots.waiting)
        return shots[0].time if shots else math.inf

    def update(self, frame: Frame) -> Iterator[FieldValue]:
        if frame.size != self._size:
            yield from self.finish()
            self._aim(frame.size)
            self._step = max(frame.duration, 1 / self._fps if self._fps else 0.0)
        if self._shots:
            yield from self._take(self._shots.add(frame))
        else:
            yield from self._settler.lose(frame.time)

    def finish(self, lost_at: float | None = None) -> Iterator[FieldValue]:
        """Decide on every frame so far. From `lost_at` on, the value is unknown."""
        if self._shots:
            yield from self._take(self._shots.flush())
            yield from self._read()
        yield from self._settler.finish()
        if lost_at is not None:
            yield from self._settler.lose(lost_at)
        self._size = self._shots = self._last = self._searched = None

    def _aim(self, size: Size) -> None:
        self._size = size
        box = left, top, right, bottom = clipped(self._field.region.in_pixels(*size), size)
        if min(right - left, bottom - top) >= SMALLEST:
            self._shots = Shots(box, size)
            self._display = Display(self._shots.box, self._find, self._detector, self._recogniser)

    def _take(self, shots: Iterable[Shot]) -> Iterator[FieldValue]:
        for shot in shots:
            self._unread.append(shot)
            if shot.time + self._step > self._next_reading():
                yield from self._read()

    def _next_reading(self) -> float:
        """When it is due. A new value is read again as soon as it could be believed."""
        if not self._last:
            return -math.inf
        last, due = self._last.shot.time, self._settler.decision_time
        return min(last + GLANCE, due if due >= last else math.inf)

    def _read(self) -> Iterator[FieldValue]:
        shots, self._unread = self._unread, []
        if shots:
            yield from self._add_up_to(shots, self._look(shots[-1]))

    def _add_up_to(self, shots: list[Shot], look: Look) -> Iterator[FieldValue]:
        """`look` is that of the last shot. The frame of each change is found by halving."""
        before = self._last.look if self._last else look
        if len(shots) > 1 and before.key != look.key:
            half = len(shots) // 2
            middle = shots[half - 1]
            is_same = middle.pixels is shots[-1].pixels
            yield from self._add_up_to(shots[:half], look if is_same else self._glance(middle))
            yield from self._add_up_to(shots[half:], look)
            return
        for shot in shots:
            yield from self._add(shot, look)

    def _add(self, shot: Shot, look: Look) -> Iterator[FieldValue]:
        """A frame counts for the time between frames, but not for a gap's."""
        step = shot.time - self._last.shot.time if self._last else self._step
        self._last, self._step = Moment(shot, look, min(step, self._step)), step
        return self._settler.add(self._last)

    def _glance(self, shot: Shot) -> Look:
        if self._last and self._last.shot.pixels is shot.pixels:
            return self._last.look
        return self._display.glance(shot.pixels)

    def _look(self, shot: Shot) -> Look:
        glanced, searched = self._glance(shot), self._searched
        pause = FOUND if glanced.is_sure else self._patience
        if searched and (searched.pixels is shot.pixels or shot.time - searched.time < pause):
            return glanced
        look, self._searched = self._display.search(shot.pixels), shot
        if look.is_sure:
            self._patience = LOST
            self._look_back(shot, look)
            return look
        self._patience = min(2 * self._patience, LONG_LOST)
        return glanced if glanced.is_sure else look

    def _look_back(self, shot: Shot, look: Look) -> None:
        """The value may have been there since before it was found."""
        for moment in reversed(self._settler.unsettled):
            if moment.look.is_sure:
                return
            if moment.shot.pixels is not shot.pixels:
                shot, look = moment.shot, self._display.glance(moment.shot.pixels)
            if not look.is_sure:
                return
            moment.look = look
