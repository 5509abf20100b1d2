"""One line is one track, whatever happens to it, and ends with all of its words."""

import cv2
import numpy as np
import pytest
from PIL import Image

from linetrail.options import Region, Selection
from linetrail.video import Frame
from tests.engine.reading.signs import Counting
from tests.engine.tracking.clips import (
    BLACK,
    HEIGHT,
    WIDTH,
    decode,
    encode,
    font,
    landscape,
    noisy,
    panel,
    plain,
    run,
    scenery,
    sign,
    track,
    write,
)


@pytest.mark.parametrize("rate", [5, 25])
def test_a_sign_keeps_its_id_through_a_second_behind_a_van(rate):
    def picture(time):
        shown, front = sign(scenery(1), "Loading Bay", 160, 130), round(400 * time - 100)
        shown[60:220, max(front - 560, 0) : max(front, 0)] = (43, 58, 138)
        return shown

    result = track((picture(n / rate) for n in range(3 * rate)), rate, read=True)
    assert (result.texts, result.spans) == (["Loading Bay"], [(0, 3 * rate - 1)])


ROWS = ["reading the settings", "compiled 48 modules", "linking the program", "all checks passed"]


def test_rows_keep_their_ids_through_a_scroll_that_jumps():
    def picture(n):
        page = plain(245)
        for row, text in enumerate(ROWS):
            page = write(page, text, 60, 170 + 26 * row - 130 * (n > 11), 18, BLACK, 0)
        return page

    assert track(map(picture, range(24))).spans == [(0, 23)] * 4


