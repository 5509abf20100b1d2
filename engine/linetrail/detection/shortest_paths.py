"""Stage 4's solver: node-disjoint k-shortest paths in an acyclic graph (Wang 4.2)."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf

Edge = tuple[int, int, float]
Arcs = list[dict[int, float]]


def cheapest_paths(costs: Sequence[float], edges: Sequence[Edge], start: float) -> list[list[int]]:
    """The set of paths without a shared vertex whose total cost is least.

    A path costs `start`, its vertices and its edges. At most one edge joins two vertices, and it
    runs from the lower to the higher. Paths are added while the next one costs less than nothing,
    which also settles k.
    """
    # Each vertex is split into an entry 2v and an exit 2v + 1, so that only one path can use it.
    source, sink = 2 * len(costs), 2 * len(costs) + 1
    arcs: Arcs = [{} for _ in range(sink + 1)]
    for vertex, cost in enumerate(costs):
        arcs[source][2 * vertex] = start
        arcs[2 * vertex][2 * vertex + 1] = cost
        arcs[2 * vertex + 1][sink] = 0.0
    for tail, head, cost in edges:
        arcs[2 * tail + 1][2 * head] = cost

    potentials, previous = _acyclic_distances(arcs, source)
    while potentials[sink] < -1e-9:
        _augment(arcs, previous, source, sink)
        previous = _interlace(arcs, potentials, source, sink)

    # A used arc now points backwards, so paths are read from the sink.
    paths = []
    for node in arcs[sink]:
        path = []
        while node != source:
            path.append(node // 2)
            (node,) = arcs[node - 1]
        paths.append(path[::-1])
    return paths


def _acyclic_distances(arcs: Arcs, source: int) -> tuple[list[float], list[int]]:
    """Shortest distances in one sweep, which negative costs do not upset."""
    distances, previous = [inf] * len(arcs), [-1] * len(arcs)
    distances[source] = 0.0
    for node in (source, *range(source)):
        for following, cost in arcs[node].items():
            if distances[node] + cost < distances[following]:
                distances[following], previous[following] = distances[node] + cost, node
    return distances, previous


def _augment(arcs: Arcs, previous: list[int], source: int, sink: int) -> None:
    """Reverse a path's arcs. Where it ran against an earlier path, the two cancel and swap ends."""
    node = sink
    while node != source:
        before = previous[node]
        arcs[node][before] = -arcs[before].pop(node)
        node = before


def _interlace(arcs: Arcs, potentials: list[float], source: int, sink: int) -> list[int]:
    """Dijkstra on costs that the potentials make non-negative. Updates them for the next round."""
    distances, previous, settled = [inf] * len(arcs), [-1] * len(arcs), [False] * len(arcs)
    distances[source] = 0.0
    queue = [(0.0, source)]
    while queue:
        distance, node = heappop(queue)
        if node == sink:
            break
        if settled[node]:
            continue
        settled[node] = True
        base = distance + potentials[node]
        for following, cost in arcs[node].items():
            through = base + cost - potentials[following]
            if through < distances[following] and not settled[following]:
                distances[following], previous[following] = through, node
                heappush(queue, (through, following))
    for node, distance in enumerate(distances):
        potentials[node] += min(distance, distances[sink])
    return previous
