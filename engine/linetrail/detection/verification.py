"""Stage 6: how likely a candidate is to be text, from the HMMs and the earlier stages' evidence."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from linetrail.detection.fusion import Candidate
from linetrail.detection.phog import phog_windows
from linetrail.detection.pieces import Piece
from linetrail.detection.regions import LAYERS
from linetrail.geometry import Array
from linetrail.geometry.ribbon import Ribbon, unit
from linetrail.models.classifier import logit, sigmoid
from linetrail.models.hmm import MixtureHmm

KEEP_FROM = 0.44  # Sain 3.2.2
LEAST_RATIO = -2.0  # of the HMMs, per window; no verdict passes a Fourier piece below this
DOUBT = 2.0  # logits; reading a line whose first verdict is surer changes little
READER_VERDICT = "reader"  # its name among the verdicts
SAMPLE = 4  # thicknesses
SPECK = 9.0  # px


def is_beyond_doubt(piece: Piece) -> bool:
    """On held-out pictures, colour changed the verdict on none of 424 such lines."""
    return piece.score > 0.88 and piece.ribbon.length > 2 * piece.ribbon.thickness


def sampled(piece: Piece) -> Piece:
    """For a page, where a word or two of a sure line say as much as all of it."""
    length, reach = piece.ribbon.length, SAMPLE * piece.ribbon.thickness
    if length < reach or not is_beyond_doubt(piece):
        return piece
    return replace(piece, sample=piece.ribbon.between((length - reach) / 2, (length + reach) / 2))


def is_a_speck(ribbon: Ribbon) -> bool:
    """A mark this small looks like a lone character whatever it is."""
    return max(ribbon.length, ribbon.thickness) < SPECK


def is_a_sequence(ribbon: Ribbon) -> bool:
    """The HMMs cannot tell one character from one pictogram, so they have no say on either."""
    return ribbon.length > 1.3 * ribbon.thickness


def hmm_ratio(strip: Array, hmms: dict[str, MixtureHmm]) -> float:
    """Log likelihood of text over non-text, per window; the total would saturate on long lines."""
    windows = hmms["text"].observations(phog_windows(strip))
    text, other = (hmms[name].log_likelihood(windows) for name in ("text", "other"))
    return (text - other) / len(windows)


def repetition(strip: Array) -> float:
    """How well the strip matches itself further along. Fences and stripes do; writing does not."""
    edges = np.diff(strip[::2], axis=1)
    width = edges.shape[1]
    power = np.abs(np.fft.rfft(edges, 2 * width)) ** 2
    likeness = np.fft.irfft(power.sum(0))[: width // 2 + 1]
    return float(likeness[int((likeness < 0).argmax()) :].max() / (likeness[0] + 1e-6))


def evidence(candidate: Candidate, ratio: float, repeats: float) -> list[float]:
    """The row of measurements that a verdict is made from."""
    ribbon, score = candidate.ribbon, candidate.piece_score
    return [
        np.arcsinh(ratio / 5),
        *shape_evidence(ribbon),
        len(ribbon.top) > 2,
        score is not None,
        float(logit(np.array(score or 0.5))),
        *character_evidence(candidate),
        repeats,
    ]


def second_evidence(first_logit: float, ribbon: Ribbon, reading: list[float]) -> list[float]:
    """The row for the verdict that follows a reading."""
    return [first_logit, *shape_evidence(ribbon), *reading]


def shape_evidence(ribbon: Ribbon) -> list[float]:
    steepness = abs(unit(ribbon.centre[-1] - ribbon.centre[0])[1])
    return [math.log(ribbon.aspect), math.log(ribbon.thickness), steepness]


def character_evidence(candidate: Candidate) -> list[float]:
    support, ribbon = candidate.support, candidate.sample or candidate.ribbon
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
