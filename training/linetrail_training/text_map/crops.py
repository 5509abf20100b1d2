"""An endless, seeded supply of augmented crops with their targets."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from torch.utils.data import Dataset

from linetrail.geometry import Array
from linetrail_training.damage import damage
from linetrail_training.labels import Example
from linetrail_training.text_map.targets import Cores, draw_targets
from linetrail_training.views import folder_shares

MISTAKE_SHARE = 0.12  # of crops, once there are known mistakes to show again
LARGEST_ZOOM = 2.5  # more only shows the network blur


@dataclass(frozen=True)
class Source:
    pyramid: list[Array]
    cores: Cores

    @classmethod
    def of(cls, example: Example) -> Source:
        pyramid = [example.picture()]
        for _ in range(2):
            pyramid.append(
                cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return cls(pyramid, Cores.of(example))


@dataclass(frozen=True)
class Spot:
    """A place in a source, and the scale to see it at."""

    source: int
    centre: Array
    scale: float
    thickness: float = 12.0  # px after scaling, of the text that must stay legible


class Crops(Dataset[tuple[Array, Array, Array]]):
    def __init__(self, folders: list[list[Example]], seed: int) -> None:
        self.sources = [Source.of(example) for folder in folders for example in folder]
        self.seed = seed
        self.size = 256  # px a side
        self.mistakes: list[Spot] = []
        sizes = np.array([len(folder) for folder in folders])
        odds = np.repeat(folder_shares(folders) / sizes.clip(1), sizes)
        self.cumulative_odds = np.cumsum(odds)

    def __getitem__(self, index: int) -> tuple[Array, Array, Array]:
        rng = np.random.default_rng([self.seed, index])
        spot = self.choose(rng)
        source, view = self.sources[spot.source], random_view(spot, self.size, rng)
        level = int(np.clip(-np.log2(spot.scale) + 0.3, 0, len(source.pyramid) - 1))
        step = 2**level
        from_level = view @ [[step, 0, step / 2], [0, step, step / 2], [0, 0, 1]]
        from_level[:2, 2] -= 0.5
        border = (int(rng.integers(256)) if rng.random() < 0.5 else 0,) * 3
        crop = cv2.warpAffine(
            source.pyramid[level], from_level[:2], (self.size, self.size), borderValue=border
        )
        return damage(crop, spot.thickness, rng), *draw_targets(source.cores, view, self.size)

    def choose(self, rng: Generator) -> Spot:
        if self.mistakes and rng.random() < MISTAKE_SHARE:
            return self.mistakes[rng.integers(len(self.mistakes))]
        index = int(np.searchsorted(self.cumulative_odds[:-1], rng.random()))
        cores, size = (
            self.sources[index].cores,
            np.array(self.sources[index].pyramid[0].shape[1::-1]),
        )
        if len(cores.corners) and rng.random() < 0.82:
            part = rng.integers(len(cores.corners))
            wanted = np.exp(rng.triangular(np.log(6.5), np.log(18), np.log(90)))
            scale = min(wanted / cores.thickness[part], LARGEST_ZOOM)
            centre = cores.corners[part].mean(0) + rng.uniform(-0.35, 0.35, 2) * self.size / scale
            thickness = cores.thickness[part] * scale
        else:
            scale, thickness = np.exp(rng.uniform(np.log(0.3), np.log(1.6))), 12.0
            centre = rng.random(2) * size
        inset = np.minimum(0.42 * self.size / scale, size / 2)  # little of a crop is border
        return Spot(index, np.clip(centre, inset, size - inset), scale, thickness)


def random_view(spot: Spot, size: int, rng: Generator) -> Array:
    """An affine map from the source to a crop around the spot."""
    angles = [0, rng.normal(0, 9), rng.uniform(-60, 60), 90 * rng.integers(1, 4) + rng.normal(0, 8)]
    turn = cv2.getRotationMatrix2D(
        (0, 0), rng.choice(angles, p=[0.28, 0.45, 0.14, 0.13]), spot.scale
    )
    # Lettering on a road or a pitch is seen far wider than it is, and a poster's far narrower.
    stretch = np.exp(rng.uniform(-0.6, 0.95) if rng.random() < 0.12 else rng.normal(0, 0.12))
    stretch *= -1 if rng.random() < 0.15 else 1
    linear = turn[:, :2] @ [[stretch, rng.normal(0, 0.06)], [0, 1]]
    shift = size / 2 + rng.uniform(-16, 16, 2) - linear @ spot.centre
    return np.vstack([np.c_[linear, shift], [0, 0, 1]])
