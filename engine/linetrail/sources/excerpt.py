"""The part of a file from a keyframe on, as a stream of its own, so the rest need not be sent."""

from __future__ import annotations

import io
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from typing import IO

import av

from linetrail.errors import InputError
from linetrail.options import Limits
from linetrail.sources.container import CHUNK_BYTES, open_input
from linetrail.sources.recording import Recording
from linetrail.sources.seeking import Packets, Place, skip_to

# Into the same sort of container, which keeps all that the first one said about the picture.
MUXERS = {
    "mov": {"movflags": "frag_keyframe+empty_moov+default_base_moof+write_colr"},
    "matroska": {"live": "1"},
}
HEADER_BYTES = 1 << 14  # more than a muxer writes before its first frame
UNLIMITED = Limits(frame_pixels=1 << 28)  # the limit that counts is the server's


class Pipe:
    """A file that cannot seek, so a muxer never goes back."""

    def __init__(self) -> None:
        self._written = io.BytesIO()
        self.write = self._written.write

    def drain(self) -> bytes:
        data = self._written.getvalue()
        self._written.seek(0)
        self._written.truncate()
        return data


def excerpt(file: IO[bytes], time: float, size: int) -> Generator[Place | bytes, None, None]:
    """The place of a keyframe at or before `time`, then the video from there in pieces of at most
    `size` bytes. Where that cannot be done, it is all of the file, with no place."""
    with ExitStack() as stack:
        try:
            cut = _cut(stack.enter_context(open_input(file, UNLIMITED)).first, file, time, stack)
        except (InputError, av.FFmpegError, ValueError):
            cut = None  # if something is wrong with it, the server will say what
        if cut:
            yield cut[0]
        else:
            file.seek(0)
        for data in cut[1] if cut else _rest_of(file):
            yield from (data[at : at + size] for at in range(0, len(data), size))


def _cut(
    recording: Recording, file: IO[bytes], time: float, stack: ExitStack
) -> tuple[Place, Iterator[bytes]] | None:
    if recording.format not in ("mpegts", *MUXERS):
        return None
    place, packets = skip_to(recording, time)
    if not place.frame or (key := next(packets)).pos is None:
        return None
    if recording.format == "mpegts":
        file.seek(key.pos)
        return place, _rest_of(file)
    wanted = key.size + HEADER_BYTES
    pieces = stack.enter_context(closing(_remuxed(recording, chain([key], packets))))
    head = b""
    while len(head) < wanted and (piece := next(pieces, None)) is not None:
        head += piece
    # A muxer may take a stream that it cannot describe.
    with open_input(io.BytesIO(head), UNLIMITED) as trial:
        copy = trial.first
        decodes = any(copy.codec.decode(packet) for packet in (next(copy.packets(), None), None))
    return (place, chain([head], pieces)) if decodes else None


def _rest_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def _remuxed(recording: Recording, packets: Packets) -> Generator[bytes, None, None]:
    source, pipe, layout = recording.stream, Pipe(), recording.format
    is_mp4 = layout == "mov" and recording.codec.codec.canonical_name in ("av1", "vp9")
    with av.open(
        pipe, "w", "mp4" if is_mp4 else layout, container_options=MUXERS[layout]
    ) as output:
        stream = output.add_stream_from_template(source, opaque=True)
        stream.time_base = source.time_base
        # This is known only from decoding, and VP9's box needs it.
        stream.codec_context.pix_fmt = recording.codec.pix_fmt
        stream.metadata.update(source.metadata)
        earliest = None
        for packet in packets:
            if packet.is_discard:  # past the end of an edit list
                continue
            if layout == "matroska":  # which keeps no times of decoding, so any early one will do
                earliest = max((packet.pts or 0) - 2000, 0) if earliest is None else earliest
                packet.dts = earliest
            packet.stream = stream
            try:
                output.mux(packet)
            except av.FFmpegError:
                recording.is_cut_short = True
                break
            yield pipe.drain()
    yield pipe.drain()
    if recording.is_cut_short:
        raise InputError("the video is cut short or damaged")
