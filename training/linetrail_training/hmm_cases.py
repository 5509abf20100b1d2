"""What the HMMs learn from: labelled lines, and what each first stage takes for text."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from linetrail.detection import Detector
from linetrail.detection.fourier_mask import GAUSSIAN_SIGMA
from linetrail.detection.fourier_pieces import fourier_pieces
from linetrail.detection.phog import line_strip, phog_windows
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail_training.classifiers import Views
from linetrail_training.damage import recolour
from linetrail_training.labels import Example
from linetrail_training.scoring import areas_of
from linetrail_training.truth import are_right, best_overlaps

LONGEST = 24  # windows kept of a line, so that more lines fit in the same time
FOURIER_EVERY = 4  # pictures; its masks are slow, and each has hundreds of false pieces
MISTAKE_WEIGHT = 4.0  # the text map's false lines are few, and matter most


@dataclass(frozen=True)
class Case:
    windows: Array
    is_text: bool
    weight: float = 1.0


def gather_cases(detector: Detector, views: Views, rng: Generator) -> Iterator[Case]:
    for number, (example, picture) in enumerate(views):
        labelled = shapely.union_all(areas_of(example.regions))
        mapped = mapped_afresh(detector, picture, rng)
        false = [r for r in mapped if not labelled.intersects(r.padded(0.3, 0.1).shape)]
        right = [r for r, a in zip(mapped, are_right(example, mapped), strict=True) if a == 1]
        groups = [
            (jittered_labels(example, rng), 5, True, 1.0),
            (right, 5, True, 1.0),
            (false, 10, False, MISTAKE_WEIGHT),
        ]
        if number % FOURIER_EVERY == 0:
            masked = [piece.ribbon for piece in fourier_pieces(picture, GAUSSIAN_SIGMA)]
            fits = best_overlaps(masked, [*example.lines, *example.ribbons])
            right = [r for r, fit in zip(masked, fits, strict=True) if fit > 0.6]
            false = [r for r in masked if (labelled & r.shape).area < 0.15 * r.shape.area]
            groups += [(right, 8, True, 1.0), (false, 45, False, 1.0)]
        for ribbons, most, is_text, weight in groups:
            for index in rng.permutation(len(ribbons))[:most]:
                windows = phog_windows(line_strip(picture, ribbons[index]))
                first = rng.integers(max(len(windows) - LONGEST, 0) + 1)
                yield Case(windows[first : first + LONGEST].astype(np.float16), is_text, weight)


def jittered_labels(example: Example, rng: Generator) -> list[Ribbon]:
    return [
        ribbon.padded(*rng.normal(0, 0.05, 2))
        for ribbon in example.ribbons
        if ribbon.thickness > 7 and ((ribbon.polygon >= 0) & (ribbon.polygon <= example.size)).all()
    ]


def mapped_afresh(detector: Detector, picture: Array, rng: Generator) -> list[Ribbon]:
    """The map seldom errs on pictures that it learnt from, so it sees a recoloured mirror image."""
    height, width = picture.shape[:2]
    scale, sideways = rng.uniform(0.5, 1.1) * min(900 / max(height, width), 1), rng.random() < 0.5
    back = np.array([[-1, 0, width], [0, 1, 0]] if sideways else [[1, 0, 0], [0, -1, height]])
    pieces = detector.pieces(cv2.flip(recolour(picture, rng), int(sideways)), [scale, scale / 2.8])
    moved = (piece.ribbon.moved(np.vstack([back, [0, 0, 1]])) for piece in pieces)
    return [Ribbon(ribbon.bottom, ribbon.top).from_left_or_top() for ribbon in moved]
