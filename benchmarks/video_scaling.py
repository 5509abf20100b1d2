"""How cost grows with stillness, picture size, lines and length, on clips drawn here.

python -m benchmarks video_scaling [FOLDER_TO_KEEP_THE_CLIPS]
"""

import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter

import av
import cv2
import numpy as np
import typer
from PIL import Image, ImageDraw, ImageFont

from benchmarks.video_runs import decoding, run, table
from linetrail import Engine

WORDS = ["harbour", "market", "window", "garden", "silver", "morning", "station", "river"]
HD, FULL_HD, UHD = (1280, 720), (1920, 1080), (3840, 2160)
RATE = 30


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
            stream.width, stream.height = size
            for n in range(seconds * RATE):
                video.mux(stream.encode(av.VideoFrame.from_ndarray(picture(n), format="bgr24")))
            video.mux(stream.encode())
        draft.rename(path)
    return path


def as_command(path: Path) -> tuple[float, float]:
    """Seconds until `linetrail track` prints its first row, and its peak memory in MB."""
    started = perf_counter()
    command = [Path(sys.executable).with_name("linetrail"), "track", path, "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        first, peak = perf_counter() - started, 0
        status = Path(f"/proc/{process.pid}/status")
        for _ in process.stdout:
            marks = [row for row in status.read_text().splitlines() if row.startswith("VmHWM")]
            peak = int(marks[0].split()[1]) if marks else peak
    return first, peak / 1000


def main(folder: Path = typer.Argument(Path("runs/clips"))) -> None:  # noqa: B008
    folder.mkdir(parents=True, exist_ok=True)
    clips = {
        "720p, still, 30 s": clip(folder, HD, 3, 30, moving=False),
        "720p, 3 lines, 6 s": clip(folder, HD, 3, 6),
        "720p, 30 lines, 6 s": clip(folder, HD, 30, 6),
        "720p, 3 lines, 60 s": clip(folder, HD, 3, 60),
        "1080p, 3 lines, 3 s": clip(folder, FULL_HD, 3, 3),
        "4K, 3 lines, 3 s": clip(folder, UHD, 3, 3),
    }
    engine, rows = Engine(), []
    for name, path in clips.items():
        (decode, _), result = decoding(path), run(engine, path)
        times = (f"{1000 * time / result.summary.frames:.1f}" for time in (decode, result.cpu))
        first, memory = as_command(path)
        rows.append([name, len(result.tracks), *times, f"{first:.2f}", f"{memory:.0f}"])
    table(["Clip", "Tracks", "Decoding, ms", "All, ms", "First row, s", "Peak memory, MB"], rows)
