"""Stage 5: known lines lend their scores, and their unbroken runs become tracklets (Wang 6)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from linetrail.detection.characters import Characters
from linetrail.detection.graph import Graph, Path
from linetrail.detection.links import LAYER_DISTANCE
from linetrail.geometry import Array
from linetrail.geometry.nearest import nearest

LIFETIME = 1.0  # seconds that a score is passed on, so that a false line cannot confirm itself
MOST_SHIFT = 0.25  # of a character's size
MOST_GROWTH = 0.25  # of a character's size, in width or height
LEAST_LIKENESS = 0.72


def inherit(table: Characters, guide: Characters, across_layers: bool) -> Array:
    """Give unscored rows the scores of the guide's rows that they match one to one.

    Returns the guide's row for each row of the table, or -1.
    """
    sources = np.full(len(table), -1)
    rows = np.flatnonzero(np.isnan(table.logits))
    if not len(rows) or not len(guide):
        return sources
    apart = 0 if across_layers else LAYER_DISTANCE
    places = np.c_[table.centres, table.widths / 2, table.heights / 2, table.layers * apart][rows]
    known = np.c_[guide.centres, guide.widths / 2, guide.heights / 2, guide.layers * apart]
    near = nearest(known, places, 3)
    offsets = np.abs(known[near] - places[:, None]) / (
        2 * places[:, None, 2:4].max(2, keepdims=True)
    )
    likeness = np.einsum("nkl,nl->nk", guide.looks[near], table.looks[rows])
    age = table.scored_at[rows, None] - guide.scored_at[near]
    fits = (np.hypot(offsets[..., 0], offsets[..., 1]) < MOST_SHIFT) & (offsets[..., 4] == 0)
    fits &= (
        (offsets[..., 2:4].max(2) < MOST_GROWTH / 2)
        & (likeness > LEAST_LIKENESS)
        & (age < LIFETIME)
    )
    # A path's character is preferred to a nested twin of it, which keeps runs whole.
    merit = np.where(fits, likeness + guide.on_path[near], -1)
    choice = merit.argmax(1)
    best, merit = near[np.arange(len(rows)), choice], merit.max(1)
    order = np.argsort(-merit, kind="stable")[: (merit > 0).sum()]
    _, firsts = np.unique((table.layers[rows] * len(guide) + best)[order], return_index=True)
    rows, best = rows[order[firsts]], best[order[firsts]]
    sources[rows] = best
    table.logits[rows], table.scored_at[rows] = guide.logits[best], guide.scored_at[best]
    table.on_path[rows] = guide.on_path[best]
    return sources


def inherited_links(layers: Array, sources: Array, guide: Characters) -> tuple[Array, Array]:
    """Pairs of rows whose sources are linked in the guide, with the links' costs."""
    rows = np.flatnonzero(sources >= 0)
    rows = rows[np.lexsort((sources[rows], layers[rows]))]
    a, b = rows[:-1], rows[1:]
    costs = guide.next_costs[sources[a]]
    unbroken = (layers[a] == layers[b]) & (sources[b] == sources[a] + 1) & np.isfinite(costs)
    return np.stack([a, b], 1)[unbroken], costs[unbroken]


@dataclass(frozen=True)
class Tracklets:
    """Every vertex in exactly one run. A vertex with no inherited link is a run of its own."""

    order: Array  # vertices, run after run
    starts: Array  # where each run begins in `order`, and at last the length of `order`
    next_costs: Array  # for each vertex, the cost of its link within its run, or 0

    @classmethod
    def of(cls, count: int, pairs: Array, costs: Array) -> Tracklets:
        """`pairs` join one vertex's odd end to the next one's even end."""
        following = dict(pairs.tolist())
        order: list[int] = []
        starts = []
        for vertex in np.setdiff1d(np.arange(count), pairs[:, 1]).tolist():
            starts.append(len(order))
            order.append(vertex)
            while order[-1] in following:
                order.append(following[order[-1]])
        next_costs = np.zeros(count)
        next_costs[pairs[:, 0]] = costs
        return cls(np.array(order, int), np.array([*starts, count]), next_costs)

    @property
    def firsts(self) -> Array:
        return np.asarray(self.order[self.starts[:-1]])

    @property
    def lasts(self) -> Array:
        return np.asarray(self.order[self.starts[1:] - 1])

    def outer_ends(self, ends: Array) -> Array:
        """The tracklet's end that each vertex's end is, or -1 for an end inside a run."""
        outer = np.full(2 * len(self.order), -1)
        outer[2 * self.firsts] = 2 * np.arange(len(self.firsts))
        outer[2 * self.lasts + 1] = 2 * np.arange(len(self.firsts)) + 1
        return np.asarray(outer[ends])

    def exposed(self, links: Array) -> Array:
        """The links that are still needed: those between the ends of two tracklets."""
        outer = self.outer_ends(links)
        return np.asarray(links[(outer >= 0).all(1) & (outer[:, 0] // 2 != outer[:, 1] // 2)])

    def collapse(self, graph: Graph) -> Graph:
        """One vertex a run, with its summed cost. The graph's links must all be exposed."""
        first, last = graph.centres[self.firsts], graph.centres[self.lasts]
        return Graph(
            np.add.reduceat((graph.costs + self.next_costs)[self.order], self.starts[:-1]),
            (first + last) / 2,
            np.where(
                (self.firsts == self.lasts)[:, None], graph.headings[self.firsts], last - first
            ),
            self.outer_ends(graph.links),
            graph.link_costs,
            graph.start,
        )

    def expand(self, path: Path) -> Path:
        entries: list[int] = []
        costs: list[float] = []
        for entry, onward in zip(path.entries, [*path.link_costs, 0.0], strict=True):
            run = self.order[self.starts[entry // 2] : self.starts[entry // 2 + 1]]
            way = -1 if entry % 2 else 1
            entries += (2 * run[::way] + entry % 2).tolist()
            costs += [*self.next_costs[run[:-1]][::way].tolist(), onward]
        return Path(entries, costs[:-1], path.cost)
