"""The training loop of the text map, in rounds with a search for its mistakes between them."""

from __future__ import annotations

import logging
from copy import deepcopy
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from linetrail.geometry import Array
from linetrail.models import SHIPPED, TEXT_MAP_FILE
from linetrail_training.export import export_onnx, load_onnx_weights
from linetrail_training.labels import Example
from linetrail_training.layers import run
from linetrail_training.optimiser import Optimiser
from linetrail_training.quantise import quantise
from linetrail_training.text_map.crops import Crops, Spot
from linetrail_training.text_map.network import ExportedTextMap, TextMapNetwork
from linetrail_training.text_map.targets import fill, map_loss

# (crop size, crops a step). Small crops hold more text for their cost. Large ones end the run,
# so that the network stops leaning on the padding at a crop's edge.
EARLY_BATCH, LATE_BATCH = (192, 20), (320, 7)
LATE_SHARE = 0.25
TRAINABLE_FILE = "text_map.float.onnx"  # the same weights before they are rounded to integers
CALIBRATION_CROPS = 100
ROUND_STEPS = 500  # a checkpoint is written after each round
MINED_PICTURES = 100  # a round
UNMINED_STEPS = 5000  # until then, a new network is wrong nearly everywhere
KEPT_MISTAKES = 2500
log = logging.getLogger(__name__)


def train_text_map(
    folders: list[list[Example]], out: Path, steps: int, seed: int, fine_tune: bool, rate: float
) -> None:
    """Writes the model and a checkpoint to `out` after each round, and resumes from there."""
    torch.manual_seed(seed)
    network = TextMapNetwork()
    torch.nn.init.constant_(network.get_parameter("head.bias")[:4], -3)
    if fine_tune:
        load_onnx_weights(ExportedTextMap(network), SHIPPED / TRAINABLE_FILE)
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(network, rate, steps)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.98), use_buffers=True)  # type: ignore[no-untyped-call]
    crops = Crops(folders, seed)
    start = deepcopy(network)
    checkpoint, done = out / "text_map.checkpoint.pt", 0
    if checkpoint.exists():
        state = torch.load(checkpoint)
        network.load_state_dict(state["network"])
        done = state["step"]

    for first in range(done, steps, ROUND_STEPS):
        if fine_tune or first >= UNMINED_STEPS:
            found = find_mistakes(network, crops, np.random.default_rng([seed, first]))
            crops.mistakes = (crops.mistakes + found)[-KEPT_MISTAKES:]
        last, losses = min(first + ROUND_STEPS, steps), []
        crops.size, batch = EARLY_BATCH if first < (1 - LATE_SHARE) * steps else LATE_BATCH
        samples = range(first * EARLY_BATCH[1], first * EARLY_BATCH[1] + (last - first) * batch)
        network.train()
        batches = DataLoader(crops, batch, sampler=samples, num_workers=1, prefetch_factor=8)
        for step, (pictures, cores, geometry) in enumerate(batches, first):
            loss = map_loss(predict(network, pictures), cores, geometry)
            optimiser.step(loss, step)
            losses.append(loss.item())
            if step % 8 == 0:
                average.update_parameters(network)
            if len(losses) % 250 == 0:
                log.info("step %d of %d, loss %.3f", step + 1, steps, np.mean(losses[-250:]))
        torch.save({"network": network.state_dict(), "step": last}, checkpoint)
        assert isinstance(average.module, TextMapNetwork)
        write_model(halfway(start, average.module) if fine_tune else average.module, crops, out)


def halfway(start: TextMapNetwork, tuned: TextMapNetwork) -> TextMapNetwork:
    """A short run forgets some of what a long one learnt. The mean of the two beats both."""
    mean, weights = TextMapNetwork(), tuned.state_dict()
    mean.load_state_dict({name: (w + weights[name]) / 2 for name, w in start.state_dict().items()})
    return mean


def write_model(network: TextMapNetwork, crops: Crops, out: Path) -> None:
    example = torch.zeros(1, 64, 64, 3, dtype=torch.uint8)
    export_onnx(ExportedTextMap(network), example, {1: "height", 2: "width"}, out / TRAINABLE_FILE)
    shown = (crops[index][0] for index in range(CALIBRATION_CROPS))
    quantise(out / TRAINABLE_FILE, out / TEXT_MAP_FILE, shown)


def predict(network: TextMapNetwork, pictures: torch.Tensor) -> torch.Tensor:
    return run(network, pictures.permute(0, 3, 1, 2))


@torch.no_grad()
def find_mistakes(network: TextMapNetwork, crops: Crops, rng: np.random.Generator) -> list[Spot]:
    """Places far from any label that the network marks as text."""
    network.eval()
    spots = []
    for index in np.searchsorted(crops.cumulative_odds[:-1], rng.random(MINED_PICTURES)):
        source = crops.sources[index]
        level = int(rng.integers(2))
        picture = source.pyramid[level]
        height, width = (side // 32 * 32 for side in picture.shape[:2])
        if not height or not width:
            continue
        planes = predict(network, torch.from_numpy(picture[None, :height, :width]))
        marked = (planes[0, :4].mean(0) > -1).numpy().astype(np.uint8)
        cell = 4 * 2**level
        labelled: Array = np.zeros_like(marked)
        for outline in [*source.cores.bodies, *source.cores.ignored]:
            fill(labelled, outline / cell, 1)
        _, parts, stats, centres = cv2.connectedComponentsWithStats(marked)
        false = np.setdiff1d(
            np.flatnonzero(stats[:, cv2.CC_STAT_AREA] >= 4), [0, *parts[labelled > 0]]
        )
        spots += [
            Spot(int(index), centres[part] * cell, 0.5**level)
            for part in rng.permutation(false)[:2]
        ]
    log.info("found %d mistakes to learn from", len(spots))
    return spots
