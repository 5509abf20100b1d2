from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest

from linetrail.events import FrameResult, Origin, TextReading
from linetrail.geometry.ribbon import Ribbon
from linetrail.models import Models
from linetrail.options import Gesture, Options, Region, Selection
from linetrail.pipeline.stream import tracker_for
from linetrail.video import Frame
from tests.engine.tracking.clips import (
    decode,
    encode,
    new_tracker,
    noisy,
    plain,
    run,
    scenery,
    sign,
    track,
    write,
)


def street(count=20):
    """A sign that moves with the camera, and a caption from frame 7 on."""
    for n in range(count):
        picture = sign(scenery(2, -3 * n), "BAKERY", 100 + 3 * n, 70, 36)
        yield write(picture, "We walked for hours", 110, 230, 22) if n >= 7 else picture


def frames(pictures):
    return [Frame.from_bgr(picture, n, n / 25, 1 / 25) for n, picture in enumerate(pictures)]


def test_the_same_file_gives_the_same_events_beside_others_and_with_more_threads():
    clip = encode(street())
    alone = run(decode(clip)).events
    shared = Models.load(threads=2)
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(
            lambda _: run(decode(clip), tracker_for(Options(), shared, None)), range(3)
        )
        assert [result.events for result in results] == [alone] * 3


def test_the_detector_rests_while_the_picture_is_still():
    tracker = new_tracker()
    picture = sign(scenery(1), "Main Street", 100, 130)
    first, *rest = frames(noisy(picture, 2, n % 4) for n in range(80))
    tracker.update(first)
    work = tracker.graph
    result = run(rest, tracker)
    assert work.vertices > 0
    assert tracker.graph == work
    origins = [frame.lines[0].origin for frame in result.frames]
    assert origins == [Origin.DETECTED] + [Origin.CARRIED] * 79


def test_results_trail_by_no_more_than_a_second():
    tracker = new_tracker()
    answered = 0
    for frame in frames(street(40)):
        answered += sum(isinstance(event, FrameResult) for event in tracker.update(frame))
        assert frame.time - answered / 25 <= 1.001


def test_live_frames_are_answered_at_once_and_the_start_is_still_exact():
    tracker = new_tracker(live=True)
    for frame in frames(street()):
        events = tracker.update(replace(frame, wall_time=100.0 + frame.time))
        [answer] = [event for event in events if isinstance(event, FrameResult)]
        assert (answer.frame, answer.wall_time) == (frame.index, 100.0 + frame.time)
    assert run([], tracker).spans == [(0, 19), (7, 19)]


def test_live_tracks_are_those_of_a_file():
    clip = encode(street(40))
    recorded, live = (run(decode(clip), read=True, live=is_live) for is_live in (False, True))
    assert (live.texts, live.spans) == (recorded.texts, recorded.spans)
    assert live.texts == ["BAKERY", "We walked for hours"]


def test_tracks_are_the_same_without_reading():
    clip = encode(street())
    assert run(decode(clip)).frames == run(decode(clip), read=True).frames


def test_a_reading_is_announced_within_a_second_and_again_when_the_whole_line_shows():
    whole = sign(scenery(1), "Markets close higher", 100, 130)
    pictures = [whole.copy() for _ in range(60)]
    for n, picture in enumerate(pictures):
        picture[:, 290 + 12 * max(n - 30, 0) :] = (43, 58, 138)
    events = track(pictures, read=True, live=True).events
    first, *_, last = (event for event in events if isinstance(event, TextReading))
    assert (first.text[:13], last.text) == ("Markets close", "Markets close higher")
    assert first.text != last.text
    assert first.time < 1


def test_tracks_survive_dropped_frames():
    kept = [frame for frame in frames(street(40)) if not 12 <= frame.index < 20]
    assert run(kept, live=True).spans == [(0, 39), (7, 39)]


def test_a_track_does_not_last_into_a_gap_after_which_its_text_is_gone():
    tracker = new_tracker(live=True)
    for frame in frames([write(plain(), "Platform seven", 130, 220)] * 5):
        tracker.update(frame)
    tracker.interrupt()
    [found] = run([Frame.from_bgr(plain(), 5, 60.0, 0.04)], tracker).tracks
    assert found.end == pytest.approx(0.2)


def test_tracks_carry_over_a_change_of_size():
    pictures = [
        p if n < 12 else cv2.resize(p, None, fx=1.5, fy=1.5) for n, p in enumerate(street())
    ]
    result = run(frames(pictures))
    assert result.spans == [(0, 19), (7, 19)]
    caption = result.lines(result.tracks[1])
    assert caption[12].box == pytest.approx(np.multiply(caption[11].box, 1.5), abs=6)


def test_a_4k_frame_is_reported_in_its_own_pixels():
    picture = cv2.resize(write(plain(), "Platform seven", 130, 220, 16), (3840, 2176))
    [found] = run(frames([picture] * 2)).tracks
    assert found.box[0] == pytest.approx(130 * 8, abs=40)
    assert np.mean(found.polygon, axis=0)[1] == pytest.approx(220 * 8, abs=30)


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (300, 3), (17, 17)])
def test_tiny_frames_are_answered(size):
    rng = np.random.default_rng(0)
    result = run(frames(rng.integers(0, 255, (*size, 3), np.uint8) for _ in range(8)))
    assert len(result.frames) == 8


def test_no_frames_give_no_events():
    assert run([]).events == []


@pytest.mark.parametrize(
    ("selection", "spans"),
    [
        (Selection(regions=(Region.parse("0,70%,100%,100%"),)), [(7, 19)]),
        (Selection(masks=(Region.parse("0,70%,100%,100%"),)), [(0, 19)]),
        (Selection(masks=(Region.parse("0,0,100%,100%"),)), []),
    ],
    ids=["region", "mask", "all masked"],
)
def test_only_the_selected_area_is_searched(selection, spans):
    assert track(street(), selection=selection).spans == spans


def test_changes_under_a_mask_cost_no_detection():
    selection = Selection(masks=(Region(300, 0, 480, 60),))
    tracker = new_tracker(selection=selection)
    pictures = (write(plain(), f"12:47:{n:02}", 340, 30) for n in range(40))
    assert run(frames(pictures), tracker).tracks == []
    assert tracker.graph.vertices == 0


def test_every_frame_detects_on_every_frame():
    result = track(street(10), every_frame=True)
    assert result.spans == [(0, 9), (7, 9)]
    assert {line.origin for frame in result.frames for line in frame.lines} == {Origin.DETECTED}


@pytest.mark.parametrize("method", ["paths", "skeleton"])
def test_each_published_method_tracks_by_itself(method):
    lettered = write(plain(), "Platform seven", 130, 220, edge=0)
    pictures = (lettered if 4 <= n <= 11 else plain() for n in range(15))
    assert track(pictures, method=method).spans == [(4, 11)]


def test_following_one_line_reports_no_other():
    tracker = new_tracker(gesture=Gesture((150, 70)))
    clip = frames(street())
    for frame in clip[:3]:
        tracker.update(frame)
    tracker.follow(Ribbon.around(np.array([[109.0, 70], [245, 70]]), 32))
    result = run(clip[3:], tracker)
    [found] = result.tracks
    assert found.last_frame == 19
    assert result.lines(found)[19].box[0] == pytest.approx(157, abs=2)
