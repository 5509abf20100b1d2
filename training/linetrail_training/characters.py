"""Training of the network that tells characters from other regions."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from linetrail.detection import Detector
from linetrail.detection.characters import Characters
from linetrail.detection.regions import PATCH_SIZE, Regions, find_regions
from linetrail.detection.sheets import Sheet
from linetrail.geometry import Array
from linetrail.models import CHARACTERS_FILE, SHIPPED
from linetrail_training.export import export_onnx, load_onnx_weights
from linetrail_training.labels import Example
from linetrail_training.layers import convolution, run
from linetrail_training.optimiser import Optimiser
from linetrail_training.truth import NOT_TEXT, words_of_characters
from linetrail_training.views import views

BATCH = 256
ROUNDS = 3  # each gathers new pictures, and all but the first favour the network's mistakes
MOST_CHARACTERS, MOST_OTHERS = 60, 120  # a sheet
log = logging.getLogger(__name__)


class CharacterNetwork(nn.Module):
    """(n, 2, 32, 32) patches -> (n,) logits. A tenth of the cost of the thesis's network."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(2, 16, stride=2, kernel=4),
            convolution(16, 32, stride=2),
            convolution(32, 32),
            convolution(32, 64, stride=2),
            convolution(64, 64, stride=2),
        )
        self.head = nn.Conv2d(64, 1, 2)

    def forward(self, patches: Tensor) -> Tensor:
        logits: Tensor = self.head(self.body(patches))
        return logits.reshape(-1)


def sample_regions(detector: Detector, picture: Array, rng: Generator) -> Iterator[Regions]:
    """One random channel of the whole picture, for `paths`, and of strips, for `auto`."""
    pieces = detector.pieces(picture)
    for sheet in (Sheet.of_picture(picture), *Sheet.of_strips(picture, [p.ribbon for p in pieces])):
        yield find_regions(sheet, (int(rng.integers(4)),))


@torch.no_grad()
def gather(
    detector: Detector,
    folders: list[list[Example]],
    count: int,
    network: nn.Module | None,
    rng: Generator,
) -> tuple[Array, Array]:
    patches, answers = [], []
    for example, picture in views(folders, count, rng):
        for regions in sample_regions(detector, picture, rng):
            words = words_of_characters(example, Characters.of(regions, 0))
            characters = rng.permutation(np.flatnonzero(words >= 0))[:MOST_CHARACTERS]
            others = regions.patches(
                rng.permutation(np.flatnonzero(words == NOT_TEXT))[: 6 * MOST_OTHERS]
            )
            if network and len(others) > MOST_OTHERS:
                others = others[(-run(network, torch.from_numpy(others))).argsort().numpy()]
            for answer, chosen in enumerate((others[:MOST_OTHERS], regions.patches(characters))):
                patches.append(chosen.astype(np.float16))
                answers.append(np.full(len(chosen), answer, np.float32))
    return np.concatenate(patches), np.concatenate(answers)


def train_characters(
    detector: Detector,
    folders: list[list[Example]],
    out: Path,
    pictures: int,
    steps: int,
    seed: int,
    fine_tune: bool,
) -> None:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = CharacterNetwork()
    if fine_tune:
        load_onnx_weights(network, SHIPPED / CHARACTERS_FILE)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, 1e-3 if fine_tune else 4e-3, steps)
    gathered = []
    for number, round_steps in enumerate(np.array_split(np.arange(steps), ROUNDS)):
        judge = network.eval() if number or fine_tune else None
        gathered.append(gather(detector, folders, max(pictures // ROUNDS, 1), judge, rng))
        patches, answers = (
            torch.from_numpy(np.concatenate(part)) for part in zip(*gathered, strict=True)
        )
        network.train()
        losses = []
        for step in round_steps.tolist():
            rows = torch.randint(len(patches), (BATCH,))
            batch = patches[rows].flip(3) if step % 4 == 0 else patches[rows]
            loss = nn.functional.binary_cross_entropy_with_logits(
                run(network, batch), answers[rows]
            )
            optimiser.step(loss, step)
            losses.append(loss.item())
        log.info(
            "%d patches, %.0f%% characters, loss %.3f",
            len(answers),
            100 * answers.mean(),
            np.mean(losses[-100:]),
        )
        export_onnx(
            network,
            torch.zeros(1, 2, PATCH_SIZE, PATCH_SIZE),
            {0: "patches"},
            out / CHARACTERS_FILE,
        )