def test_rows_keep_their_ids_while_a_cursor_blinks_and_new_output_pushes_them_up():
    def picture(n):
        screen, count = plain(24), 3 + (n > 29)
        for row, text in enumerate(ROWS[:count]):
            screen = write(screen, text, 14, 230 - 24 * (count - 1 - row), 17, edge=0)
        x = 17 + round(font(17).getlength(ROWS[count - 1]))
        screen[221:240, x : x + 9 * (n // 12 % 2)] = 255
        return screen

    result = track(map(picture, range(60)), read=True)
    assert (result.texts, result.spans) == (ROWS, [(0, 59)] * 3 + [(30, 59)])


def car(zoom, x, y, ground):
    body = np.full((120, 260, 3), (78, 66, 57), np.uint8)
    body = panel(body, "KE4-673T", 45, 60, 30, BLACK, (238, 242, 242))[0]
    body = cv2.resize(body, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = Image.fromarray(ground)
    picture.paste(Image.fromarray(body), (round(x - 130 * zoom), round(y - 60 * zoom)))
    return np.asarray(picture)


@pytest.mark.parametrize("zooms", [(0.5, 1.6), (1.6, 0.5)], ids=["growing", "shrinking"])
def test_a_plate_keeps_its_id_as_its_size_changes_threefold(zooms):
    pictures = (car(zoom, 240, 136, scenery(1)) for zoom in np.geomspace(*zooms, 40))
    assert track(pictures).spans == [(0, 39)]


@pytest.mark.parametrize(("rate", "repeats"), [(1, 1), (5, 1), (60, 1), (25, 3)])
def test_a_plate_that_crosses_is_one_track_at_any_frame_rate(rate, repeats):
    seconds = 4 if rate == 1 else 1.6
    shares = np.linspace(0, 1, round(seconds * rate / repeats)).repeat(repeats)
    pictures = (car(0.6 + 0.4 * s, 70 + 300 * s, 90 + 80 * s, scenery(1)) for s in shares)
    result = track(pictures, rate, read=True)
    assert (result.texts, result.spans) == (["KE4-673T"], [(0, len(shares) - 1)])


def test_a_parked_cars_plate_is_one_track_through_headlights_and_the_switch_to_infrared():
    day, night = car(1, 240, 150, scenery(1)), car(1, 240, 150, scenery(1) // 5)
    night = cv2.cvtColor(cv2.cvtColor(night, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    gains = np.interp(range(50), [8, 15, 22, 29, 30, 38], [0.35, 1.25, 0.35, 0.35, 1.8, 1])
    lit = (cv2.convertScaleAbs(day if n < 30 else night, alpha=g) for n, g in enumerate(gains))
    assert track(noisy(picture, 5, n) for n, picture in enumerate(lit)).spans == [(0, 49)]


def test_a_word_that_is_upside_down_is_read():
    label = cv2.rotate(sign(scenery(1), "FRAGILE", 150, 130, 36), cv2.ROTATE_180)
    assert track([label] * 6, read=True).texts == ["FRAGILE"]


def test_a_word_that_is_upside_down_is_read_among_upright_ones():
    label = cv2.rotate(sign(scenery(1), "FRAGILE", 150, 70, 36), cv2.ROTATE_180)
    label = sign(label, "Loading bay", 120, 60)
    assert track([label] * 6, read=True).texts == ["Loading bay", "FRAGILE"]


def test_the_numbers_on_a_passing_lorry_keep_their_ids_at_five_frames_a_second():
    side = cv2.Canny(landscape(3), 20, 40)[:HEIGHT, :, None] // 2 + landscape(4)[:HEIGHT] // 2
    for row, text in enumerate(["221411", "44986"]):
        side = sign(side, text, 760, 100 + 70 * row, 24)
    receding = cv2.getPerspectiveTransform(
        np.float32([(0, 0), (600, 0), (600, HEIGHT), (0, HEIGHT)]),
        np.float32([(0, -20), (WIDTH, 60), (WIDTH, HEIGHT - 40), (0, HEIGHT + 20)]),
    )

    def picture(n):
        view = receding @ [[1, 0, 115 * n - 730], [0, 1, 0], [0, 0, 1]]
        return cv2.warpPerspective(side, view, (WIDTH, HEIGHT), scenery(1), borderMode=5)

    assert track(map(picture, range(5)), rate=5).spans == [(0, 4), (0, 4)]


def test_a_word_in_lights_is_one_track():
    letters = cv2.resize(write(plain(0), "MARKET", 110, 136, 64, edge=0), (80, 45), None, 0, 0, 3)
    board = plain(12)
    for y, x in np.argwhere(letters[..., 0] > 90).tolist():
        cv2.circle(board, (6 * x, 6 * y), 2, (0, 176, 255), -1, cv2.LINE_AA)
    assert track([board] * 20, read=True).texts == ["MARKET"]


def test_a_line_first_seen_half_hidden_ends_with_its_whole_text():
    def picture(n):
        shown = sign(scenery(1), "Visitor Parking Only", 100, 130)
        shown[:, 235 + 12 * max(n - 20, 0) :] = (43, 58, 138)
        return shown

    result = track(map(picture, range(50)), read=True)
    assert (result.texts, result.spans) == (["Visitor Parking Only"], [(0, 49)])


def test_a_line_that_passes_too_close_to_show_whole_is_stitched():
    text = "Northern Harbour Removals"

    def picture(n):
        side = write(plain(215), text, 260 - 16 * n, 110 + n, 64, BLACK, 0)
        return cv2.warpAffine(
            side, cv2.getRotationMatrix2D((240, 136), 3, 1), (WIDTH, HEIGHT), borderMode=1
        )

    result = track(map(picture, range(55)), read=True, crops=True)
    assert result.texts == [text]
    height, width = result.tracks[0].crop.array.shape[:2]
    assert width > 9 * height


@pytest.mark.parametrize("separator", ["   |   ", "  ·  ", "       "])
def test_a_crawl_gives_one_whole_track_for_each_headline_and_one_for_its_label(separator):
    news = [
        "Storms close the northern bridge until Friday morning",
        "Apple harvest beats the forecast",
    ]

    def picture(n):
        bar = cv2.rectangle(scenery(1), (0, 233), (WIDTH, 267), (107, 48, 18), -1)
        bar = write(bar, separator.join(news), 40 + 30 - 7 * n, 250, 22, edge=0)
        return panel(bar, "20:37", 0, 250, paper=(37, 24, 176))[0]

    texts = track(map(picture, range(90)), read=True).texts
    assert sorted(text.removeprefix("• ") for text in texts) == sorted([*news, "20:37"])


def test_a_line_that_leaves_a_region_ends_and_text_outside_it_is_never_read():
    def picture(n):
        shown = panel(scenery(1), "Cargo 52", 40 + 6 * n, 100)[0]
        return panel(shown, "Private Road", 300, 220)[0]

    recogniser, left = Counting(), Selection(regions=(Region(0, 0, 240, HEIGHT),))
    result = track(map(picture, range(50)), recogniser=recogniser, selection=left)
    [(first, last)] = result.spans
    assert (result.texts, first, recogniser.calls) == (["Cargo 52"], 0, 1)
    assert last == pytest.approx(24, abs=1)


@pytest.mark.parametrize("every_frame", [False, True])
def test_a_line_is_found_in_a_region_that_holds_it_tightly(every_frame):
    tight = Selection(regions=(Region(98, 118, 250, 144),))
    pictures = [sign(scenery(1), "Main Street", 100, 130)] * 4
    assert track(pictures, selection=tight, every_frame=every_frame).spans == [(0, 3)]


def test_small_codes_in_4k_video_are_read_from_its_own_pixels():
    codes, picture = ["KX-4471", "MB-9052", "TR-3816"], np.full((2160, 3840, 3), 235, np.uint8)
    for n, code in enumerate(codes):
        picture[800:900, 900 * n + 500 : 900 * n + 700] = write(
            plain(235), code, 40, 50, 16, BLACK, 0
        )[:100, :200]
    assert (
        run([Frame.from_bgr(picture, n, n / 25, 0.04) for n in range(2)], read=True).texts == codes
    )


def test_a_line_that_stays_half_covered_is_read_a_bounded_number_of_times():
    def picture(n):
        shown = sign(scenery(1), "Visitor Parking Only", 100, 130)
        edge = 480 if n < 3 else 235 + round(12 * np.sin(n))
        shown[:, edge:] = scenery(2, n % 40)[:, edge:]
        return noisy(shown, 3, n % 7)

    recogniser = Counting()
    result = run(decode(encode(map(picture, range(100)), 5)), recogniser=recogniser)
    assert (result.texts, result.spans) == (["Visitor Parking Only"], [(0, 99)])
    assert recogniser.calls <= 4


def test_a_highlighted_word_stays_in_its_line():
    before, word = "Open the ", "northern"
    left, right = (60 + round(font(28).getlength(text)) for text in (before, before + word))
    page = np.full((HEIGHT, WIDTH, 3), 30, np.uint8)
    cv2.rectangle(page, (left, 112), (right, 148), (110, 110, 110), -1)
    page = write(page, before + word + " gate now", 60, 130, 28, edge=0)
    [text] = track([page] * 12, read=True).texts
    assert text.replace(" ", "") == "Openthenortherngatenow"


def test_captions_that_replace_each_other_are_read_once_each():
    texts = ["The ferry leaves at nine", "Then we had better hurry", "Which gate was it again"]
    pictures = (write(scenery(1, n), texts[n // 20], 60, 230) for n in range(60))
    recogniser = Counting()
    result = run(decode(encode(pictures)), recogniser=recogniser)
    assert (result.texts, recogniser.calls) == (texts, 3)


def test_a_small_lines_crop_has_less_noise_than_any_frame():
    board = sign(plain(), "Visitor Parking Only", 100, 130, 20)

    def grain(frames):
        pictures = (Frame.from_bgr(noisy(board, 9, n), n, n / 5, 0.2) for n in range(frames))
        [found] = run(pictures, crops=True).tracks
        return found.crop.array[:2, 20:-20, 0].std()

    assert grain(8) < 0.6 * grain(1)
