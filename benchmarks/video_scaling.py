"""How cost grows with stillness, picture size, lines and length, on clips drawn here.

python -m benchmarks video_scaling [FOLDER_TO_KEEP_THE_CLIPS] [--minutes 1]

Text is always read. Each clip lasts six seconds, and the first is also looped for --minutes.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Annotated

import av
import cv2
import numpy as np
import typer
from PIL import Image, ImageDraw, ImageFont

from benchmarks.video_runs import decoding, looped, peak_megabytes, run, table
from linetrail import Engine

WORDS = ["harbour", "market", "window", "garden", "silver", "morning", "station", "river"]
HD, FULL_HD, UHD = (1280, 720), (1920, 1080), (3840, 2160)
RATE, SECONDS = 30, 6


@cache
def page(lines: int, seed: int) -> np.ndarray:
    """Lines of text on soft colours, at 4K with room to pan."""
    rng = np.random.default_rng(seed)
    colours = rng.integers(110, 230, (9, 16, 3), np.uint8)
    picture = Image.fromarray(cv2.resize(colours, (4080, 2400), interpolation=cv2.INTER_CUBIC))
    for n in range(lines):
        place = 300 + 1200 * (n % 3), 300 + 185 * (n // 3)
        text = " ".join(rng.choice(WORDS, 3, replace=False))
        ImageDraw.Draw(picture).text(place, text, "black", ImageFont.load_default(80))
    return np.asarray(picture)


def filmed(size: tuple[int, int], lines: int, moving: bool) -> Callable[[int], np.ndarray]:
    """A camera that circles over a page, and cuts to another every three seconds."""
    scale = size[0] / UHD[0]
    pages = [cv2.resize(page(lines, seed), None, None, scale, scale, 3) for seed in range(2)]
    grain = np.random.default_rng(0).integers(0, 6, (size[1] + 64, size[0], 3), np.uint8)

    def frame(n: int) -> np.ndarray:
        turn = n / 15 if moving else 0
        x, y = (round(scale * (110 + 100 * wave(turn))) for wave in (np.cos, np.sin))
        view = pages[moving and n // (3 * RATE) % 2][y : y + size[1], x : x + size[0]]
        return cv2.add(view, grain[n * 7 % 64 :][: size[1]])

    return frame


def clip(folder: Path, size: tuple[int, int], lines: int, seconds: int, moving=True) -> Path:
    path = folder / f"{size[1]}p-{lines}-lines-{seconds}s-{'moving' if moving else 'still'}.mp4"
    if not path.exists():
        picture, draft = filmed(size, lines, moving), folder / "draft.mp4"
        with av.open(draft, "w") as video:
            stream = video.add_stream("libx264", RATE, {"preset": "superfast", "crf": "23"})
            stream.codec_context.width, stream.codec_context.height = size
            for n in range(seconds * RATE):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(picture(n), format="bgr24")))
            video.mux(stream.encode())
        draft.rename(path)
    return path


def as_command(path: Path) -> tuple[float, float, float]:
    """For `linetrail track`: the seconds until its first row, its CPU time, and its peak in MB."""
    started = perf_counter()
    command = [sys.executable, "-m", "linetrail_cli", "track", path, "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        first, peak = perf_counter() - started, 0
        for number, _ in enumerate(process.stdout):
            if number % 10 == 0:  # a child's own `ru_maxrss` starts at its parent's
                peak = peak_megabytes(process.pid) or peak
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return first, usage.ru_utime + usage.ru_stime, peak


def main(
    folder: Annotated[Path, typer.Argument()] = Path("runs/clips"), minutes: float = 1
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    short = clip(folder, HD, 3, SECONDS)
    clips = {
        "720p, 3 lines": short,
        "720p, 30 lines": clip(folder, HD, 30, SECONDS),
        "720p, 3 lines, still": clip(folder, HD, 3, SECONDS, moving=False),
        "1080p, 3 lines": clip(folder, FULL_HD, 3, SECONDS),
        "4K, 3 lines": clip(folder, UHD, 3, SECONDS),
    }
    engine, rows, base = Engine(), [], None
    run(engine, short, read=True)  # loads the readers
    for name, path in clips.items():
        (decode, _), result = decoding(path), run(engine, path, read=True)
        base = base or result.cpu
        first, _, memory = as_command(path)
        cost = f"{1000 * result.cpu / result.summary.frames:.1f}"
        ratios = f"{result.cpu / base:.2f}", f"{result.cpu / decode:.1f}"
        rows.append([name, len(result.tracks), cost, *ratios, f"{first:.2f}", memory])
    costs = "CPU ms a frame", "Against the first", "Against decoding"
    table(["Clip", "Tracks", *costs, "First row, s", "Peak memory, MB"], rows)

    long = folder / "long.mp4"
    seconds = looped(short, long, minutes) + SECONDS
    rows = []
    for length, path in (SECONDS, short), (seconds, long):
        _, cpu, memory = as_command(path)
        rows.append([f"{length:g} s", f"{1000 * cpu / length / RATE:.1f}", memory])
    long.unlink()
    table(["The command, on the first clip looped", "CPU ms a frame", "Peak memory, MB"], rows)
