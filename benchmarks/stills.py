"""Accuracy and CPU time of linetrail, and of the peer, on labelled folders of pictures.

python -m benchmarks stills FOLDER... [--method auto] [--no-peer] [--mistakes SHEETS_FOLDER]
"""

from pathlib import Path
from time import process_time

import cv2
import numpy as np

from benchmarks import peer as rapidocr
from benchmarks.stills_sheet import MistakeSheet
from linetrail.detection import Detector, outline
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import Models
from linetrail.options import Method
from linetrail.reading.stills import still_detector
from linetrail_training.labels import read_folder
from linetrail_training.scoring import areas_of, detection_scores, harmonic_mean, match


def rows_of(detector: Detector, picture: np.ndarray) -> list[dict]:
    height, width = picture.shape[:2]
    return [
        {"polygon": outline(line.ribbon, width, height), "confidence": line.confidence}
        for line in detector.detect(picture).lines
    ]


def scores_by_area(lines: list[Ribbon], found: list[dict]) -> tuple[float, float]:
    """Precision and recall against labelled lines (Wang, equations 4.7 to 4.10)."""
    labels = [line.shape for line in lines]
    dice = np.array(
        [[2 * (a & b).area / (a.area + b.area) for b in labels] for a in areas_of(found)]
    )
    return (dice.max(1).mean(), dice.max(0).mean()) if dice.size else (0.0, 0.0)


def main(
    folders: list[Path],
    method: Method = Method.AUTO,
    models: Path | None = None,
    peer: bool = True,
    mistakes: Path | None = None,
) -> None:
    cv2.setNumThreads(1)
    detector = still_detector(Models.load(models), method)
    systems = {"linetrail": lambda picture: rows_of(detector, picture)}
    if peer:
        systems["RapidOCR"] = rapidocr.detect
    for find in systems.values():
        find(read_folder(folders[0])[0].picture())  # the first run pays for start-up
    print("| Folder | System | Precision | Recall | F | False a picture | Thesis F | CPU ms |")
    print("|---|---|---|---|---|---|---|---|")
    for folder in folders:
        results: dict[str, list] = {name: [] for name in systems}
        sheet = MistakeSheet()
        for example in read_folder(folder):
            picture = example.picture()
            for name, find in systems.items():  # in turn, so that both meet the same machine
                started = process_time()
                found = find(picture)
                seconds = process_time() - started
                outcome = match(found, example.regions, example.level)
                results[name].append((outcome, scores_by_area(example.lines, found), seconds))
                if mistakes and name == "linetrail":
                    sheet.add(picture, example, found, outcome)
        for name, rows in results.items():
            matches, by_area, seconds = zip(*rows, strict=True)
            _, *scores = detection_scores(matches).values()
            cells = [f"{value:.3f}" for value in (*scores, harmonic_mean(*np.mean(by_area, 0)))]
            print(
                f"| {folder.name} | {name} | {' | '.join(cells)} | {1000 * np.mean(seconds):.0f} |",
                flush=True,
            )
        if mistakes:
            sheet.write(mistakes / f"{folder.name}.png")
