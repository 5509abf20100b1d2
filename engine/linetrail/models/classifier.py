"""A small yes-or-no model on a row of measurements."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linetrail.geometry import Array

LOGIT_LIMIT = 6.0  # no one piece of evidence is trusted beyond about 400 to 1


def sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(logits, -30, 30))))


def logit(probabilities: Array) -> Array:
    safe = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.asarray(np.clip(np.log(safe / (1 - safe)), -LOGIT_LIMIT, LOGIT_LIMIT))


@dataclass(frozen=True)
class Classifier:
    """One hidden layer. Measurements are held to the range that training saw."""

    low: Array
    high: Array
    hidden_weights: Array
    hidden_bias: Array
    weights: Array
    bias: Array

    def logits(self, rows: Array) -> Array:
        rows = rows[..., : len(self.low)]  # a model may know only the first measurements
        hidden = np.clip(rows, self.low, self.high) @ self.hidden_weights + self.hidden_bias
        return np.asarray(np.maximum(hidden, 0) @ self.weights + self.bias)
