"""Removes the combing that would shred moving text in interlaced recordings."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from typing import cast

import av
from av.filter import Graph

from linetrail.video.frame import Frame


def deinterlaced(frames: Iterable[Frame]) -> Iterator[Frame]:
    """One frame out for each frame in. Interlaced ones trail by a frame; others pass at once."""
    for layout, run in groupby(frames, _interlaced_layout):
        yield from _filtered(run, *layout) if layout else run  # noqa: B031 (used once)


def _interlaced_layout(frame: Frame) -> tuple[int, int, str] | None:
    picture = cast(av.VideoFrame, frame.pixels)
    if picture.interlaced_frame and min(picture.width, picture.height) >= 16:
        return picture.width, picture.height, picture.format.name
    return None


def _filtered(frames: Iterable[Frame], width: int, height: int, layout: str) -> Iterator[Frame]:
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=width, height=height, format=av.VideoFormat(layout), time_base=Fraction(1, 90000)
    )
    graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink")).configure()
    waiting: deque[Frame] = deque()
    for frame in frames:
        graph.vpush(cast(av.VideoFrame, frame.pixels))
        waiting.append(frame)
        if len(waiting) > 1:
            yield replace(waiting.popleft(), pixels=graph.vpull())
    graph.vpush(None)
    yield replace(waiting.popleft(), pixels=graph.vpull())
