"""Muon for the convolutions and AdamW for the rest, under one schedule."""

from __future__ import annotations

import torch
from torch import Tensor, nn

WARM_UP_STEPS = 100
DECAY_SHARE = 0.7  # the last part of a run, in which the rate falls to nothing


class Optimiser:
    """Muon takes orthogonalised steps, which suits a run that can afford few samples."""

    def __init__(self, network: nn.Module, rate: float, steps: int) -> None:
        self.rate, self.steps = rate, steps
        blocks = (module for module in network.modules() if isinstance(module, nn.Conv2d))
        self.kernels = [block.weight for block in blocks if block.bias is None]
        others = [p for p in network.parameters() if all(p is not k for k in self.kernels)]
        # torch's Muon takes only matrices, so it is given views that share the kernels' memory.
        self.matrices = [as_matrix(kernel.detach()) for kernel in self.kernels]
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                self.matrices, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(others, weight_decay=0, fused=True),
        ]
        self.network = network

    def step(self, loss: Tensor, number: int) -> None:
        self.network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self.network.parameters(), 3.0, foreach=True)
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            assert kernel.grad is not None
            matrix.grad = as_matrix(kernel.grad)
        share = min((number + 1) / WARM_UP_STEPS, 1, (1 - number / self.steps) / DECAY_SHARE)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.rate * share
            part.step()


def as_matrix(kernel: Tensor) -> Tensor:
    """View a channels-last kernel as (outputs, everything else)."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
