"""What the networks share."""

from __future__ import annotations

import torch
from torch import Tensor, nn

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # emulated, it is many times slower


def run(network: nn.Module, batch: Tensor) -> Tensor:
    """The network's answer, worked out in the type that this CPU trains fastest in."""
    kind = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
    with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
        answer: Tensor = network(batch.to(kind, memory_format=torch.channels_last))
    return answer.float()


def convolution(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
