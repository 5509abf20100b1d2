"""Our readers beside PP-OCRv6 on the same strips: how many each gets right, and its CPU time.

python -m benchmarks reading FOLDER... [--reader FILE.onnx]... [--peer FILE.onnx]...

A folder holds clips with NAME.strings.json, or pictures with labels.jsonl. A clip's strips are the
lines that the detector finds at its strings, and a picture's are its labelled words. A strip is
right if its letters and digits are, and exact if its case, spaces and marks are too.
"""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from time import process_time

import cv2
import shapely

from benchmarks.video_runs import table
from linetrail.detection import Detector
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import QUICK_FILE, SHIPPED, Models
from linetrail.models.network import Network
from linetrail.reading.paddle import Paddle
from linetrail.reading.reader import Reader
from linetrail.reading.strips import MARGIN_ACROSS, MARGIN_ALONG
from linetrail.video import open_video
from linetrail_training.labels import LABELS_FILE, read_folder

STRIP_HEIGHT = 48  # the most that any of the readers takes
EXTRA_CHARACTERS = 2  # a detected line may hold a little more than its string
PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--")


def strip_of(picture: Array, ribbon: Ribbon) -> Array:
    return ribbon.padded(MARGIN_ALONG, MARGIN_ACROSS).straighten(picture, STRIP_HEIGHT)


def literal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(PLAIN_MARKS).split())


def letters(text: str) -> str:
    return "".join(c for c in literal(text).casefold() if unicodedata.category(c)[0] in "LNM")


def clip_strips(labels: Path, detector: Detector) -> Iterator[tuple[Array, str]]:
    waiting = sorted(json.loads(labels.read_bytes())["strings"], key=lambda string: string["time"])
    with open_video(labels.with_name(labels.name.replace(".strings.json", ".mp4"))) as video:
        for frame in video:
            due = [string for string in waiting if string["time"] < frame.time + 0.01]
            waiting = waiting[len(due) :]
            lines = detector.detect(frame.bgr()).lines if due else []
            for string in due:
                point = shapely.Point(string["point"])
                if found := [line.ribbon for line in lines if line.ribbon.shape.contains(point)]:
                    yield strip_of(frame.bgr(), found[0].from_left_or_top()), string["text"]


def labelled_strips(folder: Path) -> list[tuple[Array, str]]:
    if not (folder / LABELS_FILE).exists():
        detector = Detector(Models.load())
        clips = sorted(folder.glob("*.strings.json"))
        return [strip for labels in clips for strip in clip_strips(labels, detector)]
    strips = []
    for example in read_folder(folder):
        picture = example.picture()
        strips += [(strip_of(picture, ribbon), text) for ribbon, text in example.readable_lines]
    return [(strip, text) for strip, text in strips if letters(text)]


def measure(reader: Reader | Paddle, strips: list[tuple[Array, str]], extra: int) -> list[str]:
    """Right, exact, and CPU milliseconds a strip."""
    began = process_time()
    said = [reader.read(strip).text() for strip, _ in strips]
    seconds = process_time() - began
    pairs = [(text, label) for text, (_, label) in zip(said, strips, strict=True)]
    shares = [
        sum(
            form(label) in form(text) and len(form(text)) <= len(form(label)) + extra
            for text, label in pairs
        )
        / len(pairs)
        for form in (letters, literal)
    ]
    return [*(f"{share:.3f}" for share in shares), f"{1000 * seconds / len(strips):.1f}"]


def main(
    folders: list[Path], reader: list[Path] | None = None, peer: list[Path] | None = None
) -> None:
    cv2.setNumThreads(1)
    readers = {path: Reader(Network(path)) for path in reader or [SHIPPED / QUICK_FILE]}
    readers |= {path: Paddle(str(path)) for path in peer or []}
    rows = []
    for folder in folders:
        strips = labelled_strips(folder)
        extra = 0 if (folder / LABELS_FILE).exists() else EXTRA_CHARACTERS
        for path, each in readers.items():
            rows.append([folder.name, len(strips), path.name, *measure(each, strips, extra)])
    table(["Set", "Strips", "Reader", "Right", "Exact", "CPU ms a strip"], rows)
