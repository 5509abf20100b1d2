"""Stage 3: thin a blob and cut its skeleton into simple branches (Sain 3.1.2)."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush

import cv2
import numpy as np

from linetrail.detection.thinning import thinned
from linetrail.geometry import Array

Touching = list[list[tuple[int, float]]]  # for each cell, those that touch it and how far they are

LONG_BRANCH = 1 / 3  # of the main axis
MOST_BRANCHES = 24  # a blob; more is texture, not text


def branches(blob: Array, long_enough: float = np.inf) -> list[Array]:
    """Ordered (n, 2) cell centres along each branch of a blob's skeleton.

    The main axis is cut wherever a long branch leaves it, and short spurs are dropped. A branch
    is long from a third of the main axis, or from `long_enough` cells.
    """
    cells = np.argwhere(thinned(blob))[:, ::-1]
    if len(cells) < 2:
        return []
    graph = neighbours(cells)
    taken: set[int] = set()
    found: list[list[int]] = []
    junctions: set[int] = set()
    least = 0.0
    pending = [set(range(len(cells)))]
    while pending and len(found) < MOST_BRANCHES:
        part = pending.pop()
        reached, _ = _search(graph, part, min(part))
        if len(reached) < len(part):
            pending += [piece for piece in _pieces(graph, part) if len(piece) > max(least, 1)]
            continue
        axis = _longest_path_from(graph, part, reached[-1])
        if len(axis) <= least:
            continue
        least = least or min(LONG_BRANCH * len(axis), long_enough)
        junctions.update(other for cell in axis for other, _ in graph[cell] if other in taken)
        taken.update(axis)
        found.append(axis)
        if len(rest := part - taken) > least:
            pending.append(rest)
    cut = (np.split(axis, [i for i, c in enumerate(axis) if c in junctions]) for axis in found)
    return [cells[run] + 0.5 for runs in cut for run in runs if len(run) > 1]


def neighbours(cells: Array) -> Touching:
    index = np.full(cells.max(0) + 3, -1)
    x, y = (cells + 1).T
    index[x, y] = np.arange(len(cells))
    dx, dy = np.array([[-1, -1, -1, 0, 0, 1, 1, 1], [-1, 0, 1, -1, 1, -1, 0, 1]])
    around = index[x[:, None] + dx, y[:, None] + dy]
    rows, ways = np.nonzero(around >= 0)
    steps = zip(around[rows, ways].tolist(), np.hypot(dx, dy)[ways].tolist(), strict=True)
    graph: Touching = [[] for _ in range(len(cells))]
    for row, step in zip(rows.tolist(), steps, strict=True):
        graph[row].append(step)
    return graph


def _search(graph: Touching, part: set[int], start: int) -> tuple[list[int], dict[int, int]]:
    """Dijkstra's: the cells that can be reached, nearest first, and the one before each."""
    previous: dict[int, int] = {}
    frontier = [(0.0, start, start)]
    while frontier:
        distance, cell, before = heappop(frontier)
        if cell not in previous:
            previous[cell] = before
            for other, step in graph[cell]:
                if other not in previous and other in part:
                    heappush(frontier, (distance + step, other, cell))
    return list(previous), previous


def _pieces(graph: Touching, part: set[int]) -> Iterator[set[int]]:
    while part:
        piece = set(_search(graph, part, min(part))[0])
        part = part - piece
        yield piece


def _longest_path_from(graph: Touching, part: set[int], start: int) -> list[int]:
    reached, previous = _search(graph, part, start)
    path = [reached[-1]]
    while path[-1] != start:
        path.append(previous[path[-1]])
    return path


def open_holes(blob: Array, strength: Array, least_area: float) -> Array:
    """Fill a blob's small holes, and cut the ring around each large one where it is weakest."""
    outlines, family = cv2.findContours(blob, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    blob = blob.copy()
    for outline, (*_, parent) in zip(outlines, family[0] if outlines else [], strict=True):
        if parent < 0:
            continue
        if cv2.contourArea(outline) < least_area:
            cv2.fillPoly(blob, [outline], 1)
            continue
        inner, outer = outline[:, 0].astype(int), outlines[parent][:, 0]
        weakest = inner[cv2.blur(strength, (7, 7))[inner[:, 1], inner[:, 0]].argmin()]
        cv2.line(blob, weakest, outer[np.hypot(*(outer - weakest).T).argmin()], 0, 2)
    return blob
