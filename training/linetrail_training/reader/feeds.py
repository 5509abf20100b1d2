"""Batches of strips for training: each used once on a CPU, and from a pool on a GPU."""

from __future__ import annotations

import os
from collections import abc, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from linetrail.options.cores import usable_cores
from linetrail.reading.scripts import LATIN_FORMS
from linetrail_training.layers import INPUT_MIDDLE, normalised
from linetrail_training.reader.kit import Kit
from linetrail_training.reader.network import STRIDE
from linetrail_training.synthesis.alphabet import alphabet
from linetrail_training.synthesis.chance import between, log_uniform, pick
from linetrail_training.synthesis.strips import HEIGHT, Strip, StripDrawer

WIDEST = 384  # px; nearly twice what one step of the quick reader sees
REAL_SHARE = 0.14

# On a CPU
FRESH_LETTERS = 1.5, 18  # the range of a strip's length; short ones teach most for their cost
PART = 16  # strips that go through the network together
# px; few enough for torch to keep the code that it compiles for each
PART_WIDTHS = 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, WIDEST

# On a GPU
POOLED_LETTERS = 2, 26
WIDTHS = 96, 192, 384  # px; each new width costs a search for the fastest kernels
TURNS = 96, 192, 384, 192, 384
CHUNK = 256  # strips that a worker sends at once
CHUNKS_AHEAD = 64
POOL_BYTES = 8 << 30  # for each width


@dataclass(frozen=True)
class Batch:
    strips: Tensor  # normalised
    labels: Tensor  # (count, longest) classes
    lengths: list[int]


def random_strips(kit: Kit, letters: tuple[float, float], rng: Generator) -> abc.Generator[Strip]:
    drawer = StripDrawer(kit.stock, kit.scenery, rng)
    while True:
        try:
            if kit.real and rng.random() < REAL_SHARE:
                strip = drawer.redraw(pick(kit.real, rng))
            else:
                strip = drawer.draw(round(log_uniform(*letters, rng)))
        except OSError:  # a damaged glyph
            continue
        width = strip.picture.shape[1]
        if len(strip.text) * STRIDE <= width <= WIDEST and classes().keys() >= set(strip.text):
            yield strip


@cache
def classes() -> dict[str, int]:
    """A Cyrillic or Greek letter that looks like a Latin one is taught as that."""
    numbers = {symbol: number for number, symbol in enumerate(alphabet())}
    return numbers | {twin: numbers[latin] for twin, latin in LATIN_FORMS.items()}


def fitting_width(strip: Strip, widths: tuple[int, ...]) -> int:
    return next(width for width in widths if strip.picture.shape[1] <= width)


