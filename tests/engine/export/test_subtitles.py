import html
import math
import re
from dataclasses import replace

import av
import pysubs2
import pytest

from linetrail.events import Kind, Sighting, Track
from linetrail.export import save
from tests.engine.export.records import track
from tests.engine.text.scenes import column, filmed, sighted

DIALOGUE = [track("Where were you?", 1, 3), track("Out by the harbour.", 3, 5.2)]
CUES = [(1000, 3000, "Where were you?"), (3000, 5200, "Out by the harbour.")]


@pytest.fixture
def cues(tmp_path):
    def cues(tracks, seconds=6, name="out.srt", all_cues=False, **motion):
        save(sighted(filmed(tracks, seconds, **motion)), tmp_path / name, all_cues=all_cues)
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
    "sign in a pause": [track("Ferry Tickets", 5.3, 6, 300, 200, kind=Kind.UNKNOWN)],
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


NO_SUBTITLES = {
    "a notice throughout": [track("For review only", 0, 30)],
    "signs in still shots": [
        track(text, 4 * n, 4 * n + 3, 200 + 60 * n, 200 + 120 * n, kind=Kind.UNKNOWN)
        for n, text in enumerate(["Ferry Tickets", "Fish Market", "Open daily"])
    ],
}


@pytest.mark.parametrize("name", NO_SUBTITLES)
def test_a_video_without_subtitles_gets_no_cues(cues, name):
    assert cues(NO_SUBTITLES[name], 30) == []


def test_credits_that_barely_begin_to_roll_are_no_roll_up_caption(cues):
    rows = [
        track(name, 4, 6, y=600 + 45 * n) for n, name in enumerate(["Ada Quill", "Tobin Marsh"])
    ]
    assert cues(rows, motion=lambda _, time: (0, -80 * (time - 4))) == []


def test_a_subtitle_can_fill_a_short_excerpt(cues):
    assert cues([track("Where were you?", 0, 3)], 3) == [(0, 3000, "Where were you?")]


def test_times_are_rounded_so_that_a_player_shows_the_same_frames(cues):
    first, after = 32 * 1001 / 30000, 92 * 1001 / 30000  # 1.06773 and 3.06973
    assert cues([replace(DIALOGUE[0], start=first, end=after)])[0][:2] == (1060, 3060)


def texts(found):
    return [text for _, _, text in found]


def spoken(lines, length=1.6, gap=0.4, **where):
    starts = [0.4 + n * (length + gap) for n in range(len(lines))]
    return [track(text, t, t + length, **where) for text, t in zip(lines, starts, strict=True)]


SPEECH = ["Where were you", "Out by the harbour", "At this hour", "The boat was late", "Again"]


def test_cues_beside_each_speaker_are_all_there(cues):
    lines = [*SPEECH[:4], "Again?"]  # one bare word out there could as well be a sign
    places = [(300, 200), (950, 420), (420, 560), (1000, 150), (250, 380)]
    kinds = [Kind.FIXED, *[Kind.UNKNOWN] * 4]
    tracks = [
        track(t.text, t.start, t.end, *place, kind=kind)
        for t, place, kind in zip(spoken(lines), places, kinds, strict=True)
    ]
    assert texts(cues(tracks, 11)) == lines


def test_two_voices_in_different_places_are_a_cue_each(cues):
    found = cues([*DIALOGUE, track("Over here!", 2, 4, y=60)])
    assert found == [CUES[0], (2000, 4000, "Over here!"), CUES[1]]


def test_a_conversation_in_another_size_and_lane_is_kept(cues):
    later = [
        track(text, 11 + 2 * n, 12.6 + 2 * n, y=500, height=20) for n, text in enumerate(SPEECH[:3])
    ]
    assert texts(cues([*spoken(SPEECH), *later], 17)) == [*SPEECH, *SPEECH[:3]]


def test_words_that_come_one_at_a_time_are_cues(cues):
    words = ["talk", "about", "other", "news"]
    assert texts(cues(spoken(words, 0.32, 0))) == words


def tilted(upright, slope):
    x, y = upright.centre_line[0]
    return replace(
        upright,
        polygon=tuple((a - slope * (b - y), b + slope * (a - x)) for a, b in upright.polygon),
    )


