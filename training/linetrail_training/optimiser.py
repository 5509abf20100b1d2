"""Muon for the convolutions and AdamW for the rest, under one schedule."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

WARM_UP_STEPS = 100
DECAY_SHARE = 0.7  # the last part of a run, in which the rate falls to nothing
MOMENTUM, WEIGHT_DECAY = 0.95, 0.05
LONGEST_GRADIENT = 3.0
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # Muon's published coefficients


class Optimiser:
    """Muon takes orthogonalised steps, which suits a run that can afford few samples.

    torch's own Muon works in bfloat16, which a CPU without that hardware runs very slowly.
    """

    def __init__(self, network: nn.Module, rate: float, steps: int, epsilon: float = 1e-8) -> None:
        self.network, self.rate, self.steps = network, rate, steps
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for block in network.modules():
            if isinstance(block, nn.Conv2d) and block.bias is None and block.groups == 1:
                by_shape[block.weight.shape].append(block.weight)
        self.groups = list(by_shape.values())  # the kernels of one shape step together
        self.momenta = [torch.zeros_like(torch.stack(group).flatten(2)) for group in self.groups]
        kernels = {kernel for group in self.groups for kernel in group}
        others = [weights for weights in network.parameters() if weights not in kernels]
        self.adam = torch.optim.AdamW(others, eps=epsilon, weight_decay=0, fused=True)

    def step(self, loss: Tensor, number: int) -> None:
        loss.backward()  # type: ignore[no-untyped-call]
        self.apply_gradients(number, number / self.steps)

    @torch.no_grad()
    def apply_gradients(self, number: int, progress: float) -> None:
        """`progress` is the share of the run that is over."""
        nn.utils.clip_grad_norm_(self.network.parameters(), LONGEST_GRADIENT, foreach=True)
        share = min((number + 1) / WARM_UP_STEPS, 1, (1 - progress) / DECAY_SHARE)
        self.adam.param_groups[0]["lr"] = rate = self.rate * share
        self.adam.step()
        for group, momentum in zip(self.groups, self.momenta, strict=True):
            gradients = torch.stack([k.grad.flatten(1) for k in group if k.grad is not None])
            momentum.lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalised(gradients.lerp_(momentum, MOMENTUM))
            size = 0.2 * max(updates.shape[1:]) ** 0.5  # that of an AdamW step
            for kernel, update in zip(group, updates, strict=True):
                kernel.mul_(1 - rate * WEIGHT_DECAY)
                kernel.sub_(update.reshape(kernel.shape), alpha=rate * size)
        self.network.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "momenta": self.momenta}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.momenta = state["momenta"]


def orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:  # the work grows with the square of the rows
        return orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(4):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices
