"""The tracker's three fitted judgements, each as log odds."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from rapidfuzz import fuzz

from linetrail.geometry import Array
from linetrail.models.classifier import Classifier
from linetrail.reading.cells import End
from linetrail.reading.inscription import Inscription
from linetrail.reading.readings import Reading
from linetrail.tracking.comparison import Pair, sureness
from linetrail.tracking.target import Target
from linetrail.wording import wording_key

SAME, TEXT, RIGHT = "same", "text", "right"


class Judge:
    def __init__(self, classifiers: Mapping[str, Classifier]) -> None:
        self._classifiers = classifiers

    def is_same(self, pairs: Sequence[Pair]) -> Array:
        """Whether each look shows that known line, with the same words."""
        return self._classifiers[SAME].logits(np.array([pair.measurements() for pair in pairs]))

    def is_text(self, targets: Sequence[Target]) -> Array:
        """Whether each is a line of text, and no pattern, blend or scrap."""
        rows = [measurements(target, target.inscription.votes.reading) for target in targets]
        return self._classifiers[TEXT].logits(np.array(rows))

    def is_right(self, target: Target, reading: Reading) -> float:
        """Whether a reading is what the line says."""
        row = measurements(target, reading) + support(target.inscription, reading)
        return float(self._classifiers[RIGHT].logits(np.array([row]))[0])


def measurements(target: Target, reading: Reading) -> list[float]:
    evidence, inscription = target.evidence, target.inscription
    first, last, best = target.trail.first, target.trail.last, inscription.views[0].cell
    key, wordings = wording_key(reading.shown), inscription.wordings
    likeness = [
        (fuzz.partial_ratio(wording_key(shown), key) / 100, wording_key(shown) == key, count)
        for shown, count in wordings.most_common(8)
    ]
    legible = max(sum(count for *_, count in likeness), 1)
    return [
        math.log(min(evidence.looks, 12)),
        math.log1p(min(evidence.standing, 8)),
        target.is_firm,
        math.log(min(last.frame - first.frame + 1, 20)),
        math.log(min(max(last.time - first.time, 0.02), 2)),
        target.is_seen,
        target.motion.is_resting,
        min(evidence.gradual_entry, 1),
        bool(target.exit and target.exit.was_replaced),
        1 - min(target.exit.abruptness, 1) if target.exit else 0,
        evidence.scores / max(evidence.detections, 1),
        math.log1p(min(evidence.detections, 8)),
        evidence.misses / max(evidence.detections + evidence.misses, 1),
        evidence.verdicts / max(evidence.verifications, 1),
        math.log(min(best.ribbon.thickness, 60)),
        math.log(min(best.ribbon.aspect, 12)),
        best.shown,
        End.OPEN in best.ends,
        evidence.open_looks / evidence.looks,
        bool(best.reading.hidden),
        math.log1p(min(len(reading), 20)),
        math.log1p(min(len(set(key)), 8)),
        math.log(min((best.ribbon.aspect + 0.5) / (len(reading) + 1), 4)),
        sureness(reading.confidence),
        sureness(reading.weakest),
        sureness(best.reading.confidence),
        min(wordings.total() / (evidence.looks + evidence.repeats), 1),
        sum(share * count for share, _, count in likeness) / legible,
        sum(is_same * count for _, is_same, count in likeness) / legible,
    ]


def support(inscription: Inscription, reading: Reading) -> list[float]:
    """How far the quick reader's vote and the later opinions bear a reading out."""
    key, quick, opinions = (
        wording_key(reading.shown),
        inscription.votes.reading,
        inscription.opinions,
    )

    def likeness(other: Reading) -> float:
        return fuzz.ratio(wording_key(other.shown), key) / 100

    others = [opinion.reading for opinion in opinions]
    agreeing = [other for other in others if likeness(other) == 1]
    is_independent = any(opinion.is_independent for opinion in opinions)
    weakest = sureness(max((other.weakest for other in agreeing), default=0))
    return [
        is_independent,
        min(len(others), 3),
        len(agreeing) / max(len(others), 1),
        sum(map(likeness, others)) / max(len(others), 1),
        sureness(max((other.confidence for other in agreeing), default=0)),
        weakest,
        weakest * is_independent,
        math.log((max(map(len, [quick, *others])) + 1) / (len(reading) + 1)),
        likeness(quick),
        likeness(quick) == 1,
        sureness(quick.confidence),
    ]
