"""Fitting of the small classifiers: the costs of links, and the verdict on a line."""

from __future__ import annotations

import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from sklearn.neural_network import MLPClassifier

from linetrail.detection import Detector, Piece, links
from linetrail.detection.character_paths import best_of_overlapping, score
from linetrail.detection.characters import Characters
from linetrail.detection.fusion import fuse
from linetrail.detection.regions import find_regions
from linetrail.detection.sheets import Sheet
from linetrail.detection.stopwatch import Stopwatch
from linetrail.detection.verification import READER_VERDICT, second_evidence
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon
from linetrail.models.classifier import Classifier
from linetrail.options import Method
from linetrail_training.labels import Example
from linetrail_training.truth import are_right, fit_lines, same_line, words_at, words_of_characters

MEMBERS, UNITS = 4, 8  # several small networks, averaged, are steadier than one
BROKEN_SHARE = 0.15
LINK_DECAY, VERDICT_DECAY = 5.0, 8.0  # a verdict's cases repeat, as each picture is seen often
MOST_ROWS = 30_000
log = logging.getLogger(__name__)

Views = Iterable[tuple[Example, Array]]
Samples = list[tuple[Array, Array]]  # rows of measurements, and their answers (NaN if unknown)


def fit_classifier(
    name: str, samples: Samples, rng: Generator, decay: float = VERDICT_DECAY
) -> Classifier:
    answers = np.concatenate([[], *(answers for _, answers in samples)])
    if not {0, 1} <= set(answers.tolist()):
        raise ValueError(f"fitting '{name}' needs right and wrong cases: give it more pictures")
    known = rng.permutation(np.flatnonzero(~np.isnan(answers)))[:MOST_ROWS]
    rows, answers = (
        np.concatenate([rows for rows, _ in samples if len(rows)])[known],
        answers[known],
    )
    low, high = np.percentile(rows, [0.2, 99.8], axis=0)
    rows = rows.clip(low, high)
    mean, spread = rows.mean(0), np.where(high > low, rows.std(0), np.inf)
    with warnings.catch_warnings(action="ignore"):  # it need not converge fully
        members = [
            MLPClassifier(
                (UNITS,), solver="lbfgs", alpha=decay, max_iter=150, random_state=seed
            ).fit((rows - mean) / spread, answers)
            for seed in rng.integers(2**31, size=MEMBERS).tolist()
        ]
    hidden = np.hstack([member.coefs_[0] for member in members]) / spread[:, None]
    classifier = Classifier(
        low,
        high,
        hidden,
        np.hstack([member.intercepts_[0] for member in members]) - mean @ hidden,
        np.hstack([member.coefs_[1][:, 0] for member in members]) / MEMBERS,
        np.mean([member.intercepts_[1] for member in members], axis=0),
    )
    accuracy = np.mean((classifier.logits(rows) > 0) == answers)
    log.info(
        "%s: %d cases, %.0f%% yes, %.1f%% fitted",
        name,
        len(rows),
        100 * answers.mean(),
        100 * accuracy,
    )
    return classifier


def some_broken(pieces: Iterable[Piece], rng: Generator) -> Iterator[Piece]:
    """The map seldom breaks a line, so a few are broken here to show what that looks like."""
    for piece in pieces:
        length, thickness = piece.ribbon.length, piece.ribbon.thickness
        if length < 4 * thickness or rng.random() > BROKEN_SHARE:
            yield piece
            continue
        cut, gap = (
            rng.uniform(1.5 * thickness, length - 1.5 * thickness),
            rng.uniform(-0.3, 0.4) * thickness,
        )
        for part in (piece.ribbon.between(0, cut - gap), piece.ribbon.between(cut + gap, length)):
            yield Piece(part.padded(0, rng.normal(0, 0.04)), piece.score * rng.uniform(0.85, 1))


def fit_links(detector: Detector, views: Views, rng: Generator) -> dict[str, Classifier]:
    samples: dict[str, Samples] = {"pieces": [], "strip": [], "picture": []}
    for number, (example, picture) in enumerate(views):
        pieces = list(some_broken(detector.refined(picture, detector.pieces(picture)), rng))
        if pieces:
            ends = links.piece_links(pieces)
            tips, headings, sizes = links.piece_ends(pieces)
            words = words_at(example, tips - 0.3 * headings * sizes[:, None])
            samples["pieces"].append(
                (links.piece_link_features(picture, pieces, ends), same_line(example, words[ends]))
            )
        if number % 3:
            continue  # a picture holds far more characters than pieces
        for sheet in (
            Sheet.of_picture(picture),
            *Sheet.of_strips(picture, [p.ribbon for p in pieces]),
        ):
            regions = find_regions(sheet, (int(rng.integers(4)),))
            table = Characters.of(regions, 0)
            score(table, regions, detector.models)
            table = table.take(best_of_overlapping(table))
            ends = links.character_links(
                table, links.near_pairs(table.centres, table.layers), sheet.straightened
            )
            answers = same_line(example, words_of_characters(example, table)[ends // 2])
            samples["strip" if sheet.straightened else "picture"].append(
                (links.character_link_features(table, ends), answers)
            )
    return {name: fit_classifier(name, found, rng, LINK_DECAY) for name, found in samples.items()}


class Cases(NamedTuple):
    """The candidates of one picture."""

    ribbons: list[Ribbon]
    rows: Array
    answers: Array
    readings: list[list[float]]  # the reader's evidence, if the detector has one


def verdict_cases(detector: Detector, example: Example, picture: Array) -> Cases:
    pieces = detector.pieces(picture)
    if detector.stages.junctions:  # its search already needs a verdict on each piece
        candidates, judge = fuse(detector.plausible(picture, pieces), []), fit_lines
    else:
        candidates = detector.search(picture, pieces, (), 0, Stopwatch()).candidates
        judge = are_right
    ribbons = [candidate.ribbon for candidate in candidates]
    readings = [detector.reader(picture, ribbon) for ribbon in ribbons] if detector.reader else []
    return Cases(ribbons, detector.measure(picture, candidates), judge(example, ribbons), readings)


def fit_verdicts(method: Method, pictures: list[Cases], rng: Generator) -> dict[str, Classifier]:
    """The method's verdict and, if its candidates were read, the one that follows it."""
    first = fit_classifier(method, [(cases.rows, cases.answers) for cases in pictures], rng)
    second = [
        (np.array(list(map(second_evidence, first.logits(rows), ribbons, readings))), answers)
        for ribbons, rows, answers, readings in pictures
        if readings
    ]
    verdicts = {method.value: first}
    if second:
        verdicts[READER_VERDICT] = fit_classifier(READER_VERDICT, second, rng)
    return verdicts
