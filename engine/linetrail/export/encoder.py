"""Writes pictures at their frames' own times, with sound between them."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from linetrail.export.sound import Packets
from linetrail.video import Frame

TICK = Fraction(1, 90_000)


class Encoder:
    """Every picture must have the size, format and colours of `like`. Time 0 is `first`'s.

    Up to 8 bits it writes H.264, which every player has. Deeper video is mostly HDR, for which
    players expect HEVC.
    """

    def __init__(
        self, output: OutputContainer, first: Frame, like: av.VideoFrame, preset: str, crf: int
    ) -> None:
        self._output = output
        self._origin = first.time
        self._durations: dict[int, int] = {}
        self._last_stamp = -1
        self._sound: Packets = iter(())
        self._next_sound: av.Packet[Any] | None = None
        is_deep = like.format.components[0].bits > 8
        options = {"preset": preset, "crf": str(crf)}
        if is_deep:
            options["x265-params"] = "log-level=none"
        rate = Fraction(1 / first.duration).limit_denominator(1001)
        self.stream = output.add_stream("libx265" if is_deep else "libx264", rate, options)
        codec = self.stream.codec_context
        codec.width, codec.height, codec.pix_fmt = like.width, like.height, like.format.name
        copy_colours(like, codec)
        self.stream.time_base = codec.time_base = TICK
        codec.max_b_frames = 0  # reordering upsets variable frame rates in MP4
        if is_deep and output.format.name != "matroska":
            codec.codec_tag = "hvc1"  # Apple's players take no other

    def add_sound(self, tracks: Iterable[Packets]) -> None:
        """Before the first picture."""
        self._sound = heapq.merge(*tracks, key=_time)
        self._next_sound = next(self._sound, None)

    def add(self, picture: av.VideoFrame, frame: Frame) -> None:
        stamp = max(round((frame.time - self._origin) / TICK), self._last_stamp + 1)
        picture.pts = self._last_stamp = stamp
        picture.time_base = TICK
        self._durations[stamp] = round(frame.duration / TICK)
        self._mux_video(picture)
        self._mux_sound(until=stamp * TICK + frame.duration)

    def finish(self, with_later_sound: bool = False) -> None:
        self._mux_video(None)
        if with_later_sound:
            self._mux_sound(until=math.inf)

    def _mux_video(self, picture: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts or 0)
            self._output.mux(packet)

    def _mux_sound(self, until: float) -> None:
        while self._next_sound is not None and _time(self._next_sound) < until:
            self._output.mux(self._next_sound)
            self._next_sound = next(self._sound, None)


def copy_colours(source: av.VideoFrame, target: av.VideoFrame | av.VideoCodecContext) -> None:
    for tag in ("colorspace", "color_range", "color_primaries", "color_trc"):
        setattr(target, tag, getattr(source, tag))


def _time(packet: av.Packet[Any]) -> float:
    return (packet.pts or 0) * float(packet.time_base)