def stacked(strips: list[Strip], width: int, rng: Generator) -> tuple[Tensor, Tensor]:
    """Pictures padded with grey, as the engine pads them, and labels padded with -1."""
    pictures = np.full((len(strips), HEIGHT, width, 3), INPUT_MIDDLE, np.uint8)
    labels = np.full((len(strips), width // STRIDE), -1, np.int16)
    for picture, label, strip in zip(pictures, labels, strips, strict=True):
        own_width = strip.picture.shape[1]
        left = between(0, width - own_width, rng) if rng.random() < 0.5 else 0
        picture[:, left : left + own_width] = strip.picture
        label[: len(strip.text)] = [classes()[symbol] for symbol in strip.text]
    return torch.from_numpy(pictures), torch.from_numpy(labels)


def batch_of(strips: Tensor, labels: Tensor) -> Batch:
    lengths = (labels >= 0).sum(1).tolist()
    labels = labels[:, : max(*lengths, 1)].clamp(min=0).long()
    strips = strips.contiguous(memory_format=torch.channels_last)
    return Batch(strips, labels.to(strips.device, non_blocking=True), lengths)


class FreshFeed:
    """Drawing a strip costs a CPU an eighth of learning from it, so none is used twice."""

    def __init__(self, kit: Kit, size: int, rng: Generator) -> None:
        self.size, self.rng = size, rng
        self._strips = random_strips(kit, FRESH_LETTERS, rng)

    def next_step(self) -> list[Batch]:
        """In parts of like width, so that little is padding."""
        strips = sorted(islice(self._strips, self.size), key=lambda strip: strip.picture.shape[1])
        return [self.part(strips[first : first + PART]) for first in range(0, self.size, PART)]

    def close(self) -> None:
        self._strips.close()

    def part(self, strips: list[Strip]) -> Batch:
        width = fitting_width(strips[-1], PART_WIDTHS)
        pictures, labels = stacked(strips, width, self.rng)
        return batch_of(normalised(pictures), labels)


class Chunks(IterableDataset[tuple[Tensor, Tensor]]):
    """Strips, stacked as soon as there are enough for one of the WIDTHS."""

    def __init__(self, kit: Kit, size: int, seed: int) -> None:
        self.kit, self.size, self.seed = kit, size, seed

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        worker = get_worker_info()
        assert worker is not None
        os.nice(5)  # the process that drives the GPU comes first
        rng = np.random.default_rng([self.seed, worker.id])
        waiting: dict[int, list[Strip]] = {width: [] for width in WIDTHS}
        for strip in random_strips(self.kit, POOLED_LETTERS, rng):
            width = fitting_width(strip, WIDTHS)
            waiting[width].append(strip)
            if len(waiting[width]) == self.size:
                yield stacked(waiting[width], width, rng)
                waiting[width] = []


class Pool:
    """The latest strips of one width, kept on the device."""

    def __init__(self, width: int, capacity: int, device: torch.device) -> None:
        self.pictures = torch.empty(capacity, HEIGHT, width, 3, dtype=torch.uint8, device=device)
        self.labels = torch.empty(capacity, width // STRIDE, dtype=torch.int16)
        self.added = 0

    def add(self, pictures: Tensor, labels: Tensor) -> None:
        first = self.added % len(self.labels)
        self.pictures[first : first + len(labels)].copy_(pictures, non_blocking=True)
        self.labels[first : first + len(labels)] = labels
        self.added += len(labels)

    def sample(self, count: int) -> Batch:
        rows = torch.randint(min(self.added, len(self.labels)), (count,))
        pictures = self.pictures[rows.to(self.pictures.device, non_blocking=True)]
        return batch_of(varied(normalised(pictures)), self.labels[rows])


class PooledFeed:
    """A GPU learns faster than all the cores can draw, so it sees each strip several times."""

    def __init__(self, kit: Kit, size: int, seed: int, device: torch.device) -> None:
        self.size, self._turns = size, cycle(TURNS)
        chunk = min(CHUNK, size)
        self._least = 2 * size  # strips in a pool before it is sampled
        self._pools = {}
        for width in WIDTHS:
            capacity = min(POOL_BYTES // (HEIGHT * width * 3), 400 * size) // chunk * chunk
            self._pools[width] = Pool(width, capacity, device)
        loader = DataLoader(
            Chunks(kit, chunk, seed),
            batch_size=None,
            num_workers=max(usable_cores() - 1, 1),
            pin_memory=device.type == "cuda",
            multiprocessing_context="fork",  # the workers share the kit
            in_order=False,
        )
        self._chunks = iter(loader)
        self._collector = ThreadPoolExecutor(1)  # so that no step waits for a chunk
        self._awaited = deque(self._ask() for _ in range(CHUNKS_AHEAD))

    def _ask(self) -> Future[tuple[Tensor, Tensor]]:
        return self._collector.submit(next, self._chunks)

    def close(self) -> None:
        self._collector.shutdown(cancel_futures=True)
        del self._chunks  # which ends the workers

    def next_step(self) -> list[Batch]:
        width = next(self._turns)
        while self._awaited[0].done() or self._pools[width].added < self._least:
            pictures, labels = self._awaited.popleft().result()
            self._awaited.append(self._ask())
            self._pools[pictures.shape[2]].add(pictures, labels)
        return [self._pools[width].sample(self.size * WIDTHS[1] // width)]


def varied(strips: Tensor) -> Tensor:
    """Each strip in other colours and a little moved. The grey padding stays as it is."""
    count, _, _, width = strips.shape

    def uniform(*shape: int) -> Tensor:
        return torch.rand(count, *shape, device=strips.device)

    identity = torch.eye(3, device=strips.device)
    mix = torch.where(uniform(1, 1) < 0.6, identity, identity[uniform(3).argsort(1)])
    mix = mix + (1 / 3 - mix) * 0.8 * uniform(1, 1) ** 4  # paler
    mix = mix * torch.where(uniform(1, 1) < 0.25, -1, 1) * (1.15 - 0.75 * uniform(1, 1) ** 3)
    brightness = 1.6 * (uniform(1, 1, 1) - 0.5) * uniform(1, 1, 1)
    recoloured = torch.einsum("nchw,ncd->ndhw", strips, mix) + brightness * (strips[:, :1] != 0)

    motion = torch.zeros(count, 2, 3, device=strips.device)
    motion[:, 0, 0], motion[:, 1, 1] = 1 + 0.1 * uniform() ** 2, 1 + 0.1 * (uniform() - 0.45)
    motion[:, 0, 1] = (uniform() - 0.5) * 5 / width
    motion[:, 0, 2], motion[:, 1, 2] = (uniform() - 0.5) * 4 / width, (uniform() - 0.5) * 0.1
    grid = functional.affine_grid(motion, list(strips.shape), align_corners=False)
    moved = functional.grid_sample(recoloured, grid, padding_mode="border", align_corners=False)
    return torch.where(uniform(1, 1, 1) < 0.6, moved, recoloured).clamp_(-2, 2)
