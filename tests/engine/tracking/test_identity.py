"""One line is one track, whatever happens to it, and ends with all of its words."""

import cv2
import numpy as np
import pytest
from PIL import Image

from linetrail.options import Region, Selection
from linetrail.video import Frame
from tests.engine.tracking.clips import (
    BLACK,
    HEIGHT,
    WIDTH,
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
from tests.engine.tracking.families import family


@family(4, of=4)
def test_a_sign_keeps_its_id_through_a_second_behind_a_van(draw):
    text, rate, colour = draw.phrase(), draw.pick(5, 25), draw.rng.integers(20, 160, 3)

    def picture(time):
        shown, front = sign(scenery(draw.ground), text, 140, 130), round(400 * time - 100)
        shown[60:220, max(front - 560, 0) : max(front, 0)] = colour
        return shown

    result = track((picture(n / rate) for n in range(3 * rate)), rate, read=True)
    assert (result.texts, result.spans) == ([text], [(0, 3 * rate - 1)])


@family(4, of=4)
def test_a_hidden_line_keeps_its_id_and_is_not_reported_meanwhile(draw):
    text, speed, first = draw.phrase(), draw.pick(0, 3), draw.between(9, 13)

    def picture(n):
        shown = sign(scenery(draw.ground, -speed * n), text, 100 + speed * n, 130)
        if first <= n < 25:
            shown[60:200, 60:440] = (90, 60, 40)
        return shown

    result = track(map(picture, range(36)))
    assert result.spans == [(0, 35)]
    assert sorted(result.lines(result.tracks[0])) == [*range(first), *range(25, 36)]


@family(7, of=8)
def test_something_that_passes_in_front_of_a_line_does_not_split_it(draw):
    text, width = draw.phrase(3), draw.pick(40, 60, 220)
    coat = cv2.resize(landscape(3), None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    coat = draw.pick(coat, coat, np.full_like(coat, draw.between(20, 180)))

    def picture(n):
        behind_edge = 30 + 14 * n - np.arange(WIDTH)
        covered = (behind_edge > 0) & (behind_edge <= width)
        shown = sign(scenery(draw.ground), text, 110, 140, 24)
        shown[:, covered] = coat[:HEIGHT, behind_edge[covered]]
        return shown

    result = track(map(picture, range(46)), read=True)
    assert (result.texts, result.spans) == ([text], [(0, 45)])


@family(3, of=4)
def test_a_line_first_seen_half_hidden_ends_with_its_whole_text(draw):
    text, edge = draw.phrase(3), draw.between(200, 260)

    def picture(n):
        shown = sign(scenery(draw.ground), text, 100, 130)
        shown[:, edge + 12 * max(n - 15, 0) :] = (43, 58, 138)
        return shown

    result = track(map(picture, range(45)), read=True)
    assert (result.texts, result.spans) == ([text], [(0, 44)])


@family(7, of=8)
def test_rows_keep_their_ids_through_a_scroll_that_jumps(draw):
    rows, jump = draw.phrases(4, 3), draw.pick(26, 52, 130)

    def picture(n):
        page = plain(245)
        for row, text in enumerate(rows):
            page = write(page, text, 60, 170 + 26 * row - jump * (n > 11), 18, BLACK, 0)
        return page

    assert track(map(picture, range(24))).spans == [(0, 23)] * 4


@family(2, of=3)
def test_rows_keep_their_ids_while_a_cursor_blinks_and_new_output_pushes_them_up(draw):
    rows = [row.lower() for row in draw.phrases(4, 3)]

    def picture(n):
        screen, count = plain(24), 3 + (n > 29)
        for row, text in enumerate(rows[:count]):
            screen = write(screen, text, 14, 230 - 24 * (count - 1 - row), 17, edge=0)
        x = 17 + round(font(17).getlength(rows[count - 1]))
        screen[221:240, x : x + 9 * (n // 12 % 2)] = 255
        return screen

    result = track(map(picture, range(60)), read=True)
    assert (result.texts, result.spans) == (rows, [(0, 59)] * 3 + [(30, 59)])


def car(plate, zoom, x, y, ground):
    body = np.full((120, 260, 3), (78, 66, 57), np.uint8)
    body = panel(body, plate, 45, 60, 30, BLACK, (238, 242, 242))[0]
    body = cv2.resize(body, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = Image.fromarray(ground)
    picture.paste(Image.fromarray(body), (round(x - 130 * zoom), round(y - 60 * zoom)))
    return np.asarray(picture)


@family(3, of=3)
def test_a_plate_keeps_its_id_as_its_size_changes_threefold(draw):
    plate, zooms = draw.plate(), np.geomspace(0.5, 1.6, 40)[:: draw.pick(1, -1)]
    result = track((car(plate, zoom, 240, 136, scenery(draw.ground)) for zoom in zooms), read=True)
    assert (result.texts, result.spans) == ([plate], [(0, 39)])


@family(8, of=8)
def test_a_plate_that_crosses_is_one_track_at_any_frame_rate(draw):
    plate, (rate, repeats) = draw.plate(), draw.pick((1, 1), (5, 1), (5, 1), (60, 1), (25, 3))
    seconds = 4 if rate == 1 else 1.2
    shares = np.linspace(0, 1, round(seconds * rate / repeats)).repeat(repeats)
    ground = scenery(draw.ground)
    pictures = (car(plate, 0.6 + 0.4 * s, 70 + 300 * s, 90 + 80 * s, ground) for s in shares)
    result = track(pictures, rate, read=True)
    assert (result.texts, result.spans) == ([plate], [(0, len(shares) - 1)])


@family(2, of=2)
def test_a_parked_cars_plate_is_one_track_through_headlights_and_the_switch_to_infrared(draw):
    plate, ground = draw.plate(), scenery(draw.ground)
    day, night = car(plate, 1, 240, 150, ground), car(plate, 1, 240, 150, ground // 5)
    night = cv2.cvtColor(cv2.cvtColor(night, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    gains = np.interp(range(50), [8, 15, 22, 29, 30, 38], [0.35, 1.25, 0.35, 0.35, 1.8, 1])
    lit = (cv2.convertScaleAbs(day if n < 30 else night, alpha=g) for n, g in enumerate(gains))
    assert track(noisy(picture, 5, n) for n, picture in enumerate(lit)).spans == [(0, 49)]


@family(5, of=6)
def test_a_word_that_is_upside_down_is_read_among_upright_ones(draw):
    word, upright = draw.pick(str.upper, str)(draw.phrase(1)), "Loading bay"
    label = cv2.rotate(sign(scenery(draw.ground), word, 150, 70, 36), cv2.ROTATE_180)
    assert set(track([sign(label, upright, 120, 60)] * 6, read=True).texts) == {upright, word}


@family(2, of=3)
def test_the_numbers_on_a_passing_lorry_keep_their_ids_at_five_frames_a_second(draw):
    side = cv2.Canny(landscape(3), 20, 40)[:HEIGHT, :, None] // 2 + landscape(4)[:HEIGHT] // 2
    for row in range(2):
        side = sign(side, str(draw.between(20_000, 999_999)), 760, 100 + 70 * row, 24)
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


@family(2, of=3)
def test_a_line_that_passes_too_close_to_show_whole_is_stitched(draw):
    text, tilt = draw.phrase(4), cv2.getRotationMatrix2D((240, 136), draw.between(-3, 3), 1)

    def picture(n):
        side = write(plain(215), text, 260 - 16 * n, 110 + n, 64, BLACK, 0)
        return cv2.warpAffine(side, tilt, (WIDTH, HEIGHT), borderMode=1)

    result = track(map(picture, range(55)), read=True, crops=True)
    assert result.texts == [text]
    height, width = result.tracks[0].crop.array.shape[:2]
    assert width > 8 * height


@family(3, of=4)
def test_a_crawl_gives_one_whole_track_for_each_headline_and_one_for_its_label(draw):
    news, separator = draw.phrases(2, 5), draw.pick("   |   ", "   ·   ", " " * 8)

    def picture(n):
        bar = cv2.rectangle(scenery(1), (0, 233), (WIDTH, 267), (107, 48, 18), -1)
        bar = write(bar, separator.join(news), 200 - 7 * n, 250, 22, edge=0)
        return panel(bar, "20:37", 0, 250, paper=(37, 24, 176))[0]

    assert sorted(track(map(picture, range(80)), read=True).texts, key=str) == [
        "20:37",
        *sorted(news),
    ]


def test_a_line_that_leaves_a_region_ends_and_text_outside_it_is_not_reported():
    def picture(n):
        shown = panel(scenery(1), "Cargo 52", 40 + 6 * n, 100)[0]
        return panel(shown, "Private Road", 300, 220)[0]

    left = Selection(regions=(Region(0, 0, 240, HEIGHT),))
    result = track(map(picture, range(50)), read=True, selection=left)
    [(first, last)] = result.spans
    assert (result.texts, first) == (["Cargo 52"], 0)
    assert last == pytest.approx(24, abs=1)


@pytest.mark.parametrize("every_frame", [False, True])
def test_a_line_is_found_in_a_region_that_holds_it_tightly(every_frame):
    tight = Selection(regions=(Region(98, 118, 250, 144),))
    pictures = [sign(scenery(1), "Main Street", 100, 130)] * 4
    assert track(pictures, selection=tight, every_frame=every_frame).spans == [(0, 3)]


def test_small_codes_in_4k_video_are_read_from_its_own_pixels():
    codes, picture = ["KX-4471", "MB-9052", "TR-3816"], np.full((2160, 3840, 3), 235, np.uint8)
    for n, code in enumerate(codes):
        label = write(plain(235), code, 40, 50, 16, BLACK, 0)
        picture[800:900, 900 * n + 500 : 900 * n + 700] = label[:100, :200]
    frames = [Frame.from_bgr(picture, n, n / 25, 0.04) for n in range(2)]
    assert run(frames, read=True).texts == codes
