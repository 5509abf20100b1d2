import numpy as np
import pytest

from linetrail.geometry.nearest import nearest


@pytest.mark.parametrize(("count", "dimensions"), [(2, 2), (500, 2), (500, 5)])
def test_the_nearest_are_exactly_the_nearest(count, dimensions):
    known, points = np.random.default_rng(0).uniform(0, 1000, (2, count, dimensions))
    distances = np.linalg.norm(points[:, None] - known, axis=2)
    assert np.array_equal(nearest(known, points, 7), distances.argsort(1)[:, :7])
