"""Trains the two Gentle AdaBoost levels that tell characters from noise in a gesture's strip."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from linetrail.geometry import Array
from linetrail.geometry.transforms import project
from linetrail.gestures.components import Component, find_components, textures
from linetrail.gestures.sub_region import Estimate, SubRegion
from linetrail.models.stumps import Stumps
from linetrail_training.labels import Example

HEURISTIC_ROUNDS, HEURISTIC_RECALL = 100, 0.97
TEXTURE_ROUNDS, TEXTURE_RECALL = 400, 0.95
BINS = 32  # the cuts that a stump can choose from, at the quantiles of each feature
STRIPS_A_PICTURE = 2
COMPONENTS_A_STRIP = 40

log = logging.getLogger(__name__)


def fit_cascade(
    folders: Sequence[Sequence[Example]], pictures: int, rng: np.random.Generator
) -> dict[str, Stumps]:
    """The second level learns from what the first lets through."""
    share = math.ceil(pictures / len(folders))
    examples = [folder[i] for folder in folders for i in rng.permutation(len(folder))[:share]]
    cases = [case for example in examples for case in _labelled_components(example, rng)]
    is_text = np.array([label for _, label in cases], bool)
    if is_text.all() or not is_text.any():
        raise ValueError("the pictures must hold both characters and other shapes")
    log.info("%d characters and %d other components", is_text.sum(), (~is_text).sum())
    heuristics = np.array([component.heuristics() for component, _ in cases])
    first = gentle_adaboost(heuristics, is_text, HEURISTIC_ROUNDS, HEURISTIC_RECALL)
    passed = np.flatnonzero(first.margins(heuristics) > 0)
    rows = textures([cases[i][0] for i in passed])
    second = gentle_adaboost(rows, is_text[passed], TEXTURE_ROUNDS, TEXTURE_RECALL)
    return {"heuristics": first, "texture": second}


def gentle_adaboost(rows: Array, is_text: Array, rounds: int, recall: float) -> Stumps:
    """The thesis's algorithm 1. The pass mark lets `recall` of the characters through."""
    count, features = rows.shape
    cuts = np.quantile(rows, np.arange(1, BINS) / BINS, axis=0).T
    bins = np.stack([np.searchsorted(cuts[f], rows[:, f]) for f in range(features)])
    labels = np.where(is_text, 1.0, -1.0)
    totals = np.zeros(count)
    stumps = []
    for _ in range(rounds):
        weights = np.exp(-labels * totals)
        weights /= weights.sum()
        signed = weights * labels
        mass = np.array([np.bincount(b, weights, BINS) for b in bins]).cumsum(axis=1)[:, :-1]
        vote = np.array([np.bincount(b, signed, BINS) for b in bins]).cumsum(axis=1)[:, :-1]
        # Weighted least squares: each side of a cut answers with its mean label.
        below, above = vote / (mass + 1e-9), (signed.sum() - vote) / (1 - mass + 1e-9)
        gain = below * vote + above * (signed.sum() - vote)
        feature, cut = best = np.unravel_index(gain.argmax(), gain.shape)
        totals += np.where(bins[feature] > cut, above[best], below[best])
        stumps.append((feature, cuts[best], below[best], above[best]))
    pass_mark = np.quantile(totals[is_text], 1 - recall) - 1e-6
    log.info("a level passes %.0f%% of the noise", 100 * np.mean(totals[~is_text] > pass_mark))
    chosen, at, answers_below, answers_above = map(np.array, zip(*stumps, strict=True))
    return Stumps(chosen, at, answers_below, answers_above, np.array(pass_mark))


def _labelled_components(
    example: Example, rng: np.random.Generator
) -> Iterator[tuple[Component, bool]]:
    picture = example.picture()
    for estimate in _estimates(example, rng):
        region = SubRegion.cut(picture, estimate)
        words = [ribbon.moved(region.from_picture) for ribbon in example.ribbons]
        ignored = [
            shapely.Polygon(project(p, region.from_picture)).envelope for p in example.ignored
        ]
        written = shapely.union_all([*(word.shape for word in words), *ignored])
        for components in find_components(
            region, project(np.array(estimate.centre), region.from_picture)
        ):
            for component in components[:COMPONENTS_A_STRIP]:
                box = shapely.box(component.left, component.top, component.right, component.bottom)
                if written.intersection(box).area < 0.3 * box.area:
                    yield component, False
                elif any(
                    0.5 <= component.height / word.thickness <= 1.1
                    and word.shape.intersection(box).area >= 0.9 * box.area
                    and _is_ink(component, region, word.straighten(region.image, 16))
                    for word in words
                ):
                    yield component, True


def _is_ink(component: Component, region: SubRegion, word: Array) -> bool:
    """The holes and gaps between letters lie in a word too, but have the colour of its border."""
    xs, ys = component.points.astype(int).T
    paper = np.median(word[[0, -1]].reshape(-1, 3), axis=0)
    contrast = np.percentile(np.abs(word - paper).sum(axis=2), 90)
    return bool(np.abs(region.image[ys, xs].mean(axis=0) - paper).sum() > 0.5 * contrast)


def _estimates(example: Example, rng: np.random.Generator) -> Iterator[Estimate]:
    """Slightly wrong, as at run time. Pictures without text give strips from anywhere."""
    for index in rng.permutation(len(example.ribbons))[:STRIPS_A_PICTURE]:
        ribbon = example.ribbons[index].from_left_or_top().resampled(5)
        dx, dy = ribbon.centre[3] - ribbon.centre[1]
        size = max(ribbon.thickness * rng.uniform(0.6, 1.1), 4)
        yield Estimate(tuple(ribbon.centre[2]), size, math.atan2(dy, dx) + rng.normal(0, 0.03))
    if not example.ribbons:
        x, y = rng.uniform(0, example.size)
        yield Estimate((x, y), rng.uniform(10, 50), rng.uniform(-1, 1))
