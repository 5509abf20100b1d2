"""The last second of video, and the steps in which it is examined."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import cv2

from linetrail.geometry import Array, Size
from linetrail.geometry.lazy import lazy
from linetrail.tracking.camera import CameraMotion, camera_motion
from linetrail.tracking.changes import Change, ChangeMonitor, Mask
from linetrail.tracking.strips import Pyramid
from linetrail.video.frame import Frame, thumbnail_size

STEP_FRAMES, STEP_SECONDS = 5, 0.199  # a step ends after either
HELD_SECONDS = 1.0
HELD_PIXELS, FEWEST_HELD = 64 * 1280 * 720, 16


@dataclass(eq=False)
class HeldFrame:
    """Frames that look alike share their pixels."""

    frame: Frame
    pyramid: Pyramid
    thumbnail: Array
    grey: Array  # the thumbnail's brightness
    changed: Change | None  # since the frame before
    cut: bool
    end: float  # when the next frame shows
    is_reported: bool = False

    @property
    def index(self) -> int:
        return self.frame.index

    @property
    def time(self) -> float:
        return self.frame.time

    @property
    def size(self) -> Size:
        return self.frame.size

    @property
    def pixels(self) -> Frame:
        """The frame that it shares its pixels with, and so their conversions."""
        return self.pyramid.frame


class Step:
    """The way from one frame over some others, forwards or backwards in time."""

    def __init__(self, start: HeldFrame, frames: Sequence[HeldFrame]) -> None:
        self.start, self.frames, self.end = start, frames, frames[-1]
        # Motion is counted in frames, because a camera's may arrive in bursts.
        self.length = self.end.index - start.index
        self._crossed = [start, *frames[:-1]] if self.length < 0 else frames
        self.cut = any(frame.cut for frame in self._crossed)

    @property
    def shares(self) -> list[float]:
        """How far along the way each frame lies."""
        start = self.start.index
        return [(frame.index - start) / self.length if self.length else 1 for frame in self.frames]

    @property
    def is_complete(self) -> bool:
        is_long = len(self.frames) >= STEP_FRAMES or self.end.time - self.start.time >= STEP_SECONDS
        return is_long or not self.length

    @lazy
    def changed(self) -> Change | None:
        changes = [frame.changed for frame in self._crossed if frame.changed]
        return reduce(or_, changes) if changes else None

    @lazy
    def camera(self) -> CameraMotion | None:
        """None where no one motion explains the picture."""
        if self.changed is None:
            return CameraMotion.still()
        return None if self.cut else camera_motion(self.start.grey, self.end.grey, self.end.size)


class History:
    """Frames of one size, oldest first."""

    def __init__(self, searched: Mask) -> None:
        self.frames: deque[HeldFrame] = deque()
        self.size = searched.size
        self._monitor = ChangeMonitor(searched)
        self._examined: HeldFrame | None = None
        self._most = max(HELD_PIXELS // (self.size[0] * self.size[1]), FEWEST_HELD)

    def add(self, frame: Frame) -> None:
        thumbnail = frame.thumbnail(thumbnail_size(frame.size))
        changed, end = self._monitor.changes(thumbnail), frame.time + frame.duration
        last = self.frames[-1] if self.frames else None
        if last and changed is None:
            frame = replace(frame, pixels=last.frame.pixels, orientation=last.frame.orientation)
            held = HeldFrame(frame, last.pyramid, last.thumbnail, last.grey, None, False, end)
        else:
            grey = cv2.extractChannel(thumbnail, 0)
            cut = not last or self._monitor.is_cut(last.grey, grey)
            held = HeldFrame(frame, Pyramid(frame), thumbnail, grey, changed, cut, end)
        self.frames.append(held)

    @property
    def step(self) -> Step | None:
        """Over the frames that have not been examined. The first frame is a step by itself."""
        start = self._examined or self.frames[0]
        frames = self.after(start.index) if self._examined else [start]
        return Step(start, frames) if frames else None

    @property
    def before_newest(self) -> list[HeldFrame]:
        """The other frames, backwards."""
        return list(self.frames)[-2::-1]

    def mark_examined(self) -> None:
        self._examined = self.frames[-1]

    def after(self, index: int) -> list[HeldFrame]:
        return [frame for frame in self.frames if frame.index > index]

    def steps_back(self, index: int) -> list[Step]:
        """From the newest frame to the one with this index, or to the oldest."""
        frames = self.after(index - 1)[::-1]
        starts = range(0, len(frames) - 1, STEP_FRAMES)
        return [Step(frames[i], frames[i + 1 : i + 1 + STEP_FRAMES]) for i in starts]

    def release(self) -> HeldFrame | None:
        """Let go of the oldest frame, if it has been examined and held for long enough."""
        oldest, newest = self.frames[0], self.frames[-1]
        is_old = newest.time - oldest.time > HELD_SECONDS or len(self.frames) > self._most
        is_done = self._examined is not None and oldest.index < self._examined.index
        return self.frames.popleft() if is_old and is_done else None
