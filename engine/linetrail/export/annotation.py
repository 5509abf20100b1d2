"""A copy of a video with its tracks drawn on it, and its own timing and sound."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import Self

import av
from av.container import OutputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from linetrail.events import Event, FrameResult, Summary, TextReading, Track
from linetrail.export.drawing import Labelled, draw_lines
from linetrail.export.encoder import Encoder
from linetrail.export.files import Draft, writing
from linetrail.export.formats import muxer_for
from linetrail.export.output import report_partial
from linetrail.export.sound import first_track_as_aac
from linetrail.geometry import Array
from linetrail.video import Frame, open_video
from linetrail.video.colour import BT_709, LIMITED_RANGE

PRESET, CRF = "superfast", 22
TEXT_LEAD = 1.0  # seconds that drawing waits, so that a label shows from its track's first frame
TIME_SLACK = 1e-4  # seconds


class Annotator:
    """Show it a file's events. It decodes the file again, so they may come from a server.

    With `kept_only` it draws at the end, and leaves out the tracks that had no `Track` event.
    Like an `Export`, it writes to PATH.partial until it has finished.
    """

    def __init__(self, source: Path, path: Path, kept_only: bool = False) -> None:
        self._kept: set[int] | None = set() if kept_only else None
        self._source = source
        self._path = path
        self._resources = ExitStack()
        self._waiting: deque[FrameResult] = deque()
        self._texts: dict[int, str | None] = {}
        self._shown: list[Labelled] = []
        self._open: tuple[Iterator[Frame], _Drawer] | None = None
        self._draft: Draft | None = None
        self._is_complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with writing(self._path), ExitStack() as stack:
            stack.callback(lambda: self._draft.abandon() if self._draft else None)
            with self._resources:
                while self._waiting:
                    self._draw(self._waiting.popleft())
            if self._draft and self._is_complete and not failure:
                self._draft.finish()
            elif self._draft:
                report_partial(self._path, self._draft)

    def see(self, event: Event) -> None:
        if isinstance(event, Track) and self._kept is not None:
            self._kept.add(event.track_id)
        if isinstance(event, TextReading | Track) and event.text:
            self._texts[event.track_id] = event.text
        elif isinstance(event, Summary):
            self._is_complete = event.complete
        elif isinstance(event, FrameResult):
            self._waiting.append(event)
            while self._kept is None and self._waiting[0].time < event.time - TEXT_LEAD:
                with writing(self._path):
                    self._draw(self._waiting.popleft())

    def _draw(self, result: FrameResult) -> None:
        """A frame that was not analysed keeps the outlines of the one before."""
        frames, drawer = self._open = self._open or self._begin(result)
        for frame in frames:
            if frame.time >= result.time - TIME_SLACK:
                lines = [i for i in result.lines if self._kept is None or i.track_id in self._kept]
                self._shown = [(i.track_id, i, self._texts.get(i.track_id)) for i in lines]
                drawer.add(frame, self._shown)
                return
            drawer.add(frame, self._shown)

    def _begin(self, result: FrameResult) -> tuple[Iterator[Frame], _Drawer]:
        enter = self._resources.enter_context
        video = enter(open_video(self._source, start=result.time))
        frames = enter(closing(iter(video)))
        first = next(frame for frame in frames if frame.time >= result.time - TIME_SLACK)
        self._draft = Draft(self._path)
        output = enter(av.open(f"file:{self._draft.path}", "w", muxer_for(self._path)))
        drawer = _Drawer(output, first)
        origin = video.origin + first.time
        drawer.encoder.add_sound(first_track_as_aac(self._source, origin, output, self._resources))
        self._resources.callback(drawer.encoder.finish)
        return chain([first], frames), drawer


class _Drawer:
    """Upright H.264 in standard colour. All frames are fitted to the first one's size."""

    def __init__(self, output: OutputContainer, first: Frame) -> None:
        self._size = first.width + first.width % 2, first.height + first.height % 2
        self._scaler = VideoReformatter()
        self.encoder = Encoder(output, first, self._picture(first.bgr()), PRESET, CRF)

    def add(self, frame: Frame, lines: list[Labelled]) -> None:
        image = frame.bgr().copy()
        draw_lines(image, lines)
        self.encoder.add(self._picture(image), frame)

    def _picture(self, image: Array) -> av.VideoFrame:
        picture = self._scaler.reformat(
            av.VideoFrame.from_numpy_buffer(image, "bgr24"),
            *self._size,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            threads=1,
        )
        picture.colorspace, picture.color_range = BT_709, LIMITED_RANGE
        return picture
