"""Which characters of two readings of a line are the same ones. Either may show only a part."""

from __future__ import annotations

import math
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

NEAR = 0.3  # strip heights between two characters that can be one
TELLING = 1.0  # strip heights: a common run this long shows how the two views differ in scale
STRETCH = 0.4  # the share by which one view of a line may be longer than another

Pair = tuple[int | None, int | None]  # None stands for a character that one reading lacks


def paired(
    ours: Sequence[str],
    our_positions: Sequence[float],
    theirs: Sequence[str],
    their_positions: Sequence[float],
) -> tuple[list[Pair], list[float]]:
    """The pairs from the left, and where each of our characters lies on their strip."""
    if ours == theirs:
        return [(i, i) for i in range(len(ours))], list(their_positions)
    anchors = _anchors(ours, our_positions, theirs, their_positions)
    places = [our_positions[i] for i, _ in anchors]
    offsets = [their_positions[j] - our_positions[i] for i, j in anchors]
    if not anchors and ours and theirs:
        ends = their_positions[0] + their_positions[-1] - our_positions[0] - our_positions[-1]
        places, offsets = [0.0], [ends / 2]
    moved = np.add(our_positions, np.interp(our_positions, places or [0], offsets or [0])).tolist()
    return _doubles_last(_by_position(moved, their_positions), ours, theirs), moved


def _anchors(
    ours: Sequence[str], here: Sequence[float], theirs: Sequence[str], there: Sequence[float]
) -> list[tuple[int, int]]:
    """The longest common run of characters, and the others that lie where it says they should."""
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    longest = max(blocks, key=lambda block: block.size)
    if longest.size < 2:
        return []
    a, b = longest.a + longest.size // 2, longest.b + longest.size // 2
    first, last = (
        (longest.a, longest.b),
        (longest.a + longest.size - 1, longest.b + longest.size - 1),
    )
    run = here[last[0]] - here[first[0]]
    scale = (there[last[1]] - there[first[1]]) / run if run > TELLING else 1.0
    common = [(block.a + k, block.b + k) for block in blocks for k in range(block.size)]
    ways = (((i, j), scale * (here[i] - here[a]), there[j] - there[b]) for i, j in common)
    return [pair for pair, ours, theirs in ways if abs(ours - theirs) <= NEAR + STRETCH * abs(ours)]


def _doubles_last(pairs: list[Pair], ours: Sequence[str], theirs: Sequence[str]) -> list[Pair]:
    """Of a letter that only one reading doubles, the second is the spare, or votes would split."""
    for k in range(1, len(pairs) - 1):
        (i, j), (next_i, next_j) = pairs[k : k + 2]
        if None in pairs[k - 1] or next_i is None or next_j is None:
            continue
        if i is None and j is not None and theirs[j] == theirs[next_j]:
            pairs[k : k + 2] = (next_i, j), (None, next_j)
        elif j is None and i is not None and ours[i] == ours[next_i]:
            pairs[k : k + 2] = (i, next_j), (next_i, None)
    return pairs


def _by_position(ours: Sequence[float], theirs: Sequence[float]) -> list[Pair]:
    """Characters pair off if each is the other's nearest."""
    pairs: list[Pair] = []
    here, there = [*ours, math.inf, math.inf], [*theirs, math.inf, math.inf]
    i = j = 0
    while i < len(ours) or j < len(theirs):
        distance = abs(here[i] - there[j])
        rivals = abs(here[i + 1] - there[j]), abs(here[i] - there[j + 1])
        if distance < NEAR and distance <= min(rivals):
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif here[i] < there[j]:
            pairs.append((i, None))
            i += 1
        else:
            pairs.append((None, j))
            j += 1
    return pairs
