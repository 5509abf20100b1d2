import numpy as np
import pytest

import linetrail
from linetrail import Gesture, Options
from linetrail.errors import InputError
from linetrail.events import FrameResult, Track
from linetrail.gestures import find_line, finder
from linetrail.gestures.cascade_windows import estimates_from_edges
from linetrail.gestures.sub_region import TEXT_SIZE, Estimate, SubRegion
from linetrail_training.cascade import gentle_adaboost
from tests.engine.reading.signs import arch, engine, sign

ROWS = {"DEPARTURES": 70, "NORTH TERMINAL": 125, "BAGGAGE": 180}


def board(shift=0):
    picture, ribbons = None, {}
    for text, y in ROWS.items():
        picture, ribbons[text] = sign(text, (200 + shift, y), onto=picture)
    return picture, ribbons


def overlap(line, ribbon):
    return (line.ribbon.shape & ribbon.shape).area / (line.ribbon.shape | ribbon.shape).area


def find(picture, gesture, method="auto"):
    return find_line(engine().detector(Options(method)), picture, gesture)


@pytest.mark.parametrize("method", ["auto", "paths"])
@pytest.mark.parametrize("gesture", [Gesture((150, 127)), Gesture((120, 120), (230, 131))])
def test_a_gesture_gives_its_whole_line_and_not_the_neighbours(method, gesture):
    picture, ribbons = board()
    assert overlap(find(picture, gesture, method), ribbons["NORTH TERMINAL"]) > 0.6


@pytest.mark.parametrize("method", ["auto", "paths"])
def test_a_tap_where_there_is_no_text_gives_nothing(method):
    assert find(board()[0], Gesture((440, 245)), method) is None
    assert find(np.zeros((1, 1, 3), np.uint8), Gesture((0, 0)), method) is None


@pytest.mark.parametrize("method", ["auto", "paths"])
@pytest.mark.parametrize(("size", "degrees"), [(20, 0), (60, 25), (200, -40), (50, 90)])
def test_a_tap_finds_text_of_any_size_and_angle(size, degrees, method):
    picture, ribbon = sign("HARBOUR", (600, 450), degrees, size, (1200, 900))
    assert overlap(find(picture, Gesture((600, 450)), method), ribbon) > 0.55


def test_the_thesis_method_finds_text_that_grey_hides():
    picture, ribbon = sign("HARBOUR", (240, 130))
    coloured = np.where(picture < 128, (0, 0, 255), (0, 130, 0)).astype(np.uint8)
    assert overlap(find(coloured, Gesture((240, 130)), "paths"), ribbon) > 0.6


def test_a_wrong_size_from_the_surest_scale_does_not_lose_the_line(monkeypatch):
    picture, ribbons = board()
    wanted = ribbons["NORTH TERMINAL"]
    estimates = [
        (0.9, Estimate((200, 125), 12 * wanted.thickness, 0)),
        (0.8, Estimate((200, 125), wanted.thickness, 0)),
    ]
    monkeypatch.setattr(finder, "estimates_from_map", lambda *_: estimates)
    assert overlap(find(picture, Gesture((150, 127))), wanted) > 0.6


def test_a_tap_follows_an_arch_to_both_ends():
    picture, ribbon = arch("HARBOUR MASTER")
    assert overlap(find(picture, Gesture(tuple(ribbon.centre[2]))), ribbon) > 0.6


@pytest.mark.parametrize(("size", "degrees"), [(24, 0), (90, 20)])
def test_cascade_windows_estimate_size_and_skew(size, degrees):
    picture, ribbon = sign("HARBOUR", (600, 450), degrees, size, (1200, 900))
    estimate = estimates_from_edges(picture, Gesture((600, 450)))[0]
    assert estimate.size == pytest.approx(ribbon.thickness, rel=0.25)
    assert np.degrees(estimate.angle) == pytest.approx(-degrees, abs=6)


def test_the_sub_region_holds_the_line_level_and_reduced():
    picture, ribbon = sign("HARBOUR", (600, 450), 30, 200, (1200, 900))
    region = SubRegion.cut(picture, Estimate((600, 450), ribbon.thickness, np.radians(-30)))
    ys, xs = np.nonzero(region.image[..., 0] < 128)
    expected = ribbon.moved(region.from_picture).polygon
    assert np.ptp(ys) == pytest.approx(TEXT_SIZE, abs=2)
    assert (xs.max(), ys.max()) == pytest.approx(expected.max(axis=0), abs=3)


def test_boosting_learns_a_ring_and_keeps_the_promised_recall():
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    inside = np.hypot(rows[:, 0], rows[:, 1]) < 1
    passed = gentle_adaboost(rows, inside, 60, 0.97).margins(rows) > 0
    assert passed[inside].mean() >= 0.97
    assert passed[~inside].mean() < 0.05


def test_the_library_reads_the_tapped_line():
    options = Options(read=True, gesture=Gesture((200, 180)))
    assert [line.text for line in linetrail.detect(board()[0], options, engine()).lines] == [
        "BAGGAGE"
    ]
    with pytest.raises(InputError, match="480x270"):
        linetrail.detect(board()[0], Options(gesture=Gesture((900, 10))), engine())


def follow(options, late=None):
    tracker = linetrail.Tracker(options, engine())
    events = []
    for index in range(30):
        if index == 20 and late:
            tracker.point(late)
        events += tracker.update(board(shift=4 * index)[0], index / 25)
    return events + tracker.finish()


def test_a_timed_tap_follows_only_that_line_from_then_on():
    events = follow(Options(read=True, gesture=Gesture((240, 70), time=0.4)))
    (track,) = (event for event in events if isinstance(event, Track))
    assert (track.text, track.last_frame) == ("DEPARTURES", 29)
    assert track.first_frame <= 10


def test_a_late_tap_means_the_text_that_was_there_at_its_time():
    events = follow(Options(live=True), late=Gesture((135, 180), time=0.0))  # on the B, long gone
    frames = [event for event in events if isinstance(event, FrameResult)]
    (line,) = frames[-1].lines
    assert len(frames[15].lines) == 3
    assert line.centre_line[0][1] == pytest.approx(180, abs=8)
    assert line.track_id in {earlier.track_id for earlier in frames[15].lines}
