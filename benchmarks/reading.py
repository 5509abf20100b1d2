"""What reading adds to the CPU time of tracking, and its memory over many widths of line.

python -m benchmarks reading CLIP... [--widths 2000]
"""

from pathlib import Path
from time import process_time

import cv2
import numpy as np
import psutil

from linetrail import Engine, Options
from linetrail.events import Track
from linetrail.reading import Recogniser
from linetrail.reading.recogniser import STRIP_HEIGHT


def time_clip(engine: Engine, clip: Path) -> None:
    began = process_time()
    *events, summary = engine.track(clip, Options(read=True))
    reading = summary.seconds["reading"]
    rest = process_time() - began - reading
    tracks = sum(isinstance(event, Track) for event in events)
    print(f"| {clip.name} | {tracks} | {rest:.2f} | {reading:.2f} | {reading / rest:.0%} |")


def watch_memory(recogniser: Recogniser, widths: int) -> None:
    """Every width from 16 pixels up is read once, in random order."""
    rng = np.random.default_rng(0)
    for done, width in enumerate(16 + rng.permutation(widths), 1):
        recogniser.read(rng.integers(0, 255, (STRIP_HEIGHT, width, 3), np.uint8))
        if done % max(widths // 5, 1) == 0:
            print(f"{psutil.Process().memory_info().rss >> 20} MB after {done} widths", flush=True)


def main(clips: list[Path], widths: int = 2000) -> None:
    cv2.setNumThreads(1)
    engine = Engine()
    recogniser = engine.reader()
    print(
        "| Clip | Tracks | CPU s without reading | CPU s reading | Added |\n|---|---|---|---|---|"
    )
    for clip in clips:
        time_clip(engine, clip)
    watch_memory(recogniser, widths)
