"""Which line is read after which, so that a match can run on from one to the next."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from linetrail.geometry.ribbon import unit
from linetrail.redaction.lives import Life

# In thicknesses.
WIDEST_SPACE = 3.0  # between two parts of a row, such as the groups of a card's number
SAME_ROW = 0.5  # between their middles
NEXT_ROW = 2.5


@dataclass(frozen=True)
class Follower:
    life: Life
    is_on_next_row: bool


def followers(lives: list[Life]) -> dict[Life, Follower]:
    """Judged on each line's best frame."""
    wanted = {life.best_frame for life in lives}
    showing: dict[int, list[Life]] = defaultdict(list)
    for life in lives:
        for frame in wanted.intersection(life.outlines):
            showing[frame].append(life)
    found = {}
    for frame, together in showing.items():
        ends = np.array([life.ribbon(frame).centre[[0, -1]] for life in together])
        for index, life in enumerate(together):
            if life.best_frame != frame:
                continue
            heading = unit(ends[index, 1] - ends[index, 0])
            axes = np.array([heading, (-heading[1], heading[0])]) / max(life.ribbon().thickness, 1)
            places = (ends - ends[index, 0]) @ axes.T
            heads, tails, below = places[:, 0, 0], places[:, 1, 0], places[:, :, 1].mean(1)
            gaps = heads - tails[index]
            is_beside = (abs(below) < SAME_ROW) & (gaps > -1) & (gaps < WIDEST_SPACE) & (heads > 0)
            is_under = (below > SAME_ROW) & (below < NEXT_ROW) & (gaps < 0)
            if is_beside.any():
                found[life] = Follower(together[np.where(is_beside, heads, np.inf).argmin()], False)
            elif is_under.any():  # the nearest row, and the part of it that begins nearest
                distances = np.where(is_under, 100 * below.round() + abs(heads), np.inf)
                found[life] = Follower(together[distances.argmin()], True)
    return found