ODD_CUES = {
    "off to one side": [track("Anna", 5.4, 6, x=300, kind=Kind.UNKNOWN)],
    "two short rows": [
        track(t, 5.4, 6, y=y, kind=Kind.UNKNOWN) for t, y in (("Oh", 615), ("no", 660))
    ],
    "four rows": [
        track(f"and row {n} too", 5.4, 6, y=y) for n, y in enumerate((490, 535, 580, 625))
    ],
    "halves far apart": [track("Hello", 5.4, 6, x=400), track("there", 5.4, 6, x=880)],
    "one askew sign": [tilted(track("Oh", 5.4, 6), 0.45)],
}


@pytest.mark.parametrize("name", ODD_CUES)
def test_a_cue_of_an_odd_shape_is_one_cue(cues, name):
    rows = ODD_CUES[name]
    assert cues(DIALOGUE + rows) == [*CUES, (5400, 6000, "\n".join(row.text for row in rows))]


def test_a_pause_under_a_row_that_stays_is_no_cue(cues):
    rows = [track("Anna:", 1, 5, y=615), track("Hello there", 1, 3), track("Goodbye now", 3.08, 5)]
    assert texts(cues(rows)) == ["Anna:\nHello there", "Anna:\nGoodbye now"]


def test_centred_dialogue_is_kept_beside_wordier_headlines(cues):
    news = ["Storm closes the harbour for a week", "Council votes on the new ferry line"]
    headlines = [track(t, 3 * n, 3 * n + 3, 420, 200, 22) for n, t in enumerate(news)]
    assert cues([*DIALOGUE, *headlines]) == CUES


def test_cues_in_a_column_are_found(cues):
    lines = ["山上的雪还没有化", "这条路通向海边"]
    assert texts(cues([column(lines[0], 90, 1, 3), column(lines[1], 90, 3.2, 5)])) == lines


def test_each_row_of_a_roll_up_caption_comes_once(cues):
    rows = [
        track(text, 1 + n * 2, min(5 + n * 2, 11), x=90 + 9 * len(text), kind=Kind.SCROLLING)
        for n, text in enumerate(SPEECH)
    ]
    found = cues(rows, 12, motion=lambda t, time: (0, -45 * min(max(time - t.start - 2, 0) * 4, 1)))
    assert found == [(1000 + n * 2000, 3000 + n * 2000, text) for n, text in enumerate(SPEECH)]


def test_a_long_lived_caption_that_builds_up_is_one_cue(cues):
    lines = "How to stretch the neck", "and go slowly as you do it"
    rows = [track(lines[0], 1, 26, 300, 200), track(lines[1], 4, 26, 327, 250)]
    assert cues(rows, 34) == [(1000, 26000, "\n".join(lines))]


def test_cues_that_slide_in_are_found(cues):
    def sliding(track, time):
        return -300 * max(0.3 - (time - track.start), 0), 0

    assert cues(DIALOGUE, motion=sliding) == CUES


def test_a_repeated_cue_stays_repeated(cues):
    assert texts(cues(spoken(["Push!"] * 3, 0.8, 0.2))) == ["Push!"] * 3


def test_cues_that_differ_only_in_a_number_are_no_watermark(cues):
    steps = [f"This is exercise {n} of 6" for n in range(1, 7)]
    assert texts(cues(spoken(steps, 2, 0), 13)) == steps


def test_ruby_is_left_out(cues):
    rows = [track("明日は学校で会いましょう"), track("あした", x=560, y=628, height=16)]
    assert texts(cues(rows)) == ["明日は学校で会いましょう"]


def test_a_credit_in_the_subtitles_row_adds_no_letters(cues):
    tracks = [*spoken(SPEECH), track("Subs by Vale", 0, 10, x=330)]
    assert texts(cues(tracks, 10)) == SPEECH


def test_a_sign_in_a_still_shot_is_no_cue(cues):
    sign = track("Ferry Tickets", 2.3, 6.1, y=200, kind=Kind.UNKNOWN)
    assert texts(cues([*spoken(SPEECH), sign], 11)) == SPEECH


