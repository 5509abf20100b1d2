from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linetrail.detection.shortest_paths import cheapest_paths

FORBIDDEN = 1e6
cost = st.integers(-12, 12).map(lambda quarters: quarters / 4)  # coarse, so that ties are common


@st.composite
def tiny_graphs(draw):
    costs = draw(st.lists(cost, max_size=6))
    pairs = [pair for pair in combinations(range(len(costs)), 2) if draw(st.booleans())]
    return costs, [(a, b, draw(cost)) for a, b in pairs], abs(draw(cost))


def total(paths, costs, edges, start):
    visited = [vertex for path in paths for vertex in path]
    assert len(visited) == len(set(visited))
    links = {(a, b): value for a, b, value in edges}
    steps = sum(links[step] for path in paths for step in pairwise(path))
    return start * len(paths) + sum(costs[vertex] for vertex in visited) + steps


def brute_force(costs, edges, start, vertex=0, open_ends=frozenset()):
    """Each vertex in turn is skipped, starts a path, or continues one."""
    if vertex == len(costs):
        return 0.0

    def rest(ends):
        return brute_force(costs, edges, start, vertex + 1, ends)

    taken = [start + rest(open_ends | {vertex})]
    taken += [c + rest(open_ends ^ {a, b}) for a, b, c in edges if b == vertex and a in open_ends]
    return min(rest(open_ends), costs[vertex] + min(taken))


def by_assignment(costs, edges, start):
    """Rows are exits and starts; columns are entries and ends. The diagonal skips a vertex."""
    n = len(costs)
    table = np.full((2 * n, 2 * n), FORBIDDEN)
    table[n:, n:] = 0
    for vertex, own in enumerate(costs):
        table[vertex, vertex] = table[vertex, n + vertex] = 0
        table[n + vertex, vertex] = start + own
    for a, b, value in edges:
        table[a, b] = value + costs[b]
    from scipy.optimize import linear_sum_assignment  # slow to import

    return table[linear_sum_assignment(table)].sum()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(tiny_graphs())
def test_cost_equals_brute_force_on_tiny_graphs(graph):
    assert total(cheapest_paths(*graph), *graph) == pytest.approx(brute_force(*graph))


@pytest.mark.parametrize("seed", range(8))
def test_cost_equals_an_assignment_on_large_graphs(seed):
    rng = np.random.default_rng(seed)
    costs = rng.normal(-0.5, 2, 250).tolist()
    near = [(a, b) for a in range(250) for b in range(a + 1, min(a + 15, 250))]
    edges = [(a, b, rng.normal(0, 2)) for a, b in near if rng.random() < 0.3]
    graph = costs, edges, rng.uniform(0, 3)
    assert total(cheapest_paths(*graph), *graph) == pytest.approx(by_assignment(*graph))


def test_a_later_path_reroutes_an_earlier_one():
    edges = [(0, 3, -5.0), (0, 2, -4.0), (1, 3, -4.0)]
    assert sorted(cheapest_paths([0.0] * 4, edges, start=1.0)) == [[0, 2], [1, 3]]


def test_a_sure_lone_vertex_is_a_path_and_a_doubtful_one_is_not():
    assert cheapest_paths([-3.0, -0.5], [], start=1.0) == [[0]]
