"""Wording that changes starts a new track, and nothing in between is taken for text."""

import cv2
import numpy as np
import pytest

from linetrail.events import Kind
from tests.engine.tracking.clips import BLACK, WIDTH, panel, plain, scenery, track, write

HEADLINE, NAME = "Harbour bridge reopens today", "Marla Quenwick"


def lower_third(text, n=0):
    picture = cv2.rectangle(scenery(1, 2 * n), (20, 205), (460, 245), (107, 48, 18), -1)
    return write(picture, text, 34, 225, 24, edge=0)


@pytest.mark.parametrize("frames", [6, 25])
@pytest.mark.parametrize("texts", [(HEADLINE, NAME), (NAME, HEADLINE), ("Gate 12", "Gate 47")])
def test_a_dissolve_gives_the_two_texts_and_no_blend(texts, frames):
    def picture(n):
        share = np.clip((n - 14) / frames, 0, 1)
        return cv2.addWeighted(
            lower_third(texts[0], n), 1 - share, lower_third(texts[1], n), share, 0
        )

    result = track(map(picture, range(34 + frames)), read=True)
    assert result.texts == list(texts)
    (first, went), (came, last) = result.spans
    assert (first, last) == (0, 33 + frames)
    assert 14 <= went < came <= 15 + frames


@pytest.mark.parametrize("start", range(10, 15))
def test_a_longer_line_that_dissolves_in_is_new_whichever_of_its_frames_is_examined(start):
    def picture(n):
        share = np.interp(n - start, [-1, 0, 3, 6], [0, 0.3, 0.6, 1])
        old = np.interp(n - start, [0, 6], [1, 0])
        bar = lower_third("").astype(float)
        inks = old * (lower_third(NAME) - bar), share * (lower_third(HEADLINE) - bar)
        return (bar + np.maximum(*inks)).astype(np.uint8)

    assert track(map(picture, range(36)), read=True).texts == [NAME, HEADLINE]


