"""A container's main video stream: its packets, its decoder, and whether it is whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from linetrail.errors import InputError, LimitError

PADDING_ALLOWANCE = 1 << 20  # FFmpeg's own pixel cap counts the padding around a frame
MISSING_SECONDS = 1.0  # a file that ends this much before its stated length is cut short
STILLS_SHARE = 1 / 8  # a track with so few of the frames is a motion photo's still, or thumbnails
LONGEST_STEP = 60.0  # seconds: in a broadcast, a longer jump is a join and not a pause
STATE_A_LENGTH = {"matroska", "flv", "mxf", "rm"}  # one for all of their streams together
AVI_CHUNK_BYTES = UNKNOWN_COUNT = 1 << 30
BROADCAST = {"mpegts", "mpeg", "rtsp"}


class Recording:
    """`lacks_bytes` says, at the end, whether the file's header promised more of them."""

    def __init__(
        self,
        container: InputContainer,
        max_pixels: int,
        lacks_bytes: Callable[[], bool] = lambda: False,
    ) -> None:
        self.container = container
        self.format = container.format.name.partition(",")[0]
        self.stream = _main_video_stream(container)
        self.duration = container.duration / av.time_base if container.duration else None
        self.longest_step = LONGEST_STEP if self.format in BROADCAST else float("inf")
        self.max_pixels = max_pixels
        self.codec = _codec_for(self.stream)
        self.codec.options = {"max_pixels": str(max_pixels + PADDING_ALLOWANCE)}
        self.codec.thread_count = 1  # more threads add delay and hide errors
        self.is_cut_short = False
        self._lacks_bytes = lacks_bytes
        self.check_size(self.stream.codec_context.width, self.stream.codec_context.height)

    def packets(self) -> Iterator[av.Packet[Any]]:
        """Demux from where the container is to its end, and note whether it promised more."""
        states_length = self.format in STATE_A_LENGTH
        ends: dict[int, av.Packet[Any]] = {}  # each stream's latest packet
        index, last = self.stream.index, None
        if self.format == "mov":  # which then reads nothing of the others
            for other in self.container.streams:
                if other.index != index:
                    other.discard = av.stream.Discard.all
        try:
            for packet in self.container.demux(() if states_length else self.stream):
                if packet.size:
                    last, number = packet, packet.stream_index
                    if (packet.pts or 0) >= (ends.get(number, packet).pts or 0):
                        ends[number] = packet
                    if number == index:
                        yield packet
        except (IndexError, av.error.EOFError):
            pass  # how a TS that gained a stream part-way, and multipart MJPEG, end
        except av.FFmpegError:
            self.is_cut_short = self.format != "mpjpeg"
        if self.format == "mov":
            final = next((e for e in reversed(self.stream.index_entries) if e.size), None)
            self.is_cut_short |= final is not None and (last is None or last.pos != final.pos)
        elif states_length:
            reached = max(map(_end, ends.values()), default=0.0)
            self.is_cut_short |= reached < (self.duration or 0) - MISSING_SECONDS
        elif self.format == "avi" and self.stream.frames < UNKNOWN_COUNT and last is not None:
            # Past a gigabyte an AVI goes on in further chunks, which its first size leaves out.
            stated = float(self.stream.frames * last.time_base)
            is_long = (last.pos or 0) > AVI_CHUNK_BYTES
            self.is_cut_short |= is_long and _end(last) < stated - MISSING_SECONDS
        if last is not None and self.format in ("mov", "flv", "mxf", "avi", "ivf"):
            self.is_cut_short |= last.is_corrupt  # its bytes ran out
        self.is_cut_short |= self._lacks_bytes()

    def check_size(self, width: int, height: int, stretch: int = 1) -> None:
        if width * height > self.max_pixels * stretch:
            raise LimitError(
                f"frames of {width}x{height} are past the limit of {self.max_pixels:,} pixels; "
                "scale the video down"
            )


def _end(packet: av.Packet[Any]) -> float:
    stamp = max(packet.pts or 0, packet.dts or 0)
    return float((stamp + (packet.duration or 0)) * packet.time_base)


def _main_video_stream(container: InputContainer) -> av.VideoStream:
    """The largest moving picture: a broadcast may carry several programmes and previews."""
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        if container.streams.video:
            raise InputError("there is no video in it, only sound and cover art")
        if container.streams.audio:
            raise InputError("there is no video in it, only sound")
        raise InputError("there is no video in it")
    decodable = [stream for stream in streams if stream.codec_context is not None]
    if not decodable:
        raise InputError("its video is in a codec that FFmpeg cannot decode")
    few = STILLS_SHARE * max(stream.frames for stream in decodable)  # 0 where they are uncounted
    moving = [stream for stream in decodable if not 0 < stream.frames < few]
    return max(moving, key=lambda s: s.codec_context.width * s.codec_context.height)


def _codec_for(stream: av.VideoStream) -> av.VideoCodecContext:
    """FFmpeg's own VP8 and VP9 decoders ignore the alpha that WebM keeps beside each packet."""
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name, "")
    if tags.get("alpha_mode") == "1" and name in av.codecs_available:
        return cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
    return stream.codec_context
