"""Packets in, frames out: upright, at their true size and time, and past any damage."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import dropwhile
from typing import Any, cast

import av
import numpy as np

from linetrail.errors import InputError
from linetrail.sources.recording import Recording
from linetrail.sources.seeking import Place
from linetrail.video.clock import Clock, Stamped, without_outliers
from linetrail.video.colour import Normaliser
from linetrail.video.deinterlace import deinterlaced
from linetrail.video.frame import Frame, Orientation
from linetrail.video.skipping import Sampling, Skipped, Skipper

Picture = av.VideoFrame | Skipped

MAX_FAILURES_IN_A_ROW = 1000  # packets: longer than any usual distance between keyframes
SHORTEST_DURATION = 0.002  # seconds; anything shorter is a placeholder for "unknown"


class Decoder:
    """Numbers and times one video's frames, from the place of its first packet."""

    def __init__(
        self, place: Place | None = None, keeps_hdr: bool = False, sampling: Sampling | None = None
    ) -> None:
        place = place or Place()
        self.damaged_packets = 0
        self.origin: float | None = None  # time 0, on the container's own clock
        self._clock = Clock(place.time)
        self._index = place.frame
        self._is_midway = place.frame > 0
        self._sampling = sampling
        self._normalise = Normaliser(keeps_hdr)

    def decode(self, recording: Recording, packets: Iterable[av.Packet[Any]]) -> Iterator[Frame]:
        """Decode one recording's packets, counting and skipping the damaged ones."""
        self._clock.restart(recording.longest_step)
        skipper = Skipper(recording, self._sampling)
        pictures = self._pictures(recording, packets, skipper)
        if self._is_midway:  # frames that show before the keyframe need the ones that were skipped
            pictures, self._is_midway = dropwhile(lambda p: not p.key_frame, pictures), False
        counted = skipper.with_skipped(pictures)
        stamped = without_outliers(_stamped(recording, picture) for picture in counted)
        for frame in deinterlaced(self._frames(recording, stamped, skipper)):
            pixels = self._normalise(cast(av.VideoFrame, frame.pixels))
            yield frame if pixels is frame.pixels else replace(frame, pixels=pixels)

    def _pictures(
        self, recording: Recording, packets: Iterable[av.Packet[Any]], skipper: Skipper
    ) -> Iterator[av.VideoFrame]:
        codec, failures = recording.codec, 0
        for packet in packets:
            skipper.prepare(packet)
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                skipper.note_damage(packet)
                recording.check_size(codec.width, codec.height)
                self.damaged_packets += 1
                failures += 1
                if failures == MAX_FAILURES_IN_A_ROW:
                    raise undecodable(recording) from None
                continue
            failures = 0
            self.damaged_packets += packet.is_corrupt or any(p.is_corrupt for p in pictures)
            yield from pictures
        try:
            yield from codec.decode(None)
        except av.FFmpegError:
            self.damaged_packets += 1

    def _frames(
        self, recording: Recording, stamped: Iterable[Stamped[Picture]], skipper: Skipper
    ) -> Iterator[Frame]:
        for picture, stamp, stated_duration in stamped:
            time, duration = self._clock.tick(stamp, stated_duration)
            skipper.note_time(stamp, time)
            if self.origin is None:
                self.origin = (stamp or 0.0) - time
            self._index += 1
            if not isinstance(picture, Skipped):
                yield _frame(recording, picture, self._index - 1, time, duration)


def _frame(
    recording: Recording, picture: av.VideoFrame, index: int, time: float, duration: float
) -> Frame:
    recording.check_size(picture.width, picture.height)
    aspect = recording.stream.sample_aspect_ratio or recording.codec.sample_aspect_ratio or 1
    width, height = max(round(picture.width * aspect), 1), picture.height
    recording.check_size(width, height, stretch=2)
    orientation = _orientation(picture)
    if orientation.transpose:
        width, height = height, width
    return Frame(index, time, duration, width, height, picture, orientation)


def undecodable(recording: Recording) -> InputError:
    return InputError(
        f"the {recording.codec.name} video cannot be decoded: it is damaged or encrypted, "
        f"or its frames are past the limit of {recording.max_pixels:,} pixels"
    )


def _stamped(recording: Recording, picture: Picture) -> Stamped[Picture]:
    tick = recording.stream.time_base or Fraction(0)
    # AVI stores only the order of decoding, so its presentation stamps come out shuffled.
    is_shuffled = recording.format == "avi"  # and none of its frames is skipped
    stamp = cast(av.VideoFrame, picture).dts if is_shuffled else picture.pts
    rate = recording.codec.framerate if stamp is None else None
    duration = float(1 / rate) if rate else picture.duration * tick.numerator / tick.denominator
    return (
        picture,
        None if stamp is None else stamp * tick.numerator / tick.denominator,
        duration if duration >= SHORTEST_DURATION else None,
    )


def _orientation(picture: av.VideoFrame) -> Orientation:
    """Read the display matrix itself, as `rotation` cannot tell a mirror from a half turn."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # x' = ax + cy
    if abs(b) > abs(a):
        return Orientation(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return Orientation(flip_x=a < 0, flip_y=d < 0)
