"""One timed run of linetrail over a clip."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from time import perf_counter, process_time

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


def labels_of(clip: Path) -> list[dict] | None:
    file = clip.with_suffix(".labels.jsonl")
    return list(map(json.loads, file.read_text("utf-8").splitlines())) if file.exists() else None


def table(header: list[str], rows: list[list[object]]) -> None:
    """Print Markdown, ready for docs/performance.md."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
