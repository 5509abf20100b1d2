"""Scoring under a hidden Markov model whose states are mixtures of diagonal Gaussians."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linetrail.geometry import Array
from linetrail.geometry.lazy import lazy

USUAL_FEATURE = 0.11  # stands in for what lies past the ends of a line


@dataclass(frozen=True)
class MixtureHmm:
    start: Array  # (states,)
    transitions: Array  # (states, states)
    weights: Array  # (states, components)
    means: Array  # (states, components, features)
    variances: Array
    projection: Array | None = None  # (context, window features, features)

    @lazy
    def _projection(self) -> Array:
        return np.hstack(list(np.asarray(self.projection, np.float32)))

    def observations(self, windows: Array) -> Array:
        """Each window with its neighbours, projected. One window is narrower than a character."""
        if self.projection is None:
            return windows
        context, count = len(self.projection), len(windows)
        parts = np.zeros((count + context - 1, self._projection.shape[1]), np.float32)
        parts[context // 2 :][:count] = (windows - USUAL_FEATURE).astype("f") @ self._projection
        shares = parts.reshape(len(parts), context, -1)
        return np.asarray(sum(shares[step : step + count, step] for step in range(context)))

    @lazy
    def _quadratic(self) -> tuple[Array, Array]:
        """Every component's log density as one linear function of (x, x squared)."""
        means, variances = self.means.astype(float), self.variances.astype(float)
        slopes = np.concatenate([means / variances, -0.5 / variances], axis=2)
        spread = (means**2 / variances + np.log(2 * np.pi * variances)).sum(2)
        offsets = np.log(np.maximum(self.weights, 1e-300, dtype=float)) - spread / 2
        return np.ascontiguousarray(slopes.reshape(self.weights.size, -1).T), offsets.ravel()

    def log_likelihood(self, windows: Array) -> float:
        """The forward algorithm on a (length, features) sequence."""
        slopes, offsets = self._quadratic
        densities = np.hstack([windows, windows**2]) @ slopes + offsets
        peaks = densities.max(1, keepdims=True)
        emissions = np.exp(densities - peaks).reshape(len(windows), *self.weights.shape).sum(2)
        steps = self.transitions * emissions[:, None, :]
        steps[0] = self.start * emissions[0]
        total = peaks.sum()
        # Multiplying neighbours in pairs takes log(length) array operations instead of length.
        while len(steps) > 1:
            paired = len(steps) // 2 * 2
            steps = np.concatenate([steps[0:paired:2] @ steps[1:paired:2], steps[paired:]])
            sizes = steps.max((1, 2), keepdims=True)
            steps /= sizes
            total += np.log(sizes).sum()
        return float(total + np.log(steps[0, 0].sum()))
