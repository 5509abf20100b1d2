"""Spares the decoder the frames that a cap on the frame rate would drop, and nothing refers to.

The frames that are kept have the same numbers, times and pixels as without it.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import av

from linetrail.options import Options
from linetrail.sources.recording import Recording
from linetrail.video.frame_rate import slot_of

AHEAD = 1.0  # seconds: a packet that shows later than this after the latest frame is irregular


@dataclass(frozen=True)
class Sampling:
    """What a `RateCap` will do: keep `fps` frames a second, of those from `since` on."""

    fps: float
    since: float

    @classmethod
    def of(cls, options: Options) -> Sampling | None:
        """A gesture may need any frame, and live video counts the frames that come."""
        if options.fps is None or options.gesture or options.live:
            return None
        return cls(options.fps, options.begins)


@dataclass(frozen=True, order=True)
class Skipped:
    """Stands for a picture that was not decoded, so that the clock still counts it."""

    pts: int
    duration: int


class Skipper:
    """Tells one recording's decoder, packet by packet, what it may leave out.

    It does so only for H.264, where a frame's own header says that nothing refers to it.
    """

    def __init__(self, recording: Recording, sampling: Sampling | None) -> None:
        is_safe = recording.codec.name == "h264" and recording.format != "avi"
        self._sampling = sampling if is_safe else None
        self._codec = recording.codec
        self._tick = float(recording.stream.time_base or 0)
        self._origin: float | None = None  # time 0 on the container's clock
        self._latest = 0  # the stamp of the latest picture
        self._slots: dict[int, list[int]] = defaultdict(list)  # the stamps that were sent for each
        self._optional: list[Skipped] = []  # a heap of those that may not come out

    def prepare(self, packet: av.Packet[Any]) -> None:
        """Before a packet is decoded."""
        if self._sampling:
            is_optional = self._would_be_dropped(packet, self._sampling)
            self._codec.skip_frame = "NONREF" if is_optional else "DEFAULT"
            if is_optional:
                heapq.heappush(self._optional, Skipped(packet.pts or 0, packet.duration or 0))

    def with_skipped(self, pictures: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame | Skipped]:
        """The decoder's pictures, with a stand-in for each that it left out."""
        for picture in pictures:
            yield from self._skipped_before(picture)
            yield picture

    def _skipped_before(self, picture: av.VideoFrame) -> Iterator[Skipped]:
        stamp = picture.pts or 0
        has_restarted = self._origin is not None and stamp <= self._latest
        while self._optional and (has_restarted or self._optional[0].pts <= stamp):
            if (skipped := heapq.heappop(self._optional)).pts != stamp:
                yield skipped
        if has_restarted or picture.interlaced_frame:  # deinterlacing needs a frame's neighbours
            self.stop()
        self._latest = stamp

    def note_time(self, stamp: float | None, time: float) -> None:
        """Packets' times can be foretold for as long as the clock follows their stamps."""
        if stamp is None or (self._origin is not None and abs(stamp - time - self._origin) > 1e-5):
            self.stop()
        elif self._origin is None:
            self._origin = stamp - time

    def note_damage(self, packet: av.Packet[Any]) -> None:
        """A damaged packet is no frame."""
        self._optional = sorted(frame for frame in self._optional if frame.pts != packet.pts)

    def stop(self) -> None:
        if self._sampling:
            self._sampling, self._codec.skip_frame = None, "DEFAULT"

    def _would_be_dropped(self, packet: av.Packet[Any], sampling: Sampling) -> bool:
        if self._origin is None or packet.pts is None or not packet.duration or packet.is_discard:
            return False
        time = round(packet.pts * self._tick - self._origin, 6)
        if time < sampling.since or not 0 < (packet.pts - self._latest) * self._tick < AHEAD:
            return False
        slot = slot_of(time, round(packet.duration * self._tick, 6), sampling.fps)
        earlier = sum(stamp < packet.pts for stamp in self._slots[slot])
        self._slots[slot].append(packet.pts)
        self._slots.pop(slot - 2 - round(AHEAD * sampling.fps), None)
        # A cap keeps each slot's first frame, and also its second to make up for an empty slot.
        return earlier >= (1 if len(self._slots[slot - 1]) >= 2 else 2)
