import cv2
import numpy as np
import pytest

from linetrail.geometry.ribbon import Ribbon
from linetrail.reading import reader_of, strips
from linetrail.reading.cells import End, Setting, read_cells
from linetrail.video import Frame
from tests.engine.reading.signs import arch, engine, read, sign


def cells(picture, ribbon):
    frame = Frame.from_bgr(picture, 0, 0.0, 0.0)
    return read_cells(reader_of(engine().models.quick), frame, ribbon, Setting())


@pytest.mark.parametrize("degrees", [0, 30, 90, 135, 180, -90])
def test_a_line_reads_right_at_any_angle(degrees):
    picture, ribbon = sign("Gate 12 open", degrees=degrees)
    assert read(picture, ribbon.from_left_or_top()).text == "Gate 12 open"


def test_a_curved_line_is_straightened_and_read():
    assert read(*arch("HARBOUR MASTER")).text == "HARBOUR MASTER"


def test_level_digits_that_read_both_ways_are_taken_as_upright():
    assert read(*sign("9068")).text == "9068"


def test_the_crop_of_an_upside_down_line_is_upright():
    views = (sign("Gate 12 open", degrees=degrees) for degrees in (0, 180))
    upright, turned = (read(p, r.from_left_or_top(), crops=True).crop.array for p, r in views)
    assert upright.shape == turned.shape
    assert reader_of(engine().models.quick).read(turned).shown == "Gate 12 open"


def test_blur_is_unread():
    picture, ribbon = sign("Lorry 4471")
    line = read(cv2.GaussianBlur(picture, (0, 0), 9), ribbon)
    assert (line.text, line.unread) == (None, True)


def test_each_word_knows_its_place():
    words = read(*sign("Departures to Oban")).words
    assert [word.text for word in words] == ["Departures", "to", "Oban"]
    assert [word.start for word in words] == pytest.approx([0, 0.58, 0.72], abs=0.04)


@pytest.mark.parametrize(("text", "start", "end"), [("-8.7", 13, 0), ("Way out.", 0, 8)])
def test_a_mark_that_the_outline_left_out_is_read_and_taken_in(text, start, end):
    picture, whole = sign(text)
    [cell] = cells(picture, whole.between(start, whole.length - end))
    assert cell.reading.shown == text
    assert cell.ribbon.length == pytest.approx(whole.length, abs=8)


def test_cells_on_their_own_panels_are_parted():
    picture, left = sign("HAR", (190, 135))
    picture, right = sign("37:14", (290, 135), onto=picture)
    picture[:, 238:] = 255 - picture[:, 238:]
    both = Ribbon(
        np.array([left.top[0], right.top[1]]), np.array([left.bottom[0], right.bottom[1]])
    )
    assert [cell.reading.shown for cell in cells(picture, both)] == ["HAR", "37:14"]


def test_a_line_that_runs_out_of_the_picture_has_an_open_end():
    [cell] = cells(*sign("Markets close higher", (400, 135)))
    assert "Markets close higher".startswith(cell.reading.shown)
    assert cell.ends == (End.DETECTED, End.OPEN)


def test_stacking_lessens_noise_and_leaves_out_a_view_of_something_else():
    def strip(text, seed, grain):
        picture, ribbon = sign(text, size=18)
        noise = np.random.default_rng(seed).normal(0, grain, picture.shape[:2])[..., None]
        frame = Frame.from_bgr((picture + noise).clip(0, 255).astype(np.uint8), 0, 0.0, 0.0)
        return strips.cut_in_full(frame, ribbon).astype(np.uint8)

    clean, views = strip("Platform 4", 0, 0), [strip("Platform 4", seed, 9) for seed in range(4)]
    stack = strips.stacked([*views, strip("Way out here", 9, 9)])
    assert cv2.absdiff(stack, clean).mean() < 0.7 * cv2.absdiff(views[0], clean).mean()


def test_a_blank_strip_reads_as_nothing():
    assert not reader_of(engine().models.quick).read(np.full((32, 64, 3), 128, np.uint8))
