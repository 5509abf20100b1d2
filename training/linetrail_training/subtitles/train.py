"""Runs drawn layouts through the engine's own grouping, and fits the classifiers to its blocks."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from sklearn.neural_network import MLPClassifier

from linetrail import models
from linetrail.geometry import Array
from linetrail.models.classifier import Classifier, sigmoid
from linetrail.text.block_finder import BlockFinder
from linetrail.text.subtitles import (
    HOPELESS,
    LOOK_AHEAD,
    Extent,
    measures_alone,
    measures_among,
)
from linetrail_training.subtitles.layout import Layout
from linetrail_training.subtitles.mixture import random_layout

CASES = 4  # from one layout, at the most, so that long and busy ones do not drown the rest
MEMBERS, UNITS = 5, 32  # an average of networks is steadier on layouts unlike any that it has seen


@dataclass(frozen=True)
class Video:
    """A layout's blocks, a row each."""

    layout: Layout
    measures: Array
    extents: list[Extent]
    answers: Array


def videos(count: int, seed: int) -> Iterator[Video]:
    for number in range(count):
        layout, finder = random_layout(Random(f"{seed} {number}")), BlockFinder()
        if blocks := [block for event in layout.events() for block in finder.see(event)]:
            measures, extents = zip(
                *(measures_alone(b, finder.rows.size) for b in blocks), strict=True
            )
            answers = [block.lead.track_id in layout.subtitles for block in blocks]
            yield Video(layout, np.array(measures, float), list(extents), np.array(answers, float))


def cases_among(video: Video, alone: Classifier, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each is seen either just after its end, or when the wait for what follows is over."""
    chances, layout = sigmoid(alone.logits(video.measures)), video.layout
    extents = [e._replace(chance=c) for e, c in zip(video.extents, chances.tolist(), strict=True)]
    chosen, others = rng.permutation(np.flatnonzero(chances >= HOPELESS))[:CASES], np.array(extents)
    rows = []
    for i in chosen:
        wait = LOOK_AHEAD if rng.random() < 0.6 else rng.uniform(0.7, 1.3)
        now = min(extents[i].end + wait, layout.seconds)
        rows.append([*video.measures[i], *measures_among(extents[i], others, 0, now, layout.width)])
    return np.array(rows, float), video.answers[chosen]


def fit(cases: list[tuple[Array, Array]], seed: int) -> Classifier:
    rows = np.concatenate([rows for rows, _ in cases if len(rows)])
    answers = np.concatenate([answers for _, answers in cases])
    mean, spread = rows.mean(0), rows.std(0) + 1e-6
    scaled = ((rows - mean) / spread).astype(np.float32)
    settings = {"alpha": 0.03, "batch_size": 512, "learning_rate_init": 0.003, "max_iter": 40}
    with warnings.catch_warnings(action="ignore"):  # it need not converge fully
        members = [
            MLPClassifier((UNITS,), random_state=seed + n, **settings).fit(scaled, answers)
            for n in range(MEMBERS)
        ]
    hidden = np.hstack([member.coefs_[0] for member in members]) / spread[:, None]
    return Classifier(
        rows.min(0),
        rows.max(0),
        hidden.astype(np.float32),
        np.hstack([member.intercepts_[0] for member in members]) - mean @ hidden,
        np.hstack([member.coefs_[1][:, 0] for member in members]) / MEMBERS,
        np.mean([member.intercepts_[1] for member in members], axis=0),
    )


def train_subtitles(out: Path, layouts: int = 16_000, seed: int = 0) -> None:
    rng, drawn = np.random.default_rng(seed), list(videos(layouts, seed))
    picks = [rng.permutation(len(video.answers))[:CASES] for video in drawn]
    alone = fit([(v.measures[i], v.answers[i]) for v, i in zip(drawn, picks, strict=True)], seed)
    among = fit([cases_among(video, alone, rng) for video in drawn], seed)
    models.save(out / models.SUBTITLES_FILE, {"alone": alone, "among": among})
