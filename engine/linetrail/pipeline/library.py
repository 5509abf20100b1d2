"""The short way to use the engine from Python."""

from __future__ import annotations

from collections.abc import Generator
from functools import cache
from typing import TYPE_CHECKING

from linetrail.errors import InputError
from linetrail.events import Detection, Event
from linetrail.options import Gesture, Limits, Options
from linetrail.pipeline.engine import Engine
from linetrail.pipeline.thread_pools import one_thread
from linetrail.video import load_picture
from linetrail.video.clock import USUAL_DURATION
from linetrail.video.given import GivenFrames

if TYPE_CHECKING:
    from linetrail.pipeline.engine import Source
    from linetrail.video.picture import Picture


@cache
def _default_engine() -> Engine:
    return Engine()


def detect(
    picture: Picture, options: Options | None = None, engine: Engine | None = None
) -> Detection:
    """Find the lines in a path, a file's bytes, a Pillow image, a PyAV frame or an array."""
    return (engine or _default_engine()).detect(load_picture(picture), options or Options())


def track(
    source: Source, options: Options | None = None, engine: Engine | None = None
) -> Generator[Event, None, None]:
    """Track the text in a path, a binary stream or a camera's URL. The last event is a summary."""
    return (engine or _default_engine()).track(source, options or Options())


class Tracker:
    """Tracks text in frames that the caller decodes.

    Results trail by a second of video, unless `options.live` is set.
    """

    def __init__(self, options: Options | None = None, engine: Engine | None = None) -> None:
        self._stream = (engine or _default_engine()).stream(options or Options())
        self._frames = GivenFrames(Limits())
        self._time: float | None = None

    @one_thread
    def update(self, picture: Picture, time: float) -> list[Event]:
        """Take the next frame, which shows at `time` seconds, and return any new events."""
        if self._time is not None and not time > self._time:
            raise InputError(f"times must increase, but {time} follows {self._time}")
        duration = USUAL_DURATION if self._time is None else time - self._time
        frame = self._frames.add(picture, time, duration)
        self._time = time
        return self._stream.update(frame)

    def point(self, gesture: Gesture) -> None:
        """From now on, report only the line that this points at."""
        self._stream.point(gesture)

    def finish(self) -> list[Event]:
        """The remaining frames, the tracks that are still open, and the summary."""
        return self._stream.finish()
