"""Where a method loses its score: one stage's output at a time is replaced by the labels'.

python -m benchmarks stills_losses FOLDER [--method auto]
"""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.gestures import dice, labelled_lines
from benchmarks.stills import scores_by_area
from linetrail.detection import Detector, Piece, outline
from linetrail.detection.stopwatch import Stopwatch
from linetrail.detection.verification import KEEP_FROM, is_a_speck
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import Models
from linetrail.options import Method
from linetrail_training.labels import Example, read_folder
from linetrail_training.scoring import detection_scores, harmonic_mean, match

ON_A_LINE, SAME_LINE = 0.4, 0.7  # Dice overlap with a label
TRIM = -0.05, -0.03  # thicknesses off each end and side
REJOINED = "Measure: labels joined across gaps of up to 1.6"


def variants(detector: Detector, example: Example) -> dict[str, list[Ribbon]]:
    picture, labels = example.picture(), example.lines

    def fit(ribbon: Ribbon) -> float:
        return max((dice(ribbon, label) for label in labels), default=0)

    def exact(ribbons: list[Ribbon]) -> list[Ribbon]:
        return [max(labels, key=lambda n: dice(r, n)) if fit(r) > SAME_LINE else r for r in ribbons]

    candidates = detector.search(picture, detector.pieces(picture), (), 0, Stopwatch()).candidates
    kept = [
        candidate.ribbon
        for candidate, sure in zip(candidates, detector.verify(picture, candidates), strict=True)
        if sure >= KEEP_FROM and not is_a_speck(candidate.ribbon)
    ]
    right = [candidate.ribbon for candidate in candidates if fit(candidate.ribbon) > ON_A_LINE]
    found = {
        "As it is": kept,
        "Measure: margins trimmed": [ribbon.padded(*TRIM) for ribbon in kept],
        REJOINED: kept,
        "Labels for the verdict": right,
        "Labels for the outlines": exact(kept),
        "Labels for both": exact(right),
    }
    if detector.stages.mask:
        lines = detector.lines(picture, [Piece(label, 0.9) for label in labels]).lines
        found["Labels for stage 1"] = [line.ribbon for line in lines]
    return found


def main(folder: Path, method: Method = Method.AUTO, models: Path | None = None) -> None:
    cv2.setNumThreads(1)
    detector = Detector(Models.load(models), method)
    results = defaultdict(list)
    for example in read_folder(folder):
        for name, ribbons in variants(detector, example).items():
            rows = [{"polygon": outline(ribbon, *example.size)} for ribbon in ribbons]
            labels = list(labelled_lines(example)) if name == REJOINED else example.lines
            outcome = match(rows, example.regions, example.level)
            results[name].append((outcome, scores_by_area(labels, rows)))
    print("| Change | Precision | Recall | F | Thesis F |\n|---|---|---|---|---|")
    for name, rows in results.items():
        matches, by_area = zip(*rows, strict=True)
        scores = "{precision:.3f} | {recall:.3f} | {f:.3f}".format(**detection_scores(matches))
        print(f"| {name} | {scores} | {harmonic_mean(*np.mean(by_area, 0)):.3f} |")
