import numpy as np
import pytest

from linetrail.detection import Detector
from tests.engine.detection.drawing import blank, models, write

WORDS = ["harbour", "market", "window", "garden", "silver", "morning", "station", "river"]


def test_a_page_of_small_print_gives_each_line_whole():
    page, rng = blank(1280, 720), np.random.default_rng(0)
    rows = [write(page, " ".join(rng.choice(WORDS, 8)), 60, 14 + 16 * n, 13) for n in range(30)]
    lines = Detector(models()).detect(page).lines
    assert [line.ribbon.length for line in lines] == pytest.approx(
        [row.bounds[2] - row.bounds[0] for row in rows], abs=10
    )
