"""What the networks share."""

from __future__ import annotations

import torch
from torch import Tensor, nn

INPUT_MIDDLE, INPUT_SPREAD = 128, 64
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # emulated, it is many times slower


def normalised(pictures: Tensor) -> Tensor:
    """From (count, height, width, 3) bytes to planes, in which mid grey is 0."""
    return (pictures.permute(0, 3, 1, 2).float() - INPUT_MIDDLE) / INPUT_SPREAD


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
