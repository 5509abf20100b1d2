import json
from pathlib import Path

import numpy as np
import pytest

from linetrail_training.labels import Example, read_folder, ribbon_of

ARCH = [[0, 40], [50, 0], [100, 40], [90, 55], [50, 20], [10, 55]]


@pytest.mark.parametrize("first", range(6))
@pytest.mark.parametrize("way", [1, -1])
def test_an_outline_gives_the_same_ribbon_wherever_it_starts(first, way):
    ribbon = ribbon_of(np.roll(ARCH, first, 0)[::way].tolist(), None).from_left_or_top()
    assert ribbon.top.tolist() == ARCH[:3]


def test_a_narrow_digit_keeps_the_direction_that_it_was_labelled_in():
    tall = [[0, 0], [10, 0], [10, 30], [0, 30]]
    assert ribbon_of(tall, "1").thickness == 30
    assert ribbon_of(tall, "EXIT").thickness == 10


def test_near_words_share_a_line_and_far_or_stacked_ones_do_not():
    corners = [(0, 0), (60, 0), (200, 0), (0, 24)]
    regions = [
        {"polygon": [[x, y], [x + 50, y], [x + 50, y + 20], [x, y + 20]]} for x, y in corners
    ]
    assert Example(Path("a.png"), (300, 100), "word", regions).line_numbers == [0, 0, 2, 3]


def test_a_bad_row_is_named_by_its_line(tmp_path):
    good = {"image": "a.png", "width": 9, "height": 9, "level": "word", "regions": []}
    (tmp_path / "labels.jsonl").write_text(
        f'{json.dumps(good)}\n\n{{"image": "b.png"}}\n', "utf-8-sig"
    )
    with pytest.raises(ValueError, match=r"line 3.*width"):
        read_folder(tmp_path)
