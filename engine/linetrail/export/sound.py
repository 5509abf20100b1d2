"""A video's sound tracks, as packets for a copy of it whose time 0 is `origin`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any, cast

import av
from av.container import OutputContainer
from av.filter import Graph

from linetrail.errors import InputError
from linetrail.options import Limits
from linetrail.sources.container import Input, open_input
from linetrail.sources.recording import Recording

Packets = Iterator["av.Packet[Any]"]

RATE = 48_000
LEAD = 0.25  # seconds that are kept before the start, for a decoder to settle
RESTART_SECONDS = 1.0  # timestamps that fall this far behind have started again
_COMMON = {"aac", "ac3", "alac", "eac3", "mp3"}
_PLAIN = {"pcm_s16be", "pcm_s16le", "pcm_s24be", "pcm_s24le"}
# By muxer, the codecs that players expect in it.
COPIED = {
    "mp4": _COMMON | {"flac", "opus"},
    "mov": _COMMON | _PLAIN,
    "matroska": _COMMON | _PLAIN | {"dts", "flac", "mp2", "opus", "vorbis"},
}


def all_tracks(
    source: Path, origin: float, output: OutputContainer, stack: ExitStack
) -> list[Packets]:
    """Each sound track as it is, or as AAC if the output cannot hold that."""
    with open_input(source, Limits()) as opened:
        count = len(_tracks(opened.first))
    tracks = []
    for number in range(count):
        opened = stack.enter_context(open_input(source, Limits()))
        stream, packets = _tracks(opened.first)[number], _packets(opened, number, origin)
        # A broadcast's streams state no rate before they are decoded, and may change codec.
        is_described = stream.codec_context.rate and opened.first.format != "mpegts"
        if is_described and stream.codec_context.codec.canonical_name in COPIED[output.format.name]:
            tracks.append(_copied(packets, stream, output))
        else:
            tracks.append(_as_aac(packets, output))
    return tracks


def first_track_as_aac(
    source: Path, origin: float, output: OutputContainer, stack: ExitStack
) -> list[Packets]:
    opened = stack.enter_context(open_input(source, Limits()))
    return [_as_aac(_packets(opened, 0, origin), output)]


def _tracks(recording: Recording) -> list[av.AudioStream]:
    """In a broadcast of several programmes, each one's sound follows its picture."""
    streams = [stream for stream in recording.container.streams.audio if stream.codec_context]
    return sorted(streams, key=lambda stream: stream.index < recording.stream.index)


def _packets(opened: Input, number: int, origin: float) -> Packets:
    """One track's packets, on the copy's clock. Like the picture, it runs on across joins."""
    expected = None
    with suppress(av.FFmpegError, IndexError, InputError):  # damage is the picture's to report
        for recording in opened:
            is_join = expected is not None
            for packet in recording.container.demux(_tracks(recording)[number]):
                if not packet.size:
                    continue
                tick = float(packet.time_base)
                stamp = origin + (expected or 0.0) if packet.pts is None else packet.pts * tick
                if expected is not None:
                    step = stamp - origin - expected
                    if is_join or not -RESTART_SECONDS < step < recording.longest_step:
                        origin, is_join = stamp - expected, False
                expected = stamp - origin + (packet.duration or 0) * tick
                packet.pts = packet.dts = round((stamp - origin) / tick)
                if expected > -LEAD:
                    yield packet


def _copied(packets: Packets, source: av.AudioStream, output: OutputContainer) -> Packets:
    stream = output.add_stream_from_template(source, opaque=True)
    stream.metadata["language"] = source.language or "und"

    def relabelled() -> Packets:
        latest = None
        for packet in packets:
            if latest is None or (packet.pts or 0) > latest:  # a muxer refuses any other
                latest, packet.stream = packet.pts, stream
                yield packet

    if output.format.name == "matroska":  # which would delay the picture to fit earlier sound in
        return dropwhile(lambda packet: (packet.pts or 0) < 0, relabelled())
    return relabelled()


def _as_aac(packets: Packets, output: OutputContainer) -> Packets:
    pieces = _stereo(packets)
    if (first := next(pieces, None)) is None:
        return iter(())
    stream = output.add_stream("aac", RATE, layout="stereo")
    return chain.from_iterable(map(stream.encode, chain([first], pieces, [None])))


def _stereo(packets: Packets) -> Iterator[av.AudioFrame]:
    """From time 0 on, with silence where any is missing."""
    graph, kind = None, None
    position = 0
    for packet in packets:
        with suppress(av.FFmpegError):
            for frame in cast("av.Packet[av.AudioStream]", packet).decode():
                if kind != (kind := (frame.format.name, frame.layout.name, frame.rate)):
                    graph = _resampler(frame, position)
                assert graph is not None
                graph.push(frame)
                with suppress(BlockingIOError):
                    while isinstance(piece := graph.pull(), av.AudioFrame):
                        position += piece.samples
                        yield piece


def _resampler(frame: av.AudioFrame, position: int) -> Graph:
    graph = Graph()
    layout = frame.layout.name if "channels" not in frame.layout.name else None
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=frame.rate,
            format=frame.format.name,
            layout=layout,
            channels=None if layout else frame.layout.nb_channels,
            time_base=frame.time_base,
        ),
        graph.add("atrim", "start=0"),
        graph.add("aresample", f"{RATE}:async=1:first_pts={position * frame.rate // RATE}"),
        graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
        graph.add("abuffersink"),
    ).configure()
    return graph
