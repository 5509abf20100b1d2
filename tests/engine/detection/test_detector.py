import cv2
import numpy as np
import pytest
import shapely

from linetrail.detection import Detector, explain
from tests.engine.detection.drawing import (
    are_found,
    blank,
    bricks,
    fence,
    find,
    lettering,
    models,
    stamp,
    windows,
    write,
    write_arc,
)

METHODS = ["auto", "paths", "skeleton"]
WORDS = ["harbour", "market", "window", "garden", "silver", "morning", "station", "river", "north"]


@pytest.mark.parametrize("character", ["7", "3", "店", "水"])
def test_a_lone_character_is_a_line(character):
    picture = blank()
    truth = write(picture, character, 300, 150, 60)
    assert are_found(find(picture), [truth], overlap=0.5)


def test_one_descender_does_not_tilt_the_outline_of_level_text():
    picture = blank()
    write(picture, "Gate 12 open", 40, 130, 44)
    [line] = Detector(models()).detect(picture).lines
    assert np.ptp(line.ribbon.top[:, 1]) == np.ptp(line.ribbon.bottom[:, 1]) == 0


def test_a_vertical_column_is_one_line():
    picture = blank()
    boxes = [write(picture, c, 300, 40 + 46 * row) for row, c in enumerate("欢迎光临本店")]
    assert are_found(find(picture), [shapely.union_all(boxes).envelope])


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_text_on_its_side_or_upside_down_is_found(quarter_turns):
    picture = blank()
    truth = stamp(picture, np.rot90(lettering("Silver harbour", 40), quarter_turns), 200, 40)
    assert are_found(find(picture), [truth])


@pytest.mark.parametrize(
    ("text", "degrees"),
    [("NORTH HARBOUR MARKET", 120), ("THE OLD NORTH HARBOUR MARKET AND RIVER GARDEN", 355)],
)
def test_an_arc_or_a_ring_is_one_tight_polygon(text, degrees):
    picture = blank(640, 480)
    truth = write_arc(picture, text, (320, 260), degrees)
    (line,) = find(picture)
    assert line.is_valid
    assert are_found([line], [truth], overlap=0.65)


def test_red_on_green_of_equal_brightness_is_found():
    picture = blank(colour=(0, 130, 0))
    truth = write(picture, "RIVER TICKET", 150, 150, 52, colour=(0, 0, 255))
    assert np.ptp(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)) <= 2
    assert are_found(find(picture), [truth])


def test_tiny_and_huge_text_are_found_in_one_picture():
    picture = blank(1280, 720)
    huge = write(picture, "EXIT", 100, 60, 480)
    tiny = write(picture, "KEEP THIS DOOR CLOSED", 500, 620, 14)
    assert huge.bounds[3] - huge.bounds[1] >= 360
    assert tiny.bounds[3] - tiny.bounds[1] <= 11
    assert are_found(find(picture), [huge, tiny], overlap=0.5)


def test_two_columns_are_separate_lines_in_reading_order():
    picture = blank(800, 360)
    texts = ["Morning market", "Silver stations", "Garden window", "Summer bridge"]
    places = [(x, y) for y in (60, 110, 160, 210) for x in (90, 410)]
    truth = [write(picture, texts[n % 4], *place, 30) for n, place in enumerate(places)]
    assert are_found(find(picture), truth)


def test_every_line_of_a_dense_page_is_found():
    picture, rng = blank(1000, 1100), np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS, 9)).capitalize() for _ in range(36)]
    truth = [write(picture, text, 60, 40 + 28 * row, 22) for row, text in enumerate(texts)]
    assert sum(map(len, texts)) >= 2000
    assert are_found(find(picture), truth)


def test_a_long_thin_picture_keeps_its_line_whole():
    picture = blank(1900, 140)
    truth = write(picture, "The northern harbour bridge is closed until Monday morning", 30, 40, 62)
    assert are_found(find(picture), [truth])


@pytest.mark.parametrize("scene", [bricks, fence, windows])
def test_patterns_are_not_text(scene):
    assert find(scene()) == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [(640, 360), (1, 1), (3, 500), (500, 2)])
def test_a_blank_picture_of_any_shape_has_no_text(method, size):
    assert find(blank(*size), method) == []


@pytest.mark.parametrize("method", METHODS)
def test_each_method_alone_finds_plain_lines(method):
    picture = blank()
    truth = [
        write(picture, "HARBOUR MARKET", 100, 80, 32),
        write(picture, "SILVER GARDEN", 160, 240, 32),
    ]
    assert are_found(find(picture, method), truth, overlap=0.5)


def test_text_cut_by_the_edge_has_an_outline_inside_the_picture():
    picture = blank(900, 360)
    write(picture, "Northern harbour market", 100, 160, 48)
    turn = cv2.getRotationMatrix2D((300, 180), 25, 1)
    (line,) = find(cv2.warpAffine(picture, turn, (500, 360), borderMode=cv2.BORDER_REPLICATE))
    assert line.is_valid
    assert shapely.box(0, 0, 500, 360).covers(line)
    assert line.bounds[2] > 490


@pytest.mark.parametrize("method", METHODS)
def test_an_explanation_marks_the_kept_line_in_its_last_panel(method):
    picture = blank()
    write(picture, "HARBOUR MARKET", 100, 80, 32)
    sheet = explain(Detector(models(), method), picture)
    last = sheet[-len(sheet) // 3 :, sheet.shape[1] // 2 :]
    y, x = np.nonzero((last == (80, 255, 80)).all(2))
    assert x.min() == pytest.approx(100 * 1.25, abs=25)
    assert y.max() == pytest.approx(30 + 104 * 1.25, abs=20)
