"""The text map's network, and the form of it that is exported."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from linetrail_training.layers import INPUT_MIDDLE, INPUT_SPREAD, convolution


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2)


class TextMapNetwork(nn.Module):
    """(n, 3, h, w) BGR in 0..255 -> (n, 7, h / 4, w / 4).

    The planes are the core's logit for the four quarters of a cell, the log of the thickness
    over its typical value, and the cosine and sine of twice the line's angle. Plain 3x3
    convolutions are what a CPU trains and runs fastest, and the width sits at the coarse levels,
    where it is cheap.
    """

    def __init__(self) -> None:
        super().__init__()
        self.by4 = nn.Sequential(convolution(3, 32, stride=4, kernel=6), convolution(32, 32))
        self.by8 = nn.Sequential(convolution(32, 48, stride=2), convolution(48, 48))
        self.by16 = nn.Sequential(convolution(48, 80, stride=2), convolution(80, 80))
        self.by16_more = convolution(80, 80)
        self.by32 = nn.Sequential(convolution(80, 112, stride=2), convolution(112, 112))
        self.by32_more = convolution(112, 112)
        self.from32 = convolution(112, 80, kernel=1)
        self.from16 = convolution(80, 48)
        self.from8 = convolution(48, 32)
        self.from4 = convolution(32, 16)
        self.head = nn.Conv2d(16, 7, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        by4 = self.by4((pictures - INPUT_MIDDLE) / INPUT_SPREAD)
        by8 = self.by8(by4)
        by16 = self.by16(by8)
        by16 = by16 + self.by16_more(by16)
        by32 = self.by32(by16)
        by32 = by32 + self.by32_more(by32)
        by16 = self.from16(by16 + doubled(self.from32(by32)))
        by8 = self.from8(by8 + doubled(by16))
        planes: Tensor = self.head(self.from4(by4 + doubled(by8)))
        return planes


class ExportedTextMap(nn.Module):
    """Takes (1, h, w, 3) bytes as OpenCV holds them, so that the engine copies nothing."""

    def __init__(self, network: TextMapNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> Tensor:
        planes: Tensor = self.network(picture.permute(0, 3, 1, 2).to(torch.float32))
        return planes
