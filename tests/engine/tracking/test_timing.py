from fractions import Fraction

import pytest

from linetrail.events import FrameResult, Track, TrackStart
from linetrail.video import Frame
from tests.engine.tracking.clips import decode, encode, plain, run, scenery, track, write


def shown(first, last, count, speed=3):
    for n in range(count):
        picture = scenery(1, speed * n)
        yield write(picture, "Platform seven", 130, 220) if first <= n <= last else picture


def test_a_track_ends_when_the_next_frame_shows():
    [found] = track(shown(10, 19, 30)).tracks
    assert (found.first_frame, found.last_frame) == (10, 19)
    assert (found.start, found.end) == pytest.approx((0.4, 0.8))


def test_text_on_the_first_frame_alone_is_found():
    assert track(shown(0, 0, 8)).spans == [(0, 0)]


@pytest.mark.parametrize("count", [17, 19])
def test_text_on_the_last_three_frames_is_found(count):
    [found] = track(shown(count - 3, count, count)).tracks
    assert (found.first_frame, found.last_frame) == (count - 3, count - 1)
    assert found.end == pytest.approx(count / 25)


def test_times_hold_over_two_minutes_at_the_ntsc_rate():
    empty = plain()[:64, :192]
    lettered = write(empty, "The end", 40, 32)
    pictures = (lettered if 3580 <= n < 3590 else empty for n in range(3600))
    [found] = run(decode(encode(pictures, Fraction(30000, 1001)))).tracks
    assert (found.start, found.end) == pytest.approx((119.452667, 119.786333), abs=1e-6)


def test_times_hold_when_the_rate_changes():
    ticks = [*range(0, 400, 40), *range(400, 1400, 100), *range(1400, 1600, 10)]
    [found] = run(decode(encode(shown(7, 24, 40), 1000, ticks))).tracks
    assert (found.first_frame, found.last_frame) == (7, 24)
    assert (found.start, found.end) == pytest.approx((0.28, 1.45))


@pytest.mark.parametrize("live", [False, True])
def test_the_next_frames_time_overrules_a_frames_stated_duration(live):
    frames = (Frame.from_bgr(picture, n, n / 10, 0.04) for n, picture in enumerate(shown(0, 5, 9)))
    assert [found.end for found in run(frames, live=live).tracks] == [0.6]


def test_every_frame_is_answered_in_order_between_its_tracks_start_and_end():
    result = track(shown(4, 12, 45))
    assert [frame.frame for frame in result.frames] == list(range(45))
    open_ids = set()
    for event in result.events:
        if isinstance(event, TrackStart):
            open_ids.add(event.track_id)
        elif isinstance(event, Track):
            open_ids.remove(event.track_id)
        elif isinstance(event, FrameResult):
            assert {line.track_id for line in event.lines} <= open_ids
    assert [found.track_id for found in result.tracks] == [1]
    assert not open_ids
