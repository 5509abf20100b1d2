import cv2
import numpy as np

from linetrail.reading.stacking import stacked
from linetrail.reading.view import View
from tests.engine.reading.signs import engine, sign


def view(text, seed, grain):
    """Of a small sign, with an outline that is a little off."""
    rng = np.random.default_rng(seed)
    picture, ribbon = sign(text, size=12)
    picture = (
        cv2.GaussianBlur(picture, (0, 0), 0.6) + rng.normal(0, grain, picture.shape[:2])[..., None]
    )
    error = np.array([[1, 0, rng.uniform(-1, 1)], [0, 1, rng.uniform(-0.5, 0.5)], [0, 0, 1]])
    return View.of(ribbon.moved(error), picture.clip(0, 255).astype(np.uint8))


def test_stacked_views_read_better_than_any_one():
    views = [view("KA-57-F-3486", seed, 17) for seed in range(6)]
    stack, count = stacked(views)
    together, *alone = (shown.read(engine().reader(), False) for shown in (stack, *views))
    assert (together.text, count) == ("KA-57-F-3486", 6)
    assert together.confidence > max(reading.confidence for reading in alone)


def test_a_view_of_something_else_is_left_out():
    views = [
        view(text, seed, 2) for seed, text in enumerate(["Platform 4", "Way out", "Platform 4"])
    ]
    assert stacked(views)[1] == 2
