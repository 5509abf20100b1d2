"""No stroke of the hidden text shows on any frame, even if its track is late, and the rest does."""

from dataclasses import replace

import numpy as np
import pytest

import linetrail
from linetrail.events import FrameResult, Track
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
    assert lost < {"dissolve": 0.1, "slide": 0.25}.get(scene, 0.03)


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
