"""A file or a stream of bytes, as frames."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial

from linetrail.errors import InputError
from linetrail.options import Limits
from linetrail.sources.container import Input, Readable, open_input
from linetrail.sources.seeking import Place, skip_to
from linetrail.video.decoder import Decoder, undecodable
from linetrail.video.frame import Frame
from linetrail.video.skipping import Sampling


@contextmanager
def open_video(
    source: str | os.PathLike[str] | Readable,
    limits: Limits | None = None,
    start: float | Place = 0.0,
    keeps_hdr: bool = False,
    sampling: Sampling | None = None,
) -> Iterator[Video]:
    """Open a path or a binary stream. An exception from the stream's `read` reaches the caller
    once the frames before it have been delivered.

    Frames before the time `start` may be left out. A `Place` says that they already have been.
    With `keeps_hdr`, HDR frames keep their range, as a copy of the video needs.
    With `sampling`, frames that its cap on the rate would drop may be left out too.
    """
    with open_input(source, limits or Limits()) as opened:
        yield Video(opened, start, partial(Decoder, keeps_hdr=keeps_hdr, sampling=sampling))


class Video:
    """Iterate over it once for its frames."""

    def __init__(
        self, opened: Input, start: float | Place, decoder_at: Callable[[Place], Decoder]
    ) -> None:
        self._input = opened
        self._start = start
        self._decoder_at = decoder_at
        self._decoder = Decoder()

    @property
    def damaged_packets(self) -> int:
        return self._decoder.damaged_packets

    @property
    def origin(self) -> float:
        """Time 0 on the container's own clock, once a frame has come."""
        return self._decoder.origin or 0.0

    def __iter__(self) -> Generator[Frame, None, None]:
        with self._input.own_errors_first():
            first = self._input.first
            if isinstance(self._start, Place):
                place, packets = self._start, first.packets()
            else:
                place, packets = skip_to(first, self._start)
            self._decoder = self._decoder_at(place)
            frame = None
            for recording in self._input:
                packets = packets if recording is first else recording.packets()
                for frame in self._decoder.decode(recording, packets):
                    yield frame
            if frame is None:
                raise undecodable(first)
            if recording.is_cut_short:
                time = frame.time + frame.duration
                raise InputError(f"the video is cut short or damaged after {time:.2f} s")
