"""Stage 6: how likely a candidate is to be text, from the HMMs and the earlier stages' evidence."""

from __future__ import annotations

import numpy as np

from linetrail.detection.fusion import Candidate
from linetrail.detection.phog import phog_windows
from linetrail.detection.regions import LAYERS
from linetrail.models.classifier import logit, sigmoid
from linetrail.models.hmm import MixtureHmm
from linetrail.ribbon import Array, Ribbon, unit

KEEP_FROM = 0.44  # Sain 3.2.2


def hmm_ratio(image: Array, ribbon: Ribbon, hmms: dict[str, MixtureHmm]) -> float:
    """Log likelihood of text over non-text, per window; the total would saturate on long lines."""
    windows = phog_windows(image, ribbon)
    return (hmms["text"].log_likelihood(windows) - hmms["other"].log_likelihood(windows)) / len(
        windows
    )


def evidence(candidate: Candidate, ratio: float) -> list[float]:
    """The row of measurements that a verdict is made from."""
    ribbon, score = candidate.ribbon, candidate.piece_score
    length = np.log(ribbon.length / ribbon.thickness)
    return [
        np.arcsinh(ratio / 5),
        length,
        np.log(ribbon.thickness),
        abs(unit(ribbon.centre[-1] - ribbon.centre[0])[1]),
        len(ribbon.top) > 2,
        score is not None,
        float(logit(np.array(score or 0.5))),
        *character_evidence(candidate),
    ]


def character_evidence(candidate: Candidate) -> list[float]:
    support, ribbon = candidate.support, candidate.ribbon
    if not len(support):
        return [0.0] * 7
    widths = support.widths
    covers = np.bincount(support.layers, widths * sigmoid(support.logits), LAYERS) / ribbon.length
    best = support.layers == covers.argmax()
    links = support.next_costs[best]
    return [
        covers.max(),
        covers.reshape(-1, 2).max(1).mean(),  # whether the channels agree
        np.log1p(best.sum()),
        support.logits[best].mean(),
        support.logits.max(),
        support.heights[best].mean() / ribbon.thickness,
        -np.where(np.isfinite(links), links, 0).mean(),
    ]
