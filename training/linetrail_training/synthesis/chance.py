"""Random choices, several times cheaper than `Generator.choice`: a strip makes about a hundred."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from numpy.random import Generator

Item = TypeVar("Item")


def pick(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.random() * len(items))]


def between(least: int, most: int, rng: Generator) -> int:
    """A whole number, with both ends included."""
    return least + int(rng.random() * (most - least + 1))


def log_uniform(least: float, most: float, rng: Generator) -> float:
    return float(least * (most / least) ** rng.random())


class Lottery(Generic[Item]):
    """Items that are each drawn in proportion to a weight."""

    def __init__(self, weights: Mapping[Item, float]) -> None:
        self._items = list(weights)
        self._totals = list(accumulate(weights.values()))

    def __call__(self, rng: Generator) -> Item:
        return self._items[bisect(self._totals, rng.random() * self._totals[-1])]
