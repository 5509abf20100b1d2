"""Stage 4: a graph of things with two ends, and the lines that are its cheapest paths."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from linetrail.detection.disjoint_sets import DisjointSets
from linetrail.detection.shortest_paths import cheapest_paths
from linetrail.geometry import Array

LEAST_ADVANCE = 0.45  # of a link's length, along the axis that orders the graph


@dataclass(frozen=True)
class Graph:
    """Vertex v has the ends 2v and 2v + 1. A link joins two ends, and has no direction yet."""

    costs: Array  # (n,)
    centres: Array  # (n, 2)
    headings: Array  # (n, 2), from the even end to the odd one
    links: Array  # (m, 2)
    link_costs: Array  # (m,)
    start: float  # the charge for starting a line


@dataclass(frozen=True)
class Path:
    entries: list[int]  # the end by which each vertex is entered, in order
    link_costs: list[float]
    cost: float

    @property
    def vertices(self) -> list[int]:
        return [end // 2 for end in self.entries]


def solve(graph: Graph) -> list[Path]:
    """Read each connected part by x and by y, keep the cheaper, then join ends across the two."""
    # A link that costs as much as a new line can never be part of a best answer.
    useful = np.flatnonzero(graph.link_costs < graph.start)
    useful = useful[np.argsort(graph.link_costs[useful], kind="stable")]
    links, link_costs = graph.links[useful].tolist(), graph.link_costs[useful].tolist()
    parts = DisjointSets()
    for a, b in links:
        parts.merge(a // 2, b // 2)
    members: dict[int, list[int]] = {}
    for vertex in range(len(graph.costs)):
        members.setdefault(parts[vertex], []).append(vertex)

    costs = graph.costs.tolist()
    readings = [_directed(graph, useful, axis, parts) for axis in (0, 1) if links]
    used: set[int] = set()
    chosen: list[int] = []
    for part, vertices in members.items():
        options = [(order, edges[part]) for order, edges in readings if part in edges]
        if not options:
            used.update(vertex for vertex in vertices if costs[vertex] + graph.start < 0)
            continue
        _, kept, joined = min(
            _read(sorted(vertices, key=order.__getitem__), costs, edges, link_costs, graph.start)
            for order, edges in options
        )
        used.update(kept)
        chosen += joined
    return _chain(
        sorted(used), [*chosen, *range(len(links))], links, link_costs, costs, graph.start
    )


def join_ends(graph: Graph) -> list[Path]:
    """Keep every vertex, and join free ends by the cheapest link first."""
    order = np.argsort(graph.link_costs, kind="stable").tolist()
    costs = graph.costs.tolist()
    links, link_costs = graph.links.tolist(), graph.link_costs.tolist()
    return _chain(list(range(len(costs))), order, links, link_costs, costs, graph.start)


def _directed(
    graph: Graph, useful: Array, axis: int, parts: DisjointSets
) -> tuple[list[int], dict[int, dict[tuple[int, int], int]]]:
    """Each vertex's rank along an axis, and by part the links that run forwards along it."""
    rank = np.argsort(np.argsort(graph.centres[:, axis], kind="stable"))
    ends = graph.links[useful]
    ends = np.where((rank[ends[:, 0] // 2] < rank[ends[:, 1] // 2])[:, None], ends, ends[:, ::-1])
    pairs = ends // 2
    leading = ends % 2 == (graph.headings[pairs, axis] >= 0)
    step = graph.centres[pairs[:, 1]] - graph.centres[pairs[:, 0]]
    forwards = leading[:, 0] & ~leading[:, 1] & (step[:, axis] >= LEAST_ADVANCE * np.hypot(*step.T))
    edges: dict[int, dict[tuple[int, int], int]] = {}
    for link, (a, b) in zip(
        np.flatnonzero(forwards).tolist(), pairs[forwards].tolist(), strict=True
    ):
        edges.setdefault(parts[a], {}).setdefault((a, b), link)
    return rank.tolist(), edges


def _read(
    ordered: list[int],
    costs: list[float],
    edges: dict[tuple[int, int], int],
    link_costs: list[float],
    start: float,
) -> tuple[float, list[int], list[int]]:
    """The total cost, vertices and links of one part's cheapest paths."""
    place = {vertex: index for index, vertex in enumerate(ordered)}
    local = [(place[a], place[b], link_costs[link]) for (a, b), link in edges.items()]
    paths = cheapest_paths([costs[vertex] for vertex in ordered], local, start)
    kept = [ordered[index] for path in paths for index in path]
    joined = [edges[ordered[a], ordered[b]] for path in paths for a, b in pairwise(path)]
    total = start * len(paths) + sum(costs[v] for v in kept) + sum(link_costs[k] for k in joined)
    return total, kept, joined


def _chain(
    used: list[int],
    by_priority: list[int],
    links: list[list[int]],
    link_costs: list[float],
    costs: list[float],
    start: float,
) -> list[Path]:
    """Take each link whose two ends are still free, unless it closes a ring; walk the chains."""
    free = {2 * vertex + side for vertex in used for side in (0, 1)}
    partner: dict[int, tuple[int, float]] = {}
    chains = DisjointSets()
    for link in by_priority:
        a, b = links[link]
        if a in free and b in free and chains.merge(a // 2, b // 2):
            free -= {a, b}
            partner[a], partner[b] = (b, link_costs[link]), (a, link_costs[link])
    paths = []
    for end in sorted(free, key=lambda end: (end % 2, end)):
        if end in free:
            entries, steps = [end], []
            while (step := partner.get(entries[-1] ^ 1)) is not None:
                entries.append(step[0])
                steps.append(step[1])
            free.remove(entries[-1] ^ 1)
            paths.append(
                Path(entries, steps, start + sum(steps) + sum(costs[e // 2] for e in entries))
            )
    return paths