def test_slides_give_no_cue_and_lose_none(cues):
    slides = [
        track(f"{title} point number {n}", start, start + 5, y=80 + 110 * n, kind=Kind.UNKNOWN)
        for title, start in (("Autumn", 0), ("Spring", 5))
        for n in range(4)
    ]
    assert cues(slides, 10) == []
    assert texts(cues([*slides, *spoken(SPEECH)], 10)) == SPEECH


def test_a_slides_last_row_just_above_the_subtitles_is_no_cue(cues):
    slide = [track(f"Point number {n}", 0, 5, y=270 + 110 * n, kind=Kind.UNKNOWN) for n in range(4)]
    assert texts(cues([*slide, *spoken(SPEECH)], 11)) == SPEECH


def test_all_of_the_text_of_a_chosen_region_is_cues(cues):
    tracks = [track("12:04", 0, 30, x=1100, y=50), track("EXIT", 31, 33, kind=Kind.SCENE)]
    assert texts(cues(tracks, 34, all_cues=True)) == ["12:04", "EXIT"]


def test_what_may_have_been_a_cue_is_not_left_out_silently(cues, caplog):
    title = track("Ada Quill", 1, 5, x=200, y=400, height=70)
    assert cues([*DIALOGUE, title, track(None, 5.3, 6, unread=True)]) == CUES
    unread, other = caplog.messages
    assert "could not be read (1, from 5.3 s)" in unread
    assert '"Ada Quill"' in other and "--region" in other


def test_a_time_that_changes_under_a_steady_heading_is_a_new_cue(cues):
    heading = track("Night train to the coast", 5.4, 9.4, y=615)
    times = [track("Departs 10:45", 5.4, 8.2), track("Departs 10:55", 8.2, 9.4)]
    assert cues([*DIALOGUE, heading, *times], 10)[2:] == [
        (5400, 8200, "Night train to the coast\nDeparts 10:45"),
        (8200, 9400, "Night train to the coast\nDeparts 10:55"),
    ]


def test_a_web_address_among_the_cues_is_a_cue(cues):
    lines = ["You can book online.", "www.example.org/ferry", "Or ask at the desk."]
    assert texts(cues(spoken(lines), 7)) == lines


def test_ass_has_each_cue_at_its_place(cues, tmp_path):
    assert cues([*DIALOGUE, track("Over here!", 2, 4, y=60)], name="out.ass")[::2] == CUES
    written = pysubs2.load(tmp_path / "out.ass")
    assert (written.info["PlayResX"], written.info["PlayResY"]) == ("1280", "720")
    assert [re.search(r"pos\((.*)\)", cue.text)[1] for cue in written] == [
        "640,660",
        "640,60",
        "640,660",
    ]


@pytest.mark.parametrize("rate", [24000 / 1001, 30000 / 1001, 60, 240])
def test_times_select_the_same_frames_also_in_hundredths(rate, tmp_path):
    spans = [(round(1.3 * n * rate) + 7, round((1.3 * n + 1) * rate)) for n in range(len(SPEECH))]
    tracks = [
        replace(track(text, a / rate, b / rate, id=n), first_frame=a, last_frame=b - 1)
        for n, (text, (a, b)) in enumerate(zip(SPEECH, spans, strict=True))
    ]
    save(tracks, tmp_path / "out.srt", all_cues=True)
    written = pysubs2.load(tmp_path / "out.srt")
    if rate <= 100:
        written = pysubs2.SSAFile.from_string(written.to_string("ass"))
    frames = [tuple(math.ceil(ms / 1000 * rate - 1e-6) for ms in (c.start, c.end)) for c in written]
    assert frames == spans


def test_cues_need_only_the_sightings(tmp_path):
    save([e for e in sighted(filmed(DIALOGUE, 6)) if isinstance(e, Sighting)], tmp_path / "out.srt")
    assert [(c.start, c.end, c.text) for c in pysubs2.load(tmp_path / "out.srt")] == CUES


def test_a_stream_that_breaks_off_before_its_last_sighting_keeps_that_cue(tmp_path):
    events = sighted(filmed(DIALOGUE, 6))
    last = max(i for i, event in enumerate(events) if isinstance(event, Track))
    save(events[: last + 1], tmp_path / "out.srt")
    assert [(c.start, c.end, c.text) for c in pysubs2.load(tmp_path / "out.srt")] == CUES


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
