"""One timed run of linetrail over a clip."""

import json
import math
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from time import perf_counter, process_time

import av
import cv2

from linetrail import Engine
from linetrail.events import EVENT_NAMES, Event, Summary, Track
from linetrail.options import Options
from linetrail.video import open_video

cv2.setNumThreads(1)  # as the command line does


@dataclass(frozen=True)
class Run:
    events: list[Event]
    cpu: float  # seconds, over all threads
    wall: float

    @property
    def summary(self) -> Summary:
        return self.events[-1]

    @property
    def tracks(self) -> list[Track]:
        return [event for event in self.events if isinstance(event, Track)]

    @property
    def rows(self) -> list[dict]:
        return [{"type": EVENT_NAMES[type(event)], **asdict(event)} for event in self.events]


def run(engine: Engine, clip: Path, **options) -> Run:
    cpu, wall = process_time(), perf_counter()
    events = list(engine.track(clip, Options(**options)))
    return Run(events, process_time() - cpu, perf_counter() - wall)


def decoding(clip: Path) -> tuple[float, float]:
    """The CPU time of decoding alone, and the clip's length, both in seconds."""
    started = process_time()
    with open_video(clip) as video:
        length = max(frame.time + frame.duration for frame in video)
    return process_time() - started, length


def looped(clip: Path, path: Path, minutes: float) -> float:
    """Repeat a clip's packets. Returns when the last lap begins."""
    with av.open(clip) as source, av.open(path, "w") as output:
        track = source.streams.video[0]
        stream = output.add_stream_from_template(track)
        length, tick = track.duration, track.time_base
        laps = math.ceil(60 * minutes / (length * tick)) + 1
        for lap in range(laps):
            with av.open(clip) as again:
                for packet in filter(lambda packet: packet.size, again.demux(video=0)):
                    packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                    packet.stream = stream
                    output.mux(packet)
    return float((laps - 1) * length * tick)


def peak_megabytes(pid: int) -> int:
    """The most memory that a process has held so far, or 0 once it has ended."""
    mark = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(mark[1]) >> 10 if mark else 0


def labels_of(clip: Path) -> list[dict] | None:
    file = clip.with_suffix(".labels.jsonl")
    return list(map(json.loads, file.read_text("utf-8").splitlines())) if file.exists() else None


def table(header: list[str], rows: list[list[object]]) -> None:
    """Print Markdown, ready for docs/performance.md."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
