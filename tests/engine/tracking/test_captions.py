import cv2
import numpy as np
import pytest

from linetrail.events import Kind
from tests.engine.tracking.clips import BLACK, WHITE, font, noisy, plain, scenery, track, write


def test_caption_keeps_its_id_across_cuts():
    shots = [scenery(1), plain(245), scenery(2), plain(5), scenery(3)]
    result = track(write(shots[n // 8], "Meet me at the harbour", 80, 230) for n in range(40))
    assert result.spans == [(0, 39)]
    assert len(result.lines(result.tracks[0])) == 40
    assert result.tracks[0].kind is Kind.FIXED


def test_caption_first_seen_on_white_keeps_its_id_on_black():
    result = track(write(plain(250 if n < 8 else 5), "Meet me there", 80, 230) for n in range(16))
    assert result.spans == [(0, 15)]


def test_caption_keeps_its_id_through_noise_and_jitter():
    jitter = np.random.default_rng(0).integers(-2, 3, (40, 2))
    result = track(
        noisy(write(scenery(1), "Meet me at the harbour", 80 + x, 230 + y), 12, n)
        for n, (x, y) in enumerate(jitter)
    )
    assert result.spans == [(0, 39)]
    assert len(result.lines(result.tracks[0])) == 40


@pytest.mark.parametrize("edge", [0, 2], ids=["bare", "outlined"])
def test_background_rushing_behind_a_caption_does_not_split_it(edge):
    result = track(
        write(scenery(4, 11 * n - 200, 3 * n), "Gate 12 open", 140, 230, edge=edge)
        for n in range(40)
    )
    assert result.spans == [(0, 39)]
    assert result.tracks[0].kind is Kind.FIXED


@pytest.mark.parametrize("speed", [0, 5], ids=["still", "panning"])
@pytest.mark.parametrize(("old", "new"), [(12, 13), (15, 16), (13, 18), (18, 19), (10, 18)])
def test_one_changed_digit_splits_the_track_on_its_frame(old, new, speed):
    result = track(
        write(scenery(1, speed * n), f"Gate {old if n < 7 else new} open", 140, 230)
        for n in range(14)
    )
    assert result.spans == [(0, 6), (7, 13)]


def test_a_digit_that_changes_on_a_cut_splits_the_track():
    result = track(
        write(scenery(1 + (n > 8)), f"Gate {12 + (n > 8)} open", 140, 230) for n in range(18)
    )
    assert result.spans == [(0, 8), (9, 17)]


@pytest.mark.parametrize(
    "texts",
    [
        ("Where were you", "Where were you last night"),
        ("Come back tomorrow", "Come back"),
        ("Gate 1", "Gate 12"),
        ("Gate 21", "Gate 2"),
    ],
)
def test_words_added_or_removed_make_a_new_track(texts):
    result = track(write(scenery(1), texts[n > 11], 60, 230) for n in range(24))
    assert result.spans == [(0, 11), (12, 23)]


def test_a_title_that_is_typed_out_is_one_track():
    title = "Breaking news tonight"
    result = track(write(plain(), title[: 4 + n], 60, 230) for n in range(30))
    assert result.spans == [(0, 29)]
    assert result.lines(result.tracks[0])[29].box[2] > 320


def test_a_caption_that_returns_after_another_is_a_new_track():
    texts = ["Who is there", "Only the wind", "Who is there"]
    result = track(write(scenery(1), texts[n // 8], 140, 230) for n in range(24))
    assert result.spans == [(0, 7), (8, 15), (16, 23)]


@pytest.mark.parametrize("speed", [0, 3], ids=["still", "panning"])
def test_caption_that_fades_in_and_out_is_one_track(speed):
    opacities = np.interp(range(60), [5, 20, 35, 50], [0, 1, 1, 0])
    result = track(
        write(scenery(2, speed * n), "The next morning", 120, 140, opacity=opacity)
        for n, opacity in enumerate(opacities)
    )
    [(first, last)] = result.spans
    assert 5 < first <= 11
    assert 44 <= last < 50


@pytest.mark.parametrize("size", [14, 22])
def test_every_change_of_a_small_clock_in_a_still_scene_is_seen(size):
    result = track(
        noisy(write(scenery(3), f"12:47:{n // 6 + 3:02}", 360, 24, size, edge=1), 2, n)
        for n in range(66)
    )
    assert result.spans == [(n, n + 5) for n in range(0, 66, 6)]


def test_text_that_differs_from_its_board_only_in_colour_is_timed_exactly():
    board = plain()
    board[:] = (0, 130, 0)
    lettered = write(board, "SUMMER SALE", 100, 140, 40, fill=(0, 0, 255), edge=0)
    assert track(lettered if 7 <= n <= 15 else board for n in range(22)).spans == [(7, 15)]


@pytest.mark.parametrize("grounds", [(205, 20), (20, 205)], ids=["darker", "lighter"])
@pytest.mark.parametrize("texts", [("GATE 12 OPEN", "GATE 47 OPEN"), ("A NEW DAWN", "A RED BARN")])
def test_bare_words_that_change_with_the_contrast_at_a_cut_split_the_track(texts, grounds):
    result = track(write(plain(grounds[n > 8]), texts[n > 8], 90, 230, edge=0) for n in range(18))
    assert result.spans == [(0, 8), (9, 17)]


def test_bare_lettering_that_fades_over_a_moving_picture_is_one_track():
    opacities = np.interp(range(24), [8, 18], [1, 0])
    result = track(
        write(scenery(2, 5 * n - 100), "The Harbour Trust presents", 60, 140, 20, BLACK, 0, o)
        for n, o in enumerate(opacities)
    )
    [(first, last)] = result.spans
    assert first == 0 and 15 <= last < 18


@pytest.mark.parametrize("cut", [False, True], ids=["in a shot", "at a cut to white"])
@pytest.mark.parametrize(
    "texts",
    [
        ("You come here it said", "You come here it will"),
        ("This way back there", "Not way back there"),
        ("Then it is home again", "Then it is never again"),
    ],
)
def test_a_centred_caption_that_shifts_as_one_word_changes_splits_on_its_frame(texts, cut):
    def picture(is_second, n):
        ground = scenery(2, 3 * n) // 4 + 190 if cut and is_second else scenery(1, 3 * n)
        return write(
            ground, texts[is_second], 240 - font(24).getlength(texts[is_second]) / 2, 230, 24
        )

    assert track(picture(n > 8, n) for n in range(20)).spans == [(0, 8), (9, 19)]


@pytest.mark.parametrize("wiped", [False, True], ids=["at once", "wiped off"])
def test_a_short_caption_in_the_place_of_a_long_one_starts_on_its_frame(wiped):
    def picture(n):
        shown = write(scenery(1), "Did you see where the ferry went", 30, 230)
        edge = 480 - 80 * (n - 6) if wiped else 480
        shown[:, max(edge, 0) :] = scenery(1)[:, max(edge, 0) :]
        return shown if n < 12 else write(scenery(1), "No idea", 190, 230)

    assert track(map(picture, range(24))).spans[1:] == [(12, 23)]


def test_a_caption_that_returns_after_a_second_is_a_new_track():
    shown = write(scenery(1), "Who is there", 140, 230)
    assert track(scenery(1) if 8 <= n < 33 else shown for n in range(40)).spans == [
        (0, 7),
        (33, 39),
    ]


def test_a_centred_caption_that_loses_its_last_word_is_a_new_track():
    def picture(text):
        return write(scenery(1), text, 240 - font(28).getlength(text) / 2, 230)

    pictures = [picture("Come back here now")] * 12 + [picture("Come back here")] * 12
    assert track(pictures).spans == [(0, 11), (12, 23)]


@pytest.mark.parametrize("rate", [1, 1.5])
def test_a_typed_sentence_is_read_with_its_last_mark(rate):
    sentence = "They hid the parcel by the gate."
    typed = (write(scenery(1, n), sentence[: 1 + int(n * rate)], 30, 200, 24) for n in range(70))
    assert track(typed, read=True).texts == [sentence]


@pytest.mark.parametrize(
    ("text", "dash"), [("The gate is shut", (70, 92)), ("ROLL CALL", (76, 88))]
)
def test_an_outline_takes_in_a_dash_before_its_words(text, dash):
    picture = write(plain(), text, 100, 140)
    cv2.rectangle(picture, (dash[0], 141), (dash[1], 143), WHITE, -1)
    (line,) = track([picture] * 3).frames[0].lines
    assert line.box[0] == pytest.approx(dash[0], abs=2)


def test_a_row_that_rises_from_behind_a_bar_is_drawn_again_when_it_stops():
    def picture(n):
        y, row = max(151 - n, 133), plain()
        if n >= 3:
            row = cv2.circle(write(row, "ROLL CALL", 100, y), (260, y + 8), 2, WHITE, -1)
        return cv2.rectangle(row, (0, 146), (480, 200), (90, 90, 90), -1)

    (line,) = track(map(picture, range(36))).frames[-1].lines
    assert line.box[2] > 260


def test_a_speck_beyond_a_panel_is_no_full_stop():
    picture = cv2.rectangle(plain(110), (90, 120), (251, 160), (20, 20, 20), -1)
    picture = cv2.circle(write(picture, "ROLL CALL", 100, 140, edge=0), (257, 148), 2, WHITE, -1)
    (line,) = track([picture] * 3).frames[0].lines
    assert line.box[2] < 251
