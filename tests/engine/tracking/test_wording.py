"""Wording that changes starts a new track, and nothing in between is taken for text."""

import cv2
import numpy as np

from linetrail.events import Kind
from tests.engine.tracking.clips import (
    BLACK,
    WHITE,
    WIDTH,
    font,
    noisy,
    panel,
    plain,
    scenery,
    track,
    write,
)
from tests.engine.tracking.families import family


def lower_third(text, n=0):
    picture = cv2.rectangle(scenery(1, 2 * n), (20, 205), (460, 245), (107, 48, 18), -1)
    return write(picture, text, 34, 225, 24, edge=0)


def assert_change(texts, draw, picture):
    """`picture(text, n)` shows the first text and then the second."""
    at = draw.between(7, 12)
    result = track((picture(texts[n >= at], n) for n in range(at + 8)), read=True)
    assert (result.texts, result.spans) == (list(texts), [(0, at - 1), (at, at + 7)])


@family(12, of=12)
def test_one_changed_digit_splits_the_track_on_its_frame(draw):
    digits, speed, size = draw.rng.permutation(10), draw.pick(0, 5), draw.between(18, 30)
    texts = [f"Gate 1{digit} open" for digit in digits[:2]]
    assert_change(
        texts, draw, lambda text, n: write(scenery(draw.ground, speed * n), text, 140, 230, size)
    )


@family(6, of=6)
def test_a_changed_sign_splits_the_track_on_its_frame(draw):
    value = f"{draw.between(2, 39)}.{draw.between(2, 9)}"
    texts = [value, f"-{value}"][:: draw.pick(1, -1)]
    assert_change(
        texts, draw, lambda t, _: write(plain(), t, 300 - font(28).getlength(t), 90, edge=0)
    )


@family(7, of=8)
def test_words_added_or_removed_at_once_make_a_new_track(draw):
    first, more = draw.phrases(2)
    texts = draw.pick((first, f"{first} {more.lower()}"), ("Gate 1", f"Gate 1{draw.between(2, 9)}"))
    share = draw.pick(0, 0.5)

    def picture(text, _):
        return write(
            scenery(draw.ground), text, 40 + share * (400 - font(24).getlength(text)), 230, 24
        )

    assert_change(texts[:: draw.pick(1, -1)], draw, picture)


@family(6, of=6)
def test_a_centred_caption_that_shifts_as_one_word_changes_splits_on_its_frame(draw):
    words = draw.phrase(5).lower().split()
    changed = [*words[:4]]
    changed[draw.between(0, 3)] = words[4]
    texts = " ".join(words[:4]), " ".join(changed)
    assert_change(
        texts, draw, lambda t, n: write(scenery(1, n), t, 240 - font(24).getlength(t) / 2, 230, 24)
    )


@family(4, of=4)
def test_words_that_change_with_the_contrast_at_a_cut_split_the_track(draw):
    texts = [f"GATE {number} OPEN" for number in draw.rng.choice(range(22, 99), 2, replace=False)]
    grounds = dict(zip(texts, draw.rng.permutation([180, 20]), strict=True))
    assert_change(texts, draw, lambda text, _: write(plain(grounds[text]), text, 90, 230, edge=0))


@family(3, of=4)
def test_a_moving_line_whose_last_word_changes_is_two_tracks(draw):
    *words, one, other = draw.phrase(4).lower().split()
    texts = [" ".join([*words, last]) for last in (one, other)]
    assert_change(texts, draw, lambda t, n: write(plain(180), t, 60 + n, 170 - 2 * n, 26, BLACK, 0))


