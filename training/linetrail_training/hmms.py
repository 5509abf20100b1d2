"""Training of the text and non-text HMMs (Sain 3.2.2), together, to tell the two apart."""

from __future__ import annotations

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from linetrail.detection.phog import BINS, FEATURES
from linetrail.geometry import Array
from linetrail.models.hmm import USUAL_FEATURE, MixtureHmm
from linetrail_training.hmm_cases import LONGEST, Case

STATES = 6
CONTEXT, DIMENSIONS = 5, 48  # windows that make one observation, and its size
GAIN = 8  # brings the features' spread to about 1
BATCH = 96
RATES = 0.002, 0.012  # of the projection, and of the rest
WEIGHT_DECAY = 0.5
log = logging.getLogger(__name__)


class HmmPair(nn.Module):
    """(n, LONGEST, 168) windows -> the log likelihood of text over non-text, per window."""

    def __init__(self, components: int) -> None:
        super().__init__()
        self.projection = nn.Conv1d(FEATURES, DIMENSIONS, CONTEXT, padding="same", bias=False)
        self.means = nn.Parameter(0.3 * torch.randn(2, STATES, components, DIMENSIONS))
        self.log_precisions = nn.Parameter(torch.zeros_like(self.means))
        self.weights = nn.Parameter(torch.zeros(2, STATES, components))
        self.transitions = nn.Parameter(torch.eye(STATES) + 0.5 * torch.randn(2, STATES, STATES))
        self.start = nn.Parameter(torch.zeros(2, STATES))

    def densities(self, seen: Tensor) -> Tensor:
        """(n, LONGEST, 2, STATES) log densities, less a constant."""
        precisions = self.log_precisions.exp()
        slopes = torch.cat([self.means * precisions, -precisions / 2], 3).flatten(0, 2)
        offsets = (self.log_precisions - self.means**2 * precisions).sum(3) / 2
        each = (torch.cat([seen, seen**2], 2) @ slopes.T).view(-1, LONGEST, *self.weights.shape)
        logs: Tensor = (each + offsets + self.weights.log_softmax(2)).logsumexp(4)
        return logs

    def forward(self, windows: Tensor, lengths: Tensor) -> Tensor:
        real = (torch.arange(LONGEST) < lengths[:, None])[..., None]
        seen = self.projection(((windows - USUAL_FEATURE) * GAIN * real).mT).mT
        densities = self.densities(seen) * real[..., None]
        peaks = densities.amax(3, keepdim=True).detach()
        total, transitions = peaks.sum((1, 3)), self.transitions.softmax(2)
        belief = self.start.softmax(1)[:, None]
        for step, emissions in enumerate((densities - peaks).exp().permute(1, 2, 0, 3)):
            belief = (belief @ transitions if step else belief) * emissions
            size = belief.sum(2, keepdim=True)
            belief, total = belief / size, total + size[..., 0].log().T
        return (total[:, 0] - total[:, 1]) / lengths

    @torch.no_grad()
    def exported(self) -> dict[str, MixtureHmm]:
        chances = (part.softmax(-1) for part in (self.start, self.transitions, self.weights))
        parts = [*chances, self.means.data, (-self.log_precisions).exp()]
        projection = (GAIN * self.projection.weight.permute(2, 1, 0)).half().numpy()
        text, other = (MixtureHmm(*(part[index].numpy() for part in parts)) for index in (0, 1))
        return {"text": replace(text, projection=projection), "other": other}


def mirrored(sideways: bool, upside_down: bool) -> Array:
    """The order of features that gives a window's mirror image."""
    octants = np.arange(BINS)
    octants = (BINS // 2 - octants) % BINS if sideways else octants
    octants = -octants % BINS if upside_down else octants
    levels = np.split(np.arange(FEATURES), [BINS, 5 * BINS])
    flip = np.s_[:: -1 if sideways else 1, :: -1 if upside_down else 1, octants]
    return np.concatenate(
        [level.reshape(2**n, 2**n, BINS)[flip].ravel() for n, level in enumerate(levels)]
    )


def batch_of(cases: list[Case], rng: Generator) -> tuple[Tensor, Tensor, Tensor]:
    sideways, upside_down = rng.random(2) < 0.4
    windows = torch.zeros(len(cases), LONGEST, FEATURES)
    for row, case in zip(windows.numpy(), cases, strict=True):
        row[: len(case.windows)] = case.windows[:: -1 if sideways else 1]
    return (
        windows[..., torch.from_numpy(mirrored(sideways, upside_down))],
        torch.tensor([len(case.windows) for case in cases]),
        torch.tensor([float(case.is_text) for case in cases]),
    )


def fit_hmms(
    cases: list[Case], components: int, steps: int, rng: Generator
) -> dict[str, MixtureHmm]:
    """Maximum mutual information. Baum-Welch spends its Gaussians on what the two kinds share."""
    if len({case.is_text for case in cases}) < 2:
        raise ValueError("the HMMs need right and false lines: give them more pictures")
    torch.manual_seed(int(rng.integers(2**31)))
    pair = HmmPair(components)
    rest = [value for value in pair.parameters() if value is not pair.projection.weight]
    groups: list[dict[str, Any]] = [
        {"params": [pair.projection.weight]},
        {"params": rest, "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, list(RATES), steps, pct_start=0.1)
    odds, losses = np.array([case.weight for case in cases]), []
    for rows in rng.choice(len(cases), (steps, BATCH), p=odds / odds.sum()):
        windows, lengths, answers = batch_of([cases[row] for row in rows], rng)
        loss = nn.functional.binary_cross_entropy_with_logits(pair(windows, lengths), answers)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(pair.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    log.info("%d lines, loss %.3f", len(cases), np.mean(losses[-100:]))
    return pair.exported()
