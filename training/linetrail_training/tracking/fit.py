"""Fits the tracker's judgements to the cases that it meets while it tracks films."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
from numpy.random import Generator

from linetrail.geometry import Array
from linetrail.models import Models
from linetrail.models.classifier import Classifier
from linetrail.options import Options
from linetrail.pipeline.stream import detector_for
from linetrail.reading import Recogniser
from linetrail.reading.readings import Reading
from linetrail.tracking import Judge, LineTracker
from linetrail.tracking.comparison import Pair
from linetrail.tracking.judge import RIGHT, SAME, TEXT, measurements, support
from linetrail.tracking.target import Target
from linetrail.video import open_video
from linetrail_training.classifiers import Samples, fit_classifier
from linetrail_training.tracking.films import Film
from linetrail_training.tracking.truth import Truth

DECAY = {SAME: 15.0, TEXT: 15.0, RIGHT: 30.0}
SLIPS = 0.06  # the share of pairs that are refused on purpose, to show how a lost line comes back
SURE = 4.0  # the log odds with which the truth answers


class Pupil(Judge):
    """Notes each question with its right answer. Without classifiers, it gives that answer."""

    def __init__(self, classifiers: Mapping[str, Classifier], truth: Truth, rng: Generator) -> None:
        super().__init__(classifiers)
        self.cases: dict[str, Samples] = defaultdict(list)
        self._truth, self._rng = truth, rng
        self._noted: set[tuple[Target, int, bool]] = set()

    def is_same(self, pairs: Sequence[Pair]) -> Array:
        answers = np.array([self._truth.is_same(pair) for pair in pairs])
        self.cases[SAME].append((np.array([pair.measurements() for pair in pairs]), answers))
        odds = super().is_same(pairs) if self._classifiers else _odds(answers)
        return np.where(self._rng.random(len(pairs)) < SLIPS, -SURE, odds)

    def is_text(self, targets: Sequence[Target]) -> Array:
        answers = [self._truth.is_text(target) for target in targets]
        for target, answer in zip(targets, answers, strict=True):
            # A line that stays for long is one case for each time that its evidence doubles.
            votes = target.evidence.looks + target.evidence.repeats
            if (state := (target, votes.bit_length(), target.is_seen)) not in self._noted:
                self._noted.add(state)
                row = np.array([measurements(target, target.inscription.votes.reading)])
                self.cases[TEXT].append((row, np.array([answer])))
        return super().is_text(targets) if self._classifiers else _odds(np.array(answers))

    def is_right(self, target: Target, reading: Reading) -> float:
        row = np.array([measurements(target, reading) + support(target.inscription, reading)])
        self.cases[RIGHT].append((row, np.array([self._truth.is_right(target, reading)])))
        return 0.0


def _odds(answers: Array) -> Array:
    return np.where(answers == 0, -SURE, SURE)


def gather(
    films: Iterable[Film],
    models: Models,
    recogniser: Recogniser,
    classifiers: Mapping[str, Classifier],
) -> dict[str, Samples]:
    """Every other film is read with no second opinion, as users may have none."""
    cases: dict[str, Samples] = defaultdict(list)
    options = Options()
    detector = detector_for(options, models, in_video=True)
    for film, readers in zip(films, cycle([recogniser, replace(recogniser, second=None)])):
        pupil = Pupil(classifiers, Truth(film), np.random.default_rng(len(film.video)))
        tracker = LineTracker(options, detector, readers.quick, pupil, readers)
        with open_video(io.BytesIO(film.video)) as video:
            for frame in video:
                tracker.update(frame)
        tracker.finish()
        for name, found in pupil.cases.items():
            cases[name] += found
    return cases


def fitted(cases: Mapping[str, Samples], rng: Generator) -> dict[str, Classifier]:
    return {name: fit_classifier(name, cases[name], rng, decay) for name, decay in DECAY.items()}


def fit_tracker(
    first: Iterable[Film],
    rest: Iterable[Film],
    models: Models,
    recogniser: Recogniser,
    rng: Generator,
) -> dict[str, Classifier]:
    """The truth steers the tracker through the first films. In the rest it makes its own way,
    so that it also learns to mend its mistakes."""
    guided = gather(first, models, recogniser, {})
    own = gather(rest, models, recogniser, fitted(guided, rng))
    return fitted({name: guided[name] + own[name] for name in DECAY}, rng)
