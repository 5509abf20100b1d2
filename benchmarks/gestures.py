"""Accuracy and CPU time of taps and swipes on labelled folders of pictures.

python -m benchmarks gestures FOLDER... [--every N] [--system NAME]

Each labelled line gets one seeded tap and one seeded swipe, and scores the Dice overlap of the
answer with its label (Wang, equations 2.16 and 2.17), or 0 without an answer. The thesis
averages within each picture first; the plain mean over lines is shown too. A folder with no text
gets random gestures, and the table shows the share that were answered.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, median
from time import process_time

import cv2
import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from linetrail import Engine, Gesture, Options
from linetrail.detection import Detector
from linetrail.geometry.ribbon import Ribbon
from linetrail.gestures import find_line
from linetrail.gestures.choice import pointed_at
from linetrail.gestures.finder import grown_line
from linetrail.gestures.sub_region import Estimate
from linetrail_training.labels import Example, read_folder, ribbon_of

SHAKE = 0.15  # thicknesses: the standard deviation of a finger's miss
LARGE = 12_000_000  # pixels


def labelled_lines(example: Example) -> Iterator[Ribbon]:
    """Words that continue each other are joined into the smallest rectangle around them."""
    words = DisjointSet(range(len(example.ribbons)))
    for gap in example.gaps:
        words.merge(*gap.words)
    for numbers in words.subsets():
        line = [example.ribbons[number] for number in numbers]
        box = shapely.oriented_envelope(shapely.union_all([word.shape for word in line]))
        yield line[0] if len(line) == 1 else ribbon_of(box.exterior.coords[:4], None)


def gestures_on(line: Ribbon, size: tuple[int, int], rng: np.random.Generator) -> list[Gesture]:
    def touch(low: float, high: float) -> tuple[float, float]:
        point = line.resampled(101).centre[round(100 * rng.uniform(low, high))]
        x, y = np.clip(point + rng.normal(0, SHAKE * line.thickness, 2), 0, size)
        return x, y

    return [Gesture(touch(0.1, 0.9)), Gesture(touch(0.05, 0.35), touch(0.65, 0.95))]


def stray_line(size: tuple[int, int], rng: np.random.Generator) -> Ribbon:
    start = rng.uniform(0.1, 0.7, 2) * size
    return Ribbon.around(np.array([start, start + np.array([0.2 * size[0], 0])]), 20.0)


def on_the_true_strip(detector: Detector, picture: np.ndarray, gesture: Gesture, line: Ribbon):
    """The thesis's method with the label's size and skew in place of its own estimates."""
    line = line.from_left_or_top()
    dx, dy = line.centre[-1] - line.centre[0]
    middle = np.mean([gesture.start, gesture.end or gesture.start], axis=0)
    estimate = Estimate(tuple(middle), 0.85 * line.thickness, np.arctan2(dy, dx))
    return grown_line(detector, picture, gesture, [estimate])


def on_the_whole_picture(detector: Detector, found: dict, picture, gesture: Gesture, _: Ribbon):
    if found.get("picture") is not picture:
        found.update(picture=picture, lines=detector.detect(picture).lines)
    return pointed_at(found["lines"], gesture)


def scores(find, examples: list[Example]) -> list[list[list[float]]]:
    """For each picture, a row for each line: the scores of its tap and its swipe."""
    rng = np.random.default_rng(0)
    has_text = any(example.regions for example in examples)
    pictures = []
    for example in examples:
        picture, rows = example.picture(), []
        lines = labelled_lines(example)
        for line in lines if has_text else [stray_line(example.size, rng)]:
            answers = [find(picture, g, line) for g in gestures_on(line, example.size, rng)]
            score = partial(dice, line) if has_text else lambda _: 1.0
            rows.append([score(answer.ribbon) if answer else 0.0 for answer in answers])
        if rows:
            pictures.append(rows)
    return pictures


def dice(a: Ribbon, b: Ribbon) -> float:
    return 2 * (a.shape & b.shape).area / (a.shape.area + b.shape.area)


def time_large_pictures(detector: Detector, examples: list[Example]) -> None:
    rng = np.random.default_rng(0)
    taps, wholes = [], []
    for example in [example for example in examples if example.ribbons][:20]:
        scale = (LARGE / np.prod(example.size)) ** 0.5
        picture = cv2.resize(example.picture(), None, fx=scale, fy=scale)
        line = next(labelled_lines(example)).moved(np.diag([scale, scale, 1]))
        tap = gestures_on(line, picture.shape[1::-1], rng)[0]
        began = process_time()
        find_line(detector, picture, tap)
        taps.append(process_time() - began)
        detector.detect(picture)
        wholes.append(process_time() - began - taps[-1])
    print(
        f"\nEnlarged to 12 megapixels, a tap takes {fmean(taps) * 1000:.0f} ms (median "
        f"{median(taps) * 1000:.0f}) and a full detection {fmean(wholes) * 1000:.0f} ms."
    )


def main(folders: list[Path], every: int = 1, system: list[str] | None = None) -> None:
    cv2.setNumThreads(1)
    engine = Engine()
    detector, thesis = (engine.detector(Options(method=name)) for name in ("auto", "paths"))
    systems = {
        "default": lambda picture, gesture, _: find_line(detector, picture, gesture),
        "thesis": lambda picture, gesture, _: find_line(thesis, picture, gesture),
        "true-strip": partial(on_the_true_strip, thesis),
        "whole-picture": partial(on_the_whole_picture, detector, {}),
    }
    print("| Folder | System | Lines | Tap by picture | Swipe | Tap by line | Swipe |")
    print("|---" * 7 + "|")
    for folder in folders:
        for name in system or systems:
            pictures = scores(systems[name], read_folder(folder)[::every])
            rows = np.concatenate(pictures)
            by_picture = np.mean([np.mean(lines, axis=0) for lines in pictures], axis=0)
            means = " | ".join(f"{mean:.3f}" for mean in (*by_picture, *rows.mean(axis=0)))
            print(f"| {folder.name} | {name} | {len(rows)} | {means} |", flush=True)
    time_large_pictures(detector, read_folder(folders[0]))
