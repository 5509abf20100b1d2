"""The messages of an upload, as frames."""

from __future__ import annotations

import io
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import av
import numpy as np

from linetrail.errors import InputError, LimitError
from linetrail.options import Gesture, Limits
from linetrail.sources.camera import Outage
from linetrail.sources.seeking import Place
from linetrail.video import Frame, open_video
from linetrail.video.clock import Clock
from linetrail.video.colour import BT_601, FULL_RANGE, LIMITED_RANGE
from linetrail.video.given import GivenFrames
from linetrail.video.picture import Picture
from linetrail.video.skipping import Sampling
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.messages import End, RawPixels, SentFrame
from linetrail_server.worker.link import Link


def as_picture(sent: bytes | RawPixels) -> Picture:
    """In a form that the engine takes."""
    if isinstance(sent, bytes):
        return sent
    pixels = np.frombuffer(sent.data, np.uint8)
    if sent.format == pb.PIXEL_FORMAT_YUV420:
        frame = av.VideoFrame.from_ndarray(pixels.reshape(-1, sent.width), "yuv420p")
        frame.colorspace = sent.matrix or BT_601
        frame.color_range = FULL_RANGE if sent.full_range else LIMITED_RANGE
        return frame
    pixels = pixels.reshape(sent.height, sent.width, -1)
    return pixels[..., ::-1] if sent.format == pb.PIXEL_FORMAT_BGR else pixels


class Upload:
    def __init__(self, link: Link, limits: Limits, point: Callable[[Gesture], None]) -> None:
        self.damaged_packets = 0
        self._link = link
        self._limits = limits
        self._point = point
        self._chunk = io.BytesIO()
        self._next: object = None  # a message that was received and is not yet used

    def frames(
        self, start: float | Place, sampling: Sampling | None = None
    ) -> Generator[Frame | Outage, None, None]:
        """Those before `start` may be left out. It ends normally only after the end message."""
        if isinstance(place := self._peek(), Place):
            start, self._next = place, None
        if isinstance(self._peek(), SentFrame):
            yield from self._sent_frames()
            return
        while True:
            try:
                yield from self._container_frames(start, sampling)
            except LimitError:
                raise
            except InputError:
                if not isinstance(self._next, Outage):  # which may cut a container anywhere
                    raise
            while self.read(1 << 20):
                pass  # whatever follows the container
            if not isinstance(self._next, Outage):
                return
            start = 0.0
            while isinstance(outage := self._peek(), Outage):
                self._next = None
                yield outage
            if isinstance(self._next, End):
                return

    def read(self, size: int) -> bytes:
        """The bytes of the current container."""
        while not (data := self._chunk.read(size)):
            message = self._peek()
            if not isinstance(message, bytes):
                break
            self._chunk, self._next = io.BytesIO(message), None
        return data

    def _peek(self) -> object:
        while self._next is None:
            message = self._link.receive()
            if isinstance(message, Gesture):
                self._point(message)
            else:
                self._next = message
        return self._next

    def _container_frames(self, start: float | Place, sampling: Sampling | None) -> Iterator[Frame]:
        earlier = self.damaged_packets
        with open_video(self, self._limits, start, sampling=sampling) as video:
            try:
                for frame in video:
                    self.damaged_packets = earlier + video.damaged_packets
                    yield frame
            finally:
                self.damaged_packets = earlier + video.damaged_packets

    def _sent_frames(self) -> Iterator[Frame]:
        frames = GivenFrames(replace(self._limits, picture_pixels=self._limits.frame_pixels))
        clock = Clock()
        while isinstance(sent := self._peek(), SentFrame):
            self._next = None
            yield frames.add(as_picture(sent.picture), *clock.tick(sent.time, None))
