"""No stroke of the hidden text shows on any frame, even if its track is late, and the rest does."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import linetrail
from linetrail.events import FrameResult, Track
from tests.engine.reading.signs import engine
from tests.engine.tracking.families import family
from tests.engine.video.encoding import decode
from tests.support.private_text import SCENES, draw, faults, late_events, words


@pytest.fixture
def mattes(tmp_path):
    def redact(clip, events, **how):
        (source := tmp_path / "in.mp4").write_bytes(clip.video)
        matte = tmp_path / "matte.mp4"
        linetrail.redact(source, tmp_path / "out.mp4", "email", matte=matte, events=events, **how)
        return decode(matte)

    return redact


@pytest.mark.parametrize(("seed", "scene"), list(enumerate(SCENES)))
def test_an_address_never_shows_and_its_neighbours_do(seed, scene, mattes):
    clip = draw(scene, seed)
    showing, lost = faults(clip, mattes(clip, late_events(clip)))
    assert showing == []
    # In a dissolve the next line shares its place, and a line that passes by gets wider margins.
    assert lost < {"dissolve": 0.12, "slide": 0.25}.get(scene, 0.03)


def test_a_cover_comes_and_goes_on_the_very_frames_of_a_cut(mattes):
    clip = draw("cut")
    covered = [frame.index for frame in mattes(clip, late_events(clip)) if frame.luma().max() > 128]
    assert covered == list(range(12, 35))


def test_frames_on_which_a_line_was_lost_are_covered_too(mattes):
    clip = draw("slide")
    events = [
        replace(event, lines=()) if isinstance(event, FrameResult) and event.frame % 8 else event
        for event in late_events(clip)
    ]
    assert faults(clip, mattes(clip, events))[0] == []


def with_outlines(events, change):
    """`change` takes a frame's number and an outline's points."""

    def changed(event):
        if not isinstance(event, FrameResult):
            return event
        outlines = (change(event.frame, np.array(line.polygon)) for line in event.lines)
        pairs = zip(event.lines, outlines, strict=True)
        lines = tuple(replace(line, polygon=tuple(map(tuple, p.tolist()))) for line, p in pairs)
        return replace(event, lines=lines)

    return list(map(changed, events))


@pytest.mark.parametrize("scene", ["slide", "scroll", "zoom"])
def test_text_is_covered_where_its_outline_strays(scene, mattes):
    def strayed(frame, points):
        """It jumps once, and then drifts off over each step and snaps back."""
        drift = frame % 5 * (15 < frame < 40)
        return points + ((70, 0) if frame == 17 else (5 * drift, -4 * drift))

    clip = draw(scene)
    assert faults(clip, mattes(clip, with_outlines(late_events(clip), strayed)))[0] == []


def test_text_is_covered_while_its_outline_has_only_a_part_of_it(mattes):
    def shortened(frame, points):
        return points if 20 <= frame < 32 else points.clip((170, 0), (300, 999))

    clip = draw("fade")
    assert faults(clip, mattes(clip, with_outlines(late_events(clip), shortened)))[0] == []


@family(least=2, of=2)
def test_an_address_never_shows_with_the_real_tracker(choices):
    clip = draw(choices.pick("slide", "scroll"), choices.between(0, 99))
    with tempfile.TemporaryDirectory() as folder:
        source, copy, matte = (Path(folder, f"{name}.mp4") for name in ("in", "out", "matte"))
        source.write_bytes(clip.video)
        linetrail.redact(source, copy, "email", matte=matte, engine=engine())
        assert faults(clip, decode(matte))[0] == []


def test_an_outline_may_have_grown_past_the_words_that_were_read(mattes):
    clip = draw("typed")
    *frames, track, summary = late_events(clip)
    text, polygon = clip.rows[0][0].text[:34], frames[32].lines[0].polygon
    track = replace(track, text=text, words=words(text), best_frame=32, polygon=polygon)
    assert faults(clip, mattes(clip, [*frames, track, summary]))[0] == []


def test_an_unread_line_is_hidden_whole_only_until_it_is_read(mattes):
    clip = draw("passer-by")
    events = late_events(clip)
    for index in range(3):
        unread = replace(events[index].lines[0], track_id=9)
        events[index] = replace(events[index], lines=(unread,))
    showing, lost = faults(clip, mattes(clip, events))
    assert showing == [] and 0.05 < lost < 0.1


def test_a_line_whose_words_have_no_places_is_hidden_whole(mattes):
    clip = draw("passer-by")
    events = [replace(e, words=()) if isinstance(e, Track) else e for e in late_events(clip)]
    assert faults(clip, mattes(clip, events)) == ([], pytest.approx(1))


def test_erasing_leaves_the_background_in_place_of_the_strokes(mattes, tmp_path):
    clip = draw("fade")
    assert faults(clip, mattes(clip, late_events(clip), style="erase"))[0] == []
    bare, erased = decode(clip.video)[0].bgr(), decode(tmp_path / "out.mp4")[25].bgr()
    on_strokes = clip.secret_ink[25] > 0.5
    assert np.abs(erased.astype(int) - bare)[on_strokes].mean() < 35  # the strokes differ by 170
