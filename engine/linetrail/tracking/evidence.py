"""What speaks for and against a line, summed over its life."""

from __future__ import annotations

from dataclasses import astuple, dataclass


@dataclass
class Evidence:
    looks: int = 0
    repeats: int = 0  # steps after a look for which its ink stood
    standing: int = 0  # frames beside its looks on which its ink was the same
    open_looks: int = 0  # those in which it ran out of the picture or behind something
    detections: int = 0
    misses: int = 0  # surveys that did not find it
    scores: float = 0.0  # of the text map
    verifications: int = 0
    verdicts: float = 0.0  # of the channels, the graph and the HMMs
    replacements: int = 0  # lines whose place it took
    values: int = 0  # that each went at once, before it could stand
    gradual_entry: float = 0.0  # how slowly it took another line's place, from 0 to 1

    def __add__(self, other: Evidence) -> Evidence:
        return Evidence(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def add_score(self, score: float) -> None:
        self.detections += score > 0
        self.misses += not score
        self.scores += score
