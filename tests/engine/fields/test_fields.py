"""Fields in a stream: what is reported, when, and at what cost."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linetrail.continuity.open_tracks import OpenTracks
from linetrail.errors import InputError, OptionError
from linetrail.events import FieldValue, FrameResult, Gap, GapReason, Sighting, Summary
from linetrail.options import Field, Options, Region
from linetrail.reading import Reader
from linetrail.video import Frame
from tests.engine.fields.displays import PLACE, RATE, blank, changes, events_of, printed
from tests.engine.reading.signs import engine
from tests.engine.tracking.clips import encode

CLOCK = r"\d+:\d\d"


def showing(*spells):
    """Each spell is a text, and the number of frames for which it shows."""
    return [picture for text, frames in spells for picture in [printed(text)] * frames]


def frames_of(pictures, first=0):
    return [Frame.from_bgr(p, n, n / RATE, 1 / RATE) for n, p in enumerate(pictures, first)]


def live_stream():
    fields = (Field("x", PLACE, CLOCK),)
    return engine().stream(Options(fields=fields, only_fields=True, live=True))


def test_a_value_is_none_from_the_frame_on_which_it_goes_to_the_one_on_which_it_comes():
    pictures = showing(("", 33), ("12:30", 15), ("Fault", 31), ("12:32", 15))
    assert changes(pictures, CLOCK) == [(0, None), (33, "12:30"), (48, None), (79, "12:32")]


def test_an_old_value_does_not_stand_for_one_that_could_not_be_read():
    pictures = showing(("12:30", 15), ("12:3x", 15), ("12:32", 15))
    assert changes(pictures, CLOCK) == [(0, "12:30"), (15, None), (30, "12:32")]


def test_a_brief_value_before_a_hole_in_a_recording_counts():
    before, after = showing(("12:35", 15), ("12:36", 4)), showing(("12:38", 15))
    stream = engine().stream(Options(fields=(Field("x", PLACE, CLOCK),), only_fields=True))
    events = stream.run([*frames_of(before), *frames_of(after, 50)])
    assert [e.value for e in events if isinstance(e, FieldValue)] == ["12:35", "12:36", "12:38"]


def test_small_text_is_found_in_a_large_rectangle():
    pictures = [np.pad(printed("12:30", size=18), ((0, 260), (0, 380), (0, 0)), "edge")] * 8
    assert changes(pictures, CLOCK, Region.parse("0,0,100%,100%")) == [(0, "12:30")]


def test_a_blinking_colon_is_no_change():
    assert changes(showing(*[("12:30", 12), ("12 30", 13)] * 2, ("12:30", 5)), CLOCK) == [
        (0, "12:30")
    ]


def test_without_a_pattern_the_value_is_the_whole_line():
    pictures = showing(("Gate open", 12), ("Gate closed", 12))
    assert changes(pictures, None) == [(0, "Gate open"), (12, "Gate closed")]


def test_digits_are_read_in_a_language_that_has_another_recogniser():
    pictures = showing(("12:30", 12), ("12:31", 12))
    assert changes(pictures, CLOCK, language="hi") == [(0, "12:30"), (12, "12:31")]


def test_a_value_is_never_read_upside_down():
    pictures = [cv2.rotate(printed("Gate 47"), cv2.ROTATE_180)] * 12
    assert changes(pictures, r"Gate \d+") == [(0, None)]


def test_a_number_may_grow_and_take_a_sign():
    pictures = showing(("7", 12), ("-12846", 12), ("3", 12))
    assert changes(pictures, r"-?\d+") == [(0, "7"), (12, "-12846"), (24, "3")]


def test_a_number_that_slides_out_of_its_rectangle_is_not_cut_short():
    pictures = [printed("4572", x) for x in [64] * 12 + list(range(64, 40, -2)) + [40] * 30]
    assert [value for _, value in changes(pictures, r"\d+", Region(56, 28, 150, 68))] == [
        "4572",
        None,
    ]


def test_two_fields_share_a_line():
    fields = Field.parse(r"home=36,28,74,68:\d+"), Field.parse(r"away=110,28,160,68:\d+")
    stream = engine().stream(Options(fields=fields, only_fields=True))
    pictures = [cv2.max(printed("2", 46), printed(away, 120)) for away in ["9"] * 12 + ["10"] * 12]
    values = [e for e in stream.run(frames_of(pictures)) if isinstance(e, FieldValue)]
    assert [(v.name, v.value, v.time) for v in values] == [
        ("home", "2", 0),
        ("away", "9", 0),
        ("away", "10", 0.48),
    ]


@pytest.mark.parametrize("fps", [1, 5])
def test_a_clock_is_read_at_a_low_frame_rate(fps):
    pictures = showing(*((f"4:0{second}", RATE) for second in range(4)))
    assert changes(pictures, CLOCK, fps=fps) == [(RATE * n, f"4:0{n}") for n in range(4)]


def test_values_come_in_order_among_the_trackers_events_and_change_none_of_them():
    pictures = showing(("12:30", 15), ("", 35), ("12:31", 15))
    events = events_of(pictures, CLOCK, only_fields=False, read=True, crops=True)
    timed = [e for e in events if isinstance(e, FieldValue | FrameResult)]
    assert timed == sorted(timed, key=lambda e: (e.time, isinstance(e, FrameResult)))
    assert [e.value for e in timed if isinstance(e, FieldValue)] == ["12:30", None, "12:31"]
    assert [e.text for e in events if isinstance(e, Sighting)] == ["12:30", "12:31"]
    plain = engine().track(encode(pictures, RATE), Options(read=True, crops=True))
    assert [e for e in events if not isinstance(e, FieldValue)] == list(plain)


def test_only_fields_answers_each_frame_and_tracks_nothing():
    events = events_of(showing(("12:30", 10)), CLOCK)
    assert [type(event) for event in events] == [FieldValue, *[FrameResult] * 10, Summary]
    assert set(events[-1].seconds) == {"fields"}


def test_nothing_is_read_while_the_pixels_stand(monkeypatch):
    strips, read = [], Reader.read
    monkeypatch.setattr(Reader, "read", lambda self, s: strips.append(s) or read(self, s))
    stream = live_stream()
    for frame in frames_of(showing(("12:30", 200))):
        stream.update(frame)
    assert len(strips) == 3  # the first frame, at three widths


def test_live_frames_wait_for_nothing_and_a_value_comes_within_half_a_second():
    stream, delays = live_stream(), []
    for frame in frames_of(showing(("12:30", 20), ("12:31", 20))):
        *values, result = stream.update(replace(frame, wall_time=1000 + frame.time))
        assert result.frame == frame.index
        assert all(value.wall_time == pytest.approx(1000 + value.time) for value in values)
        delays += [frame.time - value.time for value in values]
    assert len(delays) == 2 and max(delays) <= 0.5


def test_a_value_is_unknown_while_its_camera_is_away():
    pictures, away = showing(("12:30", 15)), Gap(0.6, 4.0, 0, GapReason.DISCONNECTED)
    events = live_stream().run([*frames_of(pictures), away, *frames_of(pictures, 100)])
    values = [(e.time, e.value) for e in events if isinstance(e, FieldValue)]
    assert values == [(0, "12:30"), (0.6, None), (4.0, "12:30")]


def test_a_field_keeps_its_place_when_the_picture_changes_size():
    fields = (Field("x", Region(0.1, 0.1, 0.9, 0.9, relative=True), CLOCK),)
    large = [cv2.resize(p, None, fx=6, fy=6) for p in showing(("12:30", 12), ("12:31", 12))]
    stream = engine().stream(Options(fields=fields, only_fields=True))
    events = stream.run(frames_of([*showing(("12:30", 12)), *large]))
    values = [(e.time, e.value) for e in events if isinstance(e, FieldValue)]
    assert values == [(0, "12:30"), (0.96, "12:31")]


@pytest.mark.parametrize(
    "region", ["0,0,2,2", "250,90,400,400", "0,40,256,44", "100,0,104,96", "0,0,100%,100%"]
)
def test_noise_in_any_rectangle_is_no_value(region):
    rng = np.random.default_rng(0)
    pictures = [cv2.blur(rng.integers(0, 255, blank().shape, np.uint8), (3, 3)) for _ in range(12)]
    assert changes(pictures, None, Region.parse(region)) == [(0, None)]


def test_a_field_outside_the_picture_is_refused():
    with pytest.raises(InputError, match="the field x lies outside the picture, which is 256x96"):
        changes([blank()], None, Region(300, 0, 400, 50))
    with pytest.raises(OptionError, match="only_fields needs a field"):
        Options(only_fields=True)


def test_a_late_watcher_gets_the_present_values_and_a_broken_stream_ends_them():
    tracks, latest = OpenTracks(), FieldValue("x", "2", 0.9, 1.0)
    for event in FieldValue("x", "1", 0.9, 0.0), latest, FrameResult(50, 2.0, 8, 8, ()):
        tracks.see(event)
    assert tracks.introductions() == [latest]
    assert tracks.endings() == [FieldValue("x", None, 0.0, 2.0)]
