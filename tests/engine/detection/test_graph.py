from dataclasses import replace

import numpy as np
import pytest

from linetrail.detection.graph import Graph, solve
from linetrail.detection.links import near_pairs


def chain(centres, headings, closed=False):
    count = len(centres)
    links = np.array([(2 * v + 1, 2 * ((v + 1) % count)) for v in range(count - 1 + closed)])
    link_costs = -2 + 0.01 * np.arange(len(links))
    return Graph(np.full(count, -3.0), centres, headings, links, link_costs, 1.0)


@pytest.mark.parametrize("degrees", [0, 40, 90, 135, 180, 270])
def test_a_line_in_any_direction_is_one_path(degrees):
    heading = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    (path,) = solve(chain(np.outer(np.arange(6), heading), np.tile(heading, (6, 1))))
    assert path.vertices == list(range(6))
    assert path.cost == pytest.approx(1 - 18 - 10 + 0.1)


@pytest.mark.parametrize("heading", [(1.0, 0.0), (0.0, 1.0)], ids=["row", "column"])
def test_characters_too_doubtful_to_stand_alone_are_a_path_together(heading):
    graph = chain(np.outer(np.arange(6), heading), np.tile(heading, (6, 1)))
    (path,) = solve(replace(graph, costs=np.full(6, 0.5)))
    assert path.vertices == list(range(6))


def test_a_ring_is_one_open_path_although_no_axis_orders_it():
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    centres = np.c_[np.cos(angles), np.sin(angles)]
    (path,) = solve(chain(centres, centres[:, ::-1] * (-1, 1), closed=True))
    assert sorted(path.vertices) == list(range(16))
    assert set(np.diff(path.vertices) % 16) == {1}


def test_neighbours_are_never_sought_in_another_layer():
    points = np.array([[0.0, 0], [0, 0], [10, 0], [10, 0], [5, 0]])
    assert near_pairs(points, np.array([0, 1, 0, 1, 2])).tolist() == [[0, 2], [1, 3]]
