"""`detect --read` on drawn pages of 130 lines, beside all of RapidOCR: words right, and CPU time.

python -m benchmarks page FONT... [--second FILE.onnx]

Each font gives one A4 page at 150 dots an inch, in two columns, slightly blurred and saved as JPEG.
Its sentences are from Python's own help.
"""

import textwrap
from collections import Counter
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics
from time import process_time

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import peer
from benchmarks.video_runs import table
from linetrail import Engine, Options
from linetrail.geometry import Array

SIZE, MARGIN, LEADING, FONT_SIZE = (1240, 1754), 60, 25, 18  # px
ROWS, CHARACTERS = 65, 48  # of a column


def prose() -> list[str]:
    words = " ".join(topics.values()).split()
    return textwrap.wrap(
        " ".join(word for word in words if word.rstrip(".,").isalpha()), CHARACTERS
    )


def page(font: Path, lines: list[str]) -> Array:
    paper, face = Image.new("RGB", SIZE, (240, 243, 245)), ImageFont.truetype(font, FONT_SIZE)
    for number, line in enumerate(lines):
        column, row = divmod(number, ROWS)
        corner = MARGIN + column * (SIZE[0] - MARGIN) // 2, MARGIN + row * LEADING
        ImageDraw.Draw(paper).text(corner, line, (30, 30, 30), face)
    scanned = cv2.GaussianBlur(np.asarray(paper), (0, 0), 0.6)
    packed = cv2.imencode(".jpg", scanned, (cv2.IMWRITE_JPEG_QUALITY, 80))[1]
    return cv2.imdecode(packed, cv2.IMREAD_COLOR)


def ours(engine: Engine, picture: Array) -> list[str]:
    return [line.text or "" for line in engine.detect(picture, Options(read=True)).lines]


def theirs(picture: Array) -> list[str]:
    return [row["text"] for row in peer.read(picture, None)]


def main(fonts: list[Path], second: Path | None = None) -> None:
    systems = {
        "RapidOCR": theirs,
        "linetrail alone": partial(ours, Engine(reader_model="linetrail")),
    }
    if second:
        systems["linetrail with a second opinion"] = partial(ours, Engine(reader_model=second))
    every, count = prose(), 2 * ROWS
    for read in systems.values():
        read(page(fonts[0], every[:1])[:200])  # the first run pays for start-up
    seconds, right, words = Counter(), Counter(), 0
    for number, font in enumerate(fonts):
        lines = np.roll(every, -number * count)[:count].tolist()
        picture, wanted = page(font, lines), Counter(" ".join(lines).split())
        words += wanted.total()
        for name, read in systems.items():
            started = process_time()
            said = read(picture)
            seconds[name] += process_time() - started
            right[name] += (Counter(" ".join(said).split()) & wanted).total()
    rows = [
        [
            name,
            f"{right[name] / words:.3f}",
            f"{spent / len(fonts):.2f}",
            f"{spent / seconds['RapidOCR']:.2f}",
        ]
        for name, spent in seconds.items()
    ]
    table(["System", "Words right", "CPU s a page", "Against RapidOCR"], rows)
