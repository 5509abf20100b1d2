"""The readers' training loop. Several sizes can learn from one stream of strips."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from linetrail.models import SHIPPED
from linetrail_training.layers import HAS_BFLOAT16, normalised
from linetrail_training.optimiser import Optimiser
from linetrail_training.reader.feeds import (
    POOLED_LETTERS,
    WIDTHS,
    Batch,
    FreshFeed,
    PooledFeed,
    random_strips,
    stacked,
)
from linetrail_training.reader.kit import Kit
from linetrail_training.reader.loss import ctc_losses
from linetrail_training.reader.network import SHAPES, ReaderNetwork
from linetrail_training.reader.weights import export_reader, restore_reader, settle_norms

CHECKPOINT_FILE = "readers.checkpoint.pt"
CALIBRATION_STRIPS = 150
REPORT_SECONDS, CHECKPOINT_SECONDS = 30, 120
AVERAGE_DECAY = 0.99  # the weights that are written are an average over about 100 steps
# The gradient of a strip with more loss than this is scaled down: most such cannot be read.
HOPELESS_LOSS = 3.0
# Adam makes any steady gradient a full step, and so would wear away the symbols that a batch
# lacks. It is told to follow a gradient smaller than this, for a strip, only in proportion.
SLIGHT_GRADIENT = 0.005
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """The run ends after `steps` or after `seconds`, whichever comes first."""

    sizes: list[str]
    steps: int
    seconds: float
    batch: int
    rate: float
    fine_tune: bool
    seed: int
    device: torch.device


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Denormal numbers slow a CPU's training, but SciPy's k-d tree can crash without them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Pupil:
    """One reader in training."""

    def __init__(self, size: str, plan: Plan, sample: Tensor) -> None:
        self.file_name = f"{size}.onnx"
        self.network = ReaderNetwork(SHAPES[size])
        is_restored = plan.fine_tune and (SHIPPED / self.file_name).exists()
        if is_restored:
            restore_reader(self.network, SHIPPED / self.file_name)
            settle_norms(self.network, sample)
        # A CPU's batches are too small to replace a trained reader's statistics.
        self.network.train(plan.device.type != "cpu" or not is_restored)
        self.network.to(plan.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimiser = Optimiser(
            self.network, plan.rate, plan.steps, SLIGHT_GRADIENT / plan.batch
        )
        blend = get_ema_multi_avg_fn(AVERAGE_DECAY)  # type: ignore[no-untyped-call]
        self.average = AveragedModel(self.network, multi_avg_fn=blend)
        self.losses: list[Tensor] = []

    def learn(self, batches: list[Batch], step: int, progress: float) -> None:
        characters = sum(sum(batch.lengths) + len(batch.lengths) for batch in batches)
        for batch in batches:
            device = batch.strips.device.type
            with torch.autocast(device, torch.bfloat16, enabled=device != "cpu" or HAS_BFLOAT16):
                present, embeddings = self.network(batch.strips)
                losses = ctc_losses(
                    self.network.symbols, present, embeddings, batch.labels, batch.lengths
                )
            softened = 2 * HOPELESS_LOSS * ((1 + losses / HOPELESS_LOSS).sqrt() - 1)
            (softened.sum() / characters).backward()  # type: ignore[no-untyped-call]
            self.losses.append(losses.detach().mean())
        self.optimiser.apply_gradients(step, progress)
        self.average.update_parameters(self.network)

    def report(self) -> str:
        loss, self.losses = torch.stack(self.losses).mean().item(), []
        return f"{self.file_name} {loss:.3f}"

    def averaged(self) -> ReaderNetwork:
        network = deepcopy(self.average.module).cpu()
        assert isinstance(network, ReaderNetwork)
        return network

    def parts(self) -> dict[str, Any]:
        return {"network": self.network, "optimiser": self.optimiser, "average": self.average}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self.parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self.parts().items():
            part.load_state_dict(state[name])


class Run:
    """Writes a checkpoint to `out` every few minutes, and resumes from it."""

    def __init__(self, kit: Kit, out: Path, plan: Plan) -> None:
        self.kit, self.out, self.plan = kit, out, plan
        torch.manual_seed(plan.seed)
        rng = np.random.default_rng(plan.seed)
        strips = list(islice(random_strips(kit, POOLED_LETTERS, rng), CALIBRATION_STRIPS))
        self.calibration = [strip.picture for strip in strips]
        narrow = [strip for strip in strips if strip.picture.shape[1] <= WIDTHS[1]]
        sample = normalised(stacked(narrow, WIDTHS[1], rng)[0])
        self.pupils = {size: Pupil(size, plan, sample) for size in plan.sizes}
        self.step, self.seconds = 0, 0.0
        if (out / CHECKPOINT_FILE).exists():
            self.resume()

    @property
    def progress(self) -> float:
        return max(self.step / self.plan.steps, self.seconds / self.plan.seconds)

    def resume(self) -> None:
        state = torch.load(self.out / CHECKPOINT_FILE, self.plan.device)
        if state["readers"].keys() != self.pupils.keys():
            raise ValueError(
                f"{self.out} holds a run of other sizes: {', '.join(state['readers'])}"
            )
        for size, pupil in self.pupils.items():
            pupil.load_state_dict(state["readers"][size])
        self.step, self.seconds = state["step"], state["seconds"]
        log.info("resuming at step %d", self.step)

    def save(self) -> None:
        readers = {size: pupil.state_dict() for size, pupil in self.pupils.items()}
        partial = (self.out / CHECKPOINT_FILE).with_suffix(".partial")
        torch.save({"readers": readers, "step": self.step, "seconds": self.seconds}, partial)
        partial.replace(self.out / CHECKPOINT_FILE)

    def export(self) -> None:
        for pupil in self.pupils.values():
            export_reader(pupil.averaged(), self.out / pupil.file_name, self.calibration)

    def new_feed(self) -> FreshFeed | PooledFeed:
        """Strips that a resumed run has not seen."""
        plan = self.plan
        rng = np.random.default_rng([plan.seed, self.step + 1])
        if plan.device.type == "cpu":
            return FreshFeed(self.kit, plan.batch, rng)
        return PooledFeed(self.kit, plan.batch, int(rng.integers(2**32)), plan.device)

    def train(self) -> None:
        if self.plan.device.type == "cuda":
            torch.backends.cudnn.benchmark = True
            torch.set_float32_matmul_precision("high")
            torch.set_num_threads(1)  # the other cores draw
        with closing(self.new_feed()) as feed, denormals_flushed():
            self.learn_from(feed)
        self.save()
        self.export()

    def learn_from(self, feed: FreshFeed | PooledFeed) -> None:
        began = monotonic() - self.seconds
        reported = saved = self.seconds
        while self.progress < 1:
            batches = feed.next_step()
            for pupil in self.pupils.values():
                pupil.learn(batches, self.step, self.progress)
            self.step, self.seconds = self.step + 1, monotonic() - began
            if self.seconds > reported + REPORT_SECONDS:
                losses = ", ".join(pupil.report() for pupil in self.pupils.values())
                log.info("step %d, %.0f%% done, loss: %s", self.step, 100 * self.progress, losses)
                reported = self.seconds
            if self.seconds > saved + CHECKPOINT_SECONDS:
                self.save()
                saved = self.seconds
