"""The readers' network: plain convolutions, which give one step for every four columns."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from linetrail_training.layers import normalised

STRIDE = 4  # px of the strip for each step
CLASSES = 9664  # a multiple of 64, which GPUs multiply fastest; the alphabet need not fill it
LEAST_PRESENCE = 0.02  # steps that are less likely to hold a character are not named
RUNNERS_UP = 4  # symbols given for each step


@dataclass(frozen=True)
class Shape:
    channels: int  # of the first layer; they double at each of the next two sizes
    depths: tuple[int, int, int]  # residual layers at each size
    width: int  # channels of a step
    mixers: int  # blocks that pass context along the line
    embedding: int


SHAPES = {
    "quick": Shape(32, (0, 1, 1), 288, 5, 128),
    "careful": Shape(48, (1, 2, 2), 384, 7, 160),
}
Pair = int | tuple[int, int]


class Layer(nn.Module):
    """A convolution with its batch norm. In `eval` mode the two run as one, and still learn."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: Pair = 1,
        stride: Pair = 1,
        padding: Pair = 0,
        groups: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.relu = relu

    def folded(self) -> tuple[Tensor, Tensor]:
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        return self.conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain

    def forward(self, planes: Tensor) -> Tensor:
        conv = self.conv
        if self.training:
            planes = self.norm(conv(planes))
        else:
            planes = functional.conv2d(
                planes, *self.folded(), conv.stride, conv.padding, groups=conv.groups
            )
        return planes.relu_() if self.relu else planes


class Residual(nn.Sequential):
    def forward(self, planes: Tensor) -> Tensor:
        change: Tensor = super().forward(planes)  # type: ignore[no-untyped-call]
        return planes + change


def residuals(channels: int, count: int) -> list[Residual]:
    return [Residual(Layer(channels, channels, 3, padding=1)) for _ in range(count)]


def mixer(width: int) -> Residual:
    along = Layer(width, width, (1, 11), padding=(0, 5), groups=width, relu=False)
    back = Layer(2 * width, width, relu=False)
    nn.init.constant_(back.norm.weight, 0.2)  # so that a new network starts out shallow
    return Residual(along, Layer(width, 2 * width), back)


class ReaderNetwork(nn.Module):
    """For each step, the logit of its holding a character, and an embedding that says which."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels = shape.channels
        self.body = nn.Sequential(
            Layer(3, channels, 4, 2, 1),
            *residuals(channels, shape.depths[0]),
            Layer(channels, 2 * channels, 3, 2, 1),
            *residuals(2 * channels, shape.depths[1]),
            Layer(2 * channels, 4 * channels, 3, (2, 1), 1),
            *residuals(4 * channels, shape.depths[2]),
            Layer(4 * channels, shape.width, (4, 1)),
            *(mixer(shape.width) for _ in range(shape.mixers)),
        )
        self.embed = Layer(shape.width, shape.embedding, relu=False)
        self.present = nn.Conv2d(shape.width, 1, 1)
        self.symbols = nn.Linear(shape.embedding, CLASSES)

    def forward(self, strips: Tensor) -> tuple[Tensor, Tensor]:
        """`strips` is (count, 3, 32, width), as `normalised` gives them."""
        steps = self.body(strips)
        return self.present(steps)[:, 0, 0], self.embed(steps)[:, :, 0].transpose(1, 2)


class ExportedReader(nn.Module):
    """From one strip: each step's presence, and the likeliest symbols of the likely steps."""

    def __init__(self, network: ReaderNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, strip: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        logits, embeddings = self.network(normalised(strip))
        present = logits[0].sigmoid()
        # One step is always kept: older ONNX Runtimes crash on an empty product.
        steps = torch.nonzero(present >= present.max().clamp(max=LEAST_PRESENCE))[:, 0]
        # Written as a plain product, which is the form that can be quantised.
        scores = embeddings[0][steps] @ self.network.symbols.weight.T + self.network.symbols.bias
        odds, symbols = scores.softmax(-1).topk(RUNNERS_UP)
        return present, steps, symbols, odds
