"""The worst frames: a dense page and noise on a camera, and the page beside all of RapidOCR."""

import time
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import peer
from benchmarks.video_runs import table
from benchmarks.video_scaling import FULL_HD, HD, RATE, WORDS
from linetrail import Engine, Options
from linetrail.events import TextReading
from linetrail.video import Frame


def dense_page() -> np.ndarray:
    """130 lines, in two columns."""
    rng, page = np.random.default_rng(0), Image.new("RGB", FULL_HD, "white")
    for n in range(130):
        place, text = (60 + 940 * (n % 2), 14 + 16 * (n // 2)), " ".join(rng.choice(WORDS, 8))
        ImageDraw.Draw(page).text(place, text, "black", ImageFont.load_default(13))
    return np.asarray(page)


def cpu_of(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def on_a_camera(engine: Engine, picture: Callable[[int], np.ndarray], seconds: int) -> list[str]:
    """The longest frame, the most that a camera would fall behind, and the lines read."""
    stream, events, lag, worst, longest = engine.stream(Options(read=True, live=True)), [], 0, 0, 0
    for n in range(seconds * RATE):
        frame = Frame.from_bgr(picture(n), n, n / RATE, 1 / RATE)
        took = cpu_of(lambda frame=frame: events.extend(stream.update(frame)))
        lag = max(lag + took - 1 / RATE, 0)
        longest, worst = max(longest, took), max(worst, lag)
    read = {event.track_id for event in events if isinstance(event, TextReading)}
    return [f"{longest:.2f}", f"{worst:.2f}", len(read)]


def main() -> None:
    engine, page = Engine(), dense_page()
    engine.reader()
    noise = np.random.default_rng(0).integers(0, 256, (8, *HD[::-1], 3), np.uint8)
    rows = [
        ["Dense page, 1080p", *on_a_camera(engine, lambda _: page, 60)],
        ["Noise, 720p", *on_a_camera(engine, lambda n: noise[n % 8], 10)],
    ]
    table(["Camera", "Longest frame, s", "Greatest lag, s", "Lines read"], rows)

    peer.engine(None)
    systems = {
        "linetrail": lambda: [line.text for line in engine.detect(page, Options(read=True)).lines],
        "RapidOCR": lambda: [line["text"] for line in peer.read(page, None)],
    }
    rows = []
    for name, read in systems.items():
        texts = []
        seconds = cpu_of(lambda read=read, texts=texts: texts.extend(read()))
        right = sum(len(w := (text or "").split()) == 8 and set(w) <= set(WORDS) for text in texts)
        rows.append([name, f"{seconds:.1f}", right])
    table(["The dense page as a picture", "CPU, s", "Lines read right"], rows)
