"""A frame's views agree with each other, however it is stored."""

from itertools import product

import av
import cv2
import numpy as np
import pytest

from linetrail.video import Frame
from linetrail.video.frame import Orientation

STORED = 650, 482
TURNS = [Orientation(*choice) for choice in product([False, True], repeat=3)]


def frame_of(layout, turn, stretch=1):
    noise = np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8)
    pixels = av.VideoFrame.from_ndarray(cv2.resize(noise, STORED), "bgr24").reformat(format=layout)
    size = STORED[0] * stretch, STORED[1]
    return Frame(0, 0, 0.04, *(size[::-1] if turn.transpose else size), pixels, turn)


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("stretch", [1, 2])
def test_a_crop_is_that_part_of_the_whole_picture(layout, stretch):
    for turn in TURNS:
        whole = frame_of(layout, turn, stretch).bgr()
        height, width = whole.shape[:2]
        for box in [(0, 0, 9, 5), (101, 33, 290, 70), (width - 51, height - 1, width, height)]:
            crop = frame_of(layout, turn, stretch).crop(box)
            assert np.array_equal(crop, whole[box[1] : box[3], box[0] : box[2]])


@pytest.mark.parametrize("layout", ["yuv420p", "yuv420p10le", "bgr24"])
@pytest.mark.parametrize("turn", [TURNS[0], TURNS[5]])
def test_luma_is_the_upright_pictures_brightness(layout, turn):
    frame = frame_of(layout, turn, stretch=2)
    grey = cv2.cvtColor(frame.bgr(), cv2.COLOR_BGR2GRAY)
    assert frame.luma().shape == grey.shape
    assert np.corrcoef(frame.luma().ravel(), grey.ravel())[0, 1] > 0.99