@pytest.mark.parametrize("speed", [14, 60])
def test_a_wipe_gives_the_two_texts_and_no_mix(speed):
    texts = HEADLINE, "Storm delays the northern ferry"

    def picture(n):
        shown, edge = lower_third(texts[0], n), max(speed * (n - 14), 0)
        shown[:, :edge] = lower_third(texts[1], n)[:, :edge]
        return shown

    assert track(map(picture, range(34 + WIDTH // speed)), read=True).texts == list(texts)


def test_names_that_replace_each_other_on_one_bar_are_one_track_each():
    names = [NAME, "Tobin Brastow", "Yusra Fenmarsh"]
    result = track((lower_third(names[n // 12], n) for n in range(36)), read=True)
    assert (result.texts, result.spans) == (names, [(0, 11), (12, 23), (24, 35)])


def test_a_caption_that_is_switched_off_and_on_again_is_two_tracks():
    pictures = (write(scenery(1, n), "" if 12 <= n < 17 else "Hello?", 200, 230) for n in range(30))
    assert track(pictures).spans == [(0, 11), (17, 29)]


def test_a_line_is_not_reported_on_the_frames_of_a_blink_between_two_examined_frames():
    pictures = (
        write(scenery(1), "" if n in (12, 13) else "Hello there", 160, 230) for n in range(25)
    )
    result = track(pictures)
    assert result.spans == [(0, 24)]
    assert set(range(25)) - set(result.lines(result.tracks[0])) == {12, 13}


def test_a_number_that_changes_on_every_frame_of_a_time_lapse_gives_every_value():
    values = [f"Day {n}" for n in range(123, 129)]
    pictures = (write(scenery(n % 4), value, 40, 40) for n, value in enumerate(values))
    result = track(pictures, rate=1, read=True)
    assert (result.texts, result.spans) == (values, [(n, n) for n in range(6)])


def test_each_row_of_a_slide_that_builds_up_starts_on_its_frame():
    rows = ["Autumn Review", "1. We found a map", "2. They saw a heron"]

    def picture(n):
        slide = plain(250)
        for row, text in enumerate(rows[: 1 + n // 13]):
            slide = write(slide, text, 40, 50 + 50 * row, 24, BLACK, 0)
        return slide

    result = track(map(picture, range(39)), read=True)
    assert (result.texts, result.spans) == (rows, [(0, 38), (13, 38), (26, 38)])


def test_each_value_of_a_seven_segment_display_is_one_track():
    bars = {
        "a": (3, 0, 21, 4), "b": (20, 4, 24, 20), "c": (20, 23, 24, 39), "d": (3, 39, 21, 43),
        "e": (0, 23, 4, 39), "f": (0, 4, 4, 20), "g": (3, 19, 21, 23),
    }  # fmt: skip
    lit = {"0": "abcdef", "2": "abdeg", "5": "acdfg", "6": "acdefg", "8": "abcdefg"}
    values = ["205", "206", "208"]

    def picture(n):
        display = cv2.rectangle(scenery(1), (170, 100), (300, 175), (156, 181, 169), -1)
        for place, digit in enumerate(values[n // 10]):
            for bar in lit[digit]:
                corners = np.reshape(bars[bar], (2, 2)) + np.array([187 + 35 * place, 116])
                cv2.rectangle(display, *corners.tolist(), (27, 33, 27), -1)
        return display

    result = track(map(picture, range(30)), read=True)
    assert (result.texts, result.spans) == (values, [(0, 9), (10, 19), (20, 29)])


def score_bug(n, papers):
    picture, x = scenery(2, 2 * n), 60
    for text, paper in zip([f"37:{14 + n // 15}", "HAR", "LIVE"], papers, strict=True):
        picture, x = panel(
            picture, text, x, 40, ink=BLACK if min(paper) > 200 else (255,) * 3, paper=paper
        )
    return picture


@pytest.mark.parametrize(
    "papers",
    [[(31, 24, 20), (228, 233, 233), (37, 24, 176)], [(31, 24, 20), (31, 24, 20), (37, 24, 176)]],
    ids=["a panel each", "two on one panel"],
)
def test_a_clock_a_team_and_a_tab_that_touch_are_tracks_of_their_own(papers):
    result = track((score_bug(n, papers) for n in range(45)), read=True)
    assert sorted(zip(result.texts, result.spans, strict=True)) == [
        ("37:14", (0, 14)),
        ("37:15", (15, 29)),
        ("37:16", (30, 44)),
        ("HAR", (0, 44)),
        ("LIVE", (0, 44)),
    ]


def test_a_clocks_tracks_have_one_kind_though_something_passes_behind_only_one():
    def picture(n):
        ground = scenery(1)
        if 20 <= n < 30:
            ground[:80, 8 * n + 100 : 8 * n + 220] = scenery(3, 9 * n)[:80, :120]
        return write(ground, f"12:47:{20 + n // 10}", 300, 30, 22)

    assert [found.kind for found in track(map(picture, range(50))).tracks] == [Kind.FIXED] * 5


def test_a_moving_line_whose_last_word_changes_is_not_taken_to_be_covered():
    def picture(n):
        text = "river market morning" if n < 12 else "river market garden"
        return write(plain(180), text, 60 + n, 170 - 2 * n, 26, (0, 0, 0), edge=0)

    assert track(map(picture, range(24))).spans == [(0, 11), (12, 23)]


def test_a_dark_spot_that_passes_behind_the_letters_changes_none():
    def picture(n):
        ground = cv2.ellipse(plain(140), (60 + 3 * n, 136), (7, 14), 0, 0, 360, 0, -1)
        ground = cv2.GaussianBlur(ground, (0, 0), 1)
        return write(ground, "NORTH MARKET", 50, 136, fill=(0, 255, 255))

    assert track(map(picture, range(32))).spans == [(0, 31)]


@pytest.mark.parametrize(("size", "rest"), [(26, 112), (30, 120)])
def test_a_line_that_only_looks_different_is_not_parted(size, rest):
    def picture(n):
        first = write(plain(), "Gate", 40, 140, 28 if n < 12 else size)
        return write(first, "twelve is open", rest, 140)

    result = track(map(picture, range(30)), read=True)
    assert (result.texts, result.spans) == (["Gate twelve is open"], [(0, 29)])
