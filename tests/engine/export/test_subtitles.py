import html
from dataclasses import replace

import av
import pysubs2
import pytest

from linetrail.events import Kind
from linetrail.export import save
from tests.engine.export.records import events_of, track

DIALOGUE = [track("Where were you?", 1, 3), track("Out by the harbour.", 3, 5.2)]
CUES = [(1000, 3000, "Where were you?"), (3000, 5200, "Out by the harbour.")]


@pytest.fixture
def cues(tmp_path):
    def cues(tracks, seconds=6, name="out.srt"):
        save(events_of(tracks, seconds), tmp_path / name)
        text = (tmp_path / name).read_text("utf-8")
        found = pysubs2.SSAFile.from_string(text, format_=name[-3:])
        return [(cue.start, cue.end, cue.plaintext) for cue in found]

    return cues


@pytest.mark.parametrize("name", ["out.srt", "out.vtt"])
@pytest.mark.parametrize("y", [60, 360, 660])
def test_subtitles_are_found_wherever_they_sit(cues, name, y):
    tracks = [track(t.text, t.start, t.end, y=y) for t in DIALOGUE]
    assert cues(tracks, name=name) == CUES


def test_left_aligned_subtitles_are_found(cues):
    tracks = [track(t.text, t.start, t.end, x=80 + len(t.text) * 9) for t in DIALOGUE]
    assert cues(tracks) == CUES


def test_two_rows_are_one_cue_even_if_found_a_frame_apart(cues):
    rows = [track("it is late.", 1.04, 3.04), track("We should go,", 1, 3, y=615)]
    assert cues(rows) == [(1000, 3040, "We should go,\nit is late.")]


def test_a_smaller_translation_joins_its_cue(cues):
    rows = [
        track("我们该走了，天已经很晚了", 1, 3, y=620, height=44),
        track("Let us go", 1, 3, height=22),
    ]
    assert cues(rows) == [(1000, 3000, "我们该走了，天已经很晚了\nLet us go")]


def test_a_row_that_stays_for_two_cues_is_in_both(cues):
    rows = [track("Anna:", 1, 5, y=615), track("Hello there", 1, 3), track("Goodbye now", 3, 5)]
    assert cues(rows) == [(1000, 3000, "Anna:\nHello there"), (3000, 5000, "Anna:\nGoodbye now")]


def test_a_row_split_at_a_wide_space_is_joined(cues):
    halves = [track("come here", 1, 3, x=750), track("well then", 1, 3, x=530)]
    assert cues(halves) == [(1000, 3000, "well then come here")]


def test_a_subtitle_that_the_tracker_lost_for_a_moment_is_one_cue(cues):
    parts = [track("Where were you?", 1, 2), track("Where were you?", 2.08, 3)]
    assert cues(parts) == CUES[:1]


def test_the_briefest_subtitle_is_kept(cues):
    assert cues([*DIALOGUE, track("Oh", 5.2, 5.28)])[-1] == (5200, 5280, "Oh")


def test_a_subtitle_that_moves_to_the_top_is_kept(cues):
    assert cues([*DIALOGUE, track("Look up here", 5.2, 6, y=60)])[-1] == (
        5200,
        6000,
        "Look up here",
    )


CLUTTER = {
    "logo": [track("CHANNEL FIVE HD", 0, 6, x=1100, y=50)],
    "centred watermark": [track("www.example.org/watch", 0, 6, y=300)],
    "watermark in the subtitles' band": [track("www.example.org/watch", 0, 6, y=700)],
    "flickering watermark": [track("www.example.org/watch", t, t + 1.6, y=300) for t in (0, 2, 4)],
    "shop sign": [track("FISH AND CHIPS", 2, 4, y=600, kind=Kind.SCENE)],
    "ticker": [track("Markets closed higher on Friday", 0, 4, y=700, kind=Kind.SCROLLING)],
    "clock": [track(f"2031-04-05 12:00:0{t} PM", t, t + 1, y=30) for t in range(6)],
    "unread line": [track(None, 0, 0.8, unread=True)],
}


@pytest.mark.parametrize("name", CLUTTER)
@pytest.mark.parametrize("seconds", [6, 8])
def test_other_text_is_left_out(cues, name, seconds):
    assert cues(DIALOGUE + CLUTTER[name], seconds) == CUES


def test_a_video_with_only_a_logo_and_a_watermark_has_no_subtitles(cues):
    assert cues([track("CHANNEL FIVE", 2, 4, x=1100, y=50), track("sample copy", 0, 30)], 30) == []


@pytest.mark.parametrize(("name", "misread"), [("TVN", "IVN"), ("NOVA", "NOYA")])
def test_a_short_logo_that_is_misread_for_a_moment_is_not_dialogue(cues, name, misread):
    blink = replace(track(misread, 1.08, 1.2, x=1100), text_confidence=0.76)
    assert cues([track(name, 0, 1.08, x=1100), blink, track(name, 1.2, 2.8, x=1100)], 4) == []


def test_a_subtitle_can_fill_a_short_excerpt(cues):
    assert cues([track("Where were you?", 0, 3)], 3) == [(0, 3000, "Where were you?")]


def test_times_are_rounded_so_that_a_player_shows_the_same_frames(cues):
    first, after = 32 * 1001 / 30000, 92 * 1001 / 30000  # 1.06773 and 3.06973
    assert cues([replace(DIALOGUE[0], start=first, end=after)])[0][:2] == (1067, 3069)


MARKUP = r"<i>not</i> {\an8} a\Nb --> c &amp; d"


def test_markup_on_the_screen_is_not_markup_in_srt(cues, tmp_path):
    cues([track(MARKUP)])
    with av.open(tmp_path / "out.srt") as container:
        packet = next(container.demux())
        shown = packet.decode()[0].dialogue.decode()
    assert shown == "＜i>not＜/i> ｛\\an8｝ a＼Nb --＞ c ＆amp; d"


def test_markup_on_the_screen_is_escaped_in_webvtt(cues):
    text = cues([track("<b>this & that</b> --> more")], name="out.vtt")[0][2]
    assert "<" not in text
    assert html.unescape(text) == "<b>this & that</b> --> more"
