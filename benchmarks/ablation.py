"""What each stage contributes: F with that stage switched off.

python -m benchmarks ablation FOLDER... --fit TRAINING_FOLDER [--fit ...] [--only NAME...]

Each arrangement gets a verdict of its own, fitted on the held-out tenth of the --fit folders, so
that no stage looks useful merely because the verdict expects it.
"""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.stills import rows_of
from linetrail.detection import Detector
from linetrail.detection.stages import ARRANGEMENTS
from linetrail.models import Models
from linetrail.options import Guides, Method
from linetrail.reading.stills import still_detector
from linetrail_training.classifiers import fit_verdicts, verdict_cases
from linetrail_training.cli import held_out_part
from linetrail_training.labels import read_folder
from linetrail_training.scoring import detection_scores, match
from linetrail_training.views import views

CHANGES = {
    "auto": (Method.AUTO, {}),
    "auto, Fourier mask for the text map": (Method.AUTO, {"text_map": False}),
    "auto, no second look": (Method.AUTO, {"second_look": False}),
    "auto, no MSER": (Method.AUTO, {"characters": False}),
    "auto, grey only": (Method.AUTO, {"colour": False}),
    "auto, no skeleton pieces": (Method.AUTO, {"pieces": False}),
    "auto, no guides": (Method.AUTO, {}),
    "auto, no HMM": (Method.AUTO, {"hmm": False}),
    "auto, no reader": (Method.AUTO, {}),
    "paths": (Method.PATHS, {}),
    "paths, grey only": (Method.PATHS, {"colour": False}),
    "skeleton": (Method.SKELETON, {}),
    "skeleton, Laplacian for LoG": (Method.SKELETON, {"fourier_sigma": 0.0}),
    "skeleton, verdict without the HMM": (Method.SKELETON, {"hmm": False}),
    "skeleton, verdict without the surroundings": (Method.SKELETON, {"surroundings": False}),
}


def remembering(network):
    """The arrangements take turns on each picture, and most ask the text map the same things."""

    @lru_cache(maxsize=256)
    def answer(pixels, shape):
        return network(np.frombuffer(pixels, np.uint8).reshape(shape))

    return lambda batch: answer(batch.tobytes(), batch.shape).copy()


def arrangements(
    models: Models, names: list[str], fit: list[Path], pictures: int
) -> dict[str, Detector]:
    detectors = {
        name: Detector(
            models,
            method,
            Guides.NONE if "guides" in name else Guides.ALL,
            replace(ARRANGEMENTS[method], **changes),
            None if "reader" in name else still_detector(models, method).reader,
        )
        for name, (method, changes) in CHANGES.items()
        if name in names
    }
    rng = np.random.default_rng(0)
    samples = {name: [] for name in detectors}
    for view in views([held_out_part(folder) for folder in fit], pictures, rng):
        for name, found in samples.items():
            found.append(verdict_cases(detectors[name], *view))
    for name, detector in detectors.items():
        verdicts = fit_verdicts(detector.method, samples[name], rng)
        detector.models = replace(models, verdicts=models.verdicts | verdicts)
    return detectors


def main(
    folders: list[Path],
    fit: Annotated[list[Path], typer.Option()],
    fit_pictures: int = 200,
    only: list[str] | None = None,
) -> None:
    cv2.setNumThreads(1)
    models = Models.load()
    detectors = arrangements(
        replace(models, text_map=remembering(models.text_map)),
        only or list(CHANGES),
        fit,
        fit_pictures,
    )
    cells = {name: [] for name in detectors}
    for folder in folders:
        matches = {name: [] for name in detectors}
        for example in read_folder(folder):
            picture = example.picture()
            for name, detector in detectors.items():
                matches[name].append(
                    match(rows_of(detector, picture), example.regions, example.level)
                )
        for name, found in matches.items():
            cells[name].append("{f:.3f} ({precision:.2f})".format(**detection_scores(found)))
    print(f"| F (precision) | {' | '.join(folder.name for folder in folders)} |")
    print("|---" * (len(folders) + 1) + "|")
    for name, row in cells.items():
        print(f"| {name} | {' | '.join(row)} |")