@family(3, of=3)
def test_a_caption_that_returns_after_another_is_a_new_track(draw):
    texts = draw.phrases(2)
    result = track(write(scenery(draw.ground), texts[n // 8 % 2], 140, 230) for n in range(24))
    assert result.spans == [(0, 7), (8, 15), (16, 23)]


@family(5, of=6)
def test_a_title_that_is_typed_out_is_one_track(draw):
    title, rate = draw.phrase(4) + ".", draw.pick(0.8, 1, 1.5)
    typed = (title[: 1 + int(n * rate)] for n in range(round(len(title) / rate) + 15))
    pictures = (write(scenery(draw.ground, n), text, 30, 200, 24) for n, text in enumerate(typed))
    assert track(pictures, read=True).texts == [title]


@family(6, of=8)
def test_a_dissolve_gives_the_two_texts_and_no_blend(draw):
    texts = draw.phrases(2, 3)
    start, frames = draw.between(10, 14), draw.pick(6, 6, 12, 25)

    def picture(n):
        share = np.clip((n - start) / frames, 0, 1)
        old, new = (lower_third(text, n) for text in texts)
        return cv2.addWeighted(old, 1 - share, new, share, 0)

    result = track(map(picture, range(start + frames + 15)), read=True)
    assert result.texts == texts
    assert start <= result.spans[0][1] < result.spans[1][0] <= start + frames + 1


@family(3, of=4)
def test_a_wipe_gives_the_two_texts_and_no_mix(draw):
    texts, speed = draw.phrases(2, 4), draw.between(14, 60)

    def picture(n):
        shown, edge = lower_third(texts[0], n), max(speed * (n - 14), 0)
        shown[:, :edge] = lower_third(texts[1], n)[:, :edge]
        return shown

    assert track(map(picture, range(28 + WIDTH // speed)), read=True).texts == texts


@family(3, of=3)
def test_every_change_of_a_small_clock_in_a_still_scene_is_seen(draw):
    size, first = draw.between(14, 22), draw.between(0, 50)
    times = (f"12:47:{first + n // 6:02}" for n in range(48))
    pictures = (write(scenery(draw.ground), time, 360, 24, size, edge=1) for time in times)
    result = track(noisy(picture, 2, n) for n, picture in enumerate(pictures))
    assert result.spans == [(n, n + 5) for n in range(0, 48, 6)]


@family(2, of=3)
def test_a_counter_that_changes_on_every_frame_is_followed_and_gives_no_false_value(draw):
    first = draw.between(100, 800)
    values = [str(first + min(n, 50)) for n in range(65)]
    result = track((write(scenery(draw.ground), v, 60, 40, 22) for v in values), read=True)
    assert sum(bool(frame.lines) for frame in result.frames) >= 52
    for found in (found for found in result.tracks if found.text):
        assert found.text in values[found.first_frame : found.last_frame + 1]
        assert found.text == values[-1] or found.last_frame - found.first_frame < 3
    assert values[-1] in result.texts


@family(2, of=2)
def test_a_number_that_changes_on_every_frame_of_a_time_lapse_gives_every_value(draw):
    values = [f"Day {n}" for n in np.arange(6) + draw.between(100, 900)]
    pictures = (write(scenery(n % 4), value, 40, 40) for n, value in enumerate(values))
    result = track(pictures, rate=1, read=True)
    assert (result.texts, result.spans) == (values, [(n, n) for n in range(6)])


@family(2, of=2)
def test_each_row_of_a_slide_that_builds_up_starts_on_its_frame(draw):
    rows, pace = draw.phrases(3), draw.between(8, 13)

    def picture(n):
        slide = plain(250)
        for row, text in enumerate(rows[: 1 + n // pace]):
            slide = write(slide, text, 40, 50 + 50 * row, 24, BLACK, 0)
        return slide

    result = track(map(picture, range(39 * pace // 13)), read=True)
    assert (result.texts, result.spans) == (rows, [(n * pace, 3 * pace - 1) for n in range(3)])


@family(4, of=4)
def test_each_value_of_a_seven_segment_display_is_one_track(draw):
    bars = {
        "a": (3, 0, 21, 4), "b": (20, 4, 24, 20), "c": (20, 23, 24, 39), "d": (3, 39, 21, 43),
        "e": (0, 23, 4, 39), "f": (0, 4, 4, 20), "g": (3, 19, 21, 23),
    }  # fmt: skip
    lit = {"0": "abcdef", "2": "abdeg", "3": "abcdg", "5": "acdfg", "6": "acdefg", "8": "abcdefg"}
    values = [f"20{digit}" for digit in draw.rng.permutation(list(lit))[:3]]

    def picture(n):
        display = cv2.rectangle(scenery(1), (170, 100), (300, 175), (156, 181, 169), -1)
        for place, digit in enumerate(values[n // 10]):
            for bar in lit[digit]:
                corners = np.reshape(bars[bar], (2, 2)) + np.array([187 + 35 * place, 116])
                cv2.rectangle(display, *corners.tolist(), (27, 33, 27), -1)
        return display

    result = track(map(picture, range(30)), read=True)
    assert (result.texts, result.spans) == (values, [(0, 9), (10, 19), (20, 29)])


DARK, LIGHT, RED = (31, 24, 20), (228, 233, 233), (37, 24, 176)


def score_bug(draw, papers):
    """Its tracks, its clock's values and its team."""
    team, first = draw.pick("HAR", "KES", "FEN"), draw.between(10, 50)
    clocks = [f"37:{first + n}" for n in range(3)]

    def picture(n):
        shown, x = scenery(draw.ground, 2 * n), 60
        for text, paper in zip([clocks[n // 12], team, "NEWS"], papers, strict=True):
            ink = BLACK if paper is LIGHT else WHITE
            shown, x = panel(shown, text, x, 40, ink=ink, paper=paper)
        return shown

    result = track(map(picture, range(36)), read=True)
    return dict(zip(result.texts, result.spans, strict=True)), clocks, team


@family(3, of=3)
def test_a_clock_a_team_and_a_tab_on_their_own_panels_are_tracks_of_their_own(draw):
    spans, clocks, team = score_bug(draw, (DARK, LIGHT, RED))
    ticks = {clock: (12 * n, 12 * n + 11) for n, clock in enumerate(clocks)}
    assert spans == ticks | {team: (0, 35), "NEWS": (0, 35)}


@family(4, of=4)
def test_a_clock_and_a_team_on_one_panel_are_two_tracks_once_the_clock_changes(draw):
    spans, clocks, team = score_bug(draw, (DARK, DARK, RED))
    assert [spans.get(clock) for clock in clocks[1:]] == [(12, 23), (24, 35)]
    assert spans.get(team) in ((0, 35), (12, 35))


@family(2, of=2)
def test_a_clocks_tracks_have_one_kind_though_something_passes_behind_only_one(draw):
    def picture(n):
        ground = scenery(draw.ground)
        if 20 <= n < 30:
            ground[:80, 8 * n + 100 : 8 * n + 220] = scenery(3, 9 * n)[:80, :120]
        return write(ground, f"12:47:{20 + n // 10}", 300, 30, 22)

    assert [found.kind for found in track(map(picture, range(50))).tracks] == [Kind.FIXED] * 5


@family(3, of=3)
def test_a_highlighted_word_stays_in_its_line(draw):
    text = draw.phrase(3)
    before, word, _ = text.split()
    left, right = (60 + round(font(28).getlength(t)) for t in (f"{before} ", f"{before} {word}"))
    page = cv2.rectangle(plain(), (left, 112), (right, 148), (110, 110, 110), -1)
    texts = track([write(page, text, 60, 130, edge=0)] * 8, read=True).texts
    assert [str(found).replace(" ", "") for found in texts] == [text.replace(" ", "")]
