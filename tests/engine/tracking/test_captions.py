"""Whatever happens behind a caption, it is one track with its exact first and last frame."""

import cv2
import numpy as np

from linetrail.events import Kind
from tests.engine.tracking.clips import BLACK, noisy, plain, scenery, track, write
from tests.engine.tracking.families import family


@family(4, of=4)
def test_a_caption_keeps_its_id_across_cuts(draw):
    shots = draw.rng.permutation([scenery(1), plain(245), scenery(2), plain(5), scenery(3)])
    text, length = draw.phrase(3), draw.between(6, 8)
    result = track(write(shots[n // length], text, 80, 230) for n in range(30))
    assert result.spans == [(0, 29)]
    assert len(result.lines(result.tracks[0])) == 30
    assert result.tracks[0].kind is Kind.FIXED


@family(3, of=3)
def test_a_caption_keeps_its_id_through_noise_and_jitter(draw):
    text, jitter = draw.phrase(3), draw.rng.integers(-2, 3, (25, 2))
    pictures = (write(scenery(draw.ground), text, 80 + x, 230 + y) for x, y in jitter)
    result = track(noisy(picture, 12, n) for n, picture in enumerate(pictures))
    assert result.spans == [(0, 24)]
    assert len(result.lines(result.tracks[0])) == 25


@family(4, of=4)
def test_a_background_that_rushes_by_does_not_split_a_caption(draw):
    text, edge, speed = f"Gate {draw.between(10, 99)} open", draw.pick(0, 2), draw.between(6, 12)
    grounds = (scenery(draw.ground, speed * n - 200, 3 * n) for n in range(35))
    result = track(write(ground, text, 140, 230, edge=edge) for ground in grounds)
    assert result.spans == [(0, 34)]
    assert result.tracks[0].kind is Kind.FIXED


@family(3, of=3)
def test_a_dark_spot_that_passes_behind_the_letters_changes_none(draw):
    text, size = draw.phrase().upper(), (draw.between(5, 9), draw.between(10, 16))

    def picture(n):
        ground = cv2.ellipse(plain(140), (60 + 3 * n, 136), size, 0, 0, 360, 0, -1)
        return write(cv2.GaussianBlur(ground, (0, 0), 1), text, 50, 136, fill=(0, 255, 255))

    assert track(map(picture, range(32))).spans == [(0, 31)]


@family(5, of=6)
def test_a_caption_that_fades_in_and_out_is_one_track(draw):
    text, speed, (fill, edge) = (
        draw.phrase(3),
        draw.pick(0, 3),
        draw.pick(((255,) * 3, 2), (BLACK, 0)),
    )
    opacities = np.interp(range(45), [5, 17, 28, 40], [0, 1, 1, 0])
    spans = track(
        write(scenery(draw.ground, speed * n), text, 90, 140, 26, fill, edge, opacity)
        for n, opacity in enumerate(opacities)
    ).spans
    assert len(spans) == 1
    assert 5 < spans[0][0] <= 11 and 34 <= spans[0][1] < 40


@family(10, of=10)
def test_text_that_shows_for_five_frames_is_found_whenever_it_comes(draw):
    text, first, speed = draw.phrase(draw.pick(1, 2)), draw.between(6, 19), draw.pick(0, 3, 5)

    def picture(n):
        street = scenery(draw.ground, speed * n)
        street[130:] = scenery(2, -7 * n)[130:]
        return write(street, text, 120, 200) if first <= n < first + 5 else street

    result = track(map(picture, range(first + 12)), read=True)
    assert (result.texts, result.spans) == ([text], [(first, first + 4)])


@family(4, of=4)
def test_a_caption_that_is_switched_off_and_on_again_is_two_tracks(draw):
    text, off = draw.phrase(1), draw.between(10, 14)
    on = off + draw.pick(4, 5, 9, 25)
    shown = ("" if off <= n < on else text for n in range(on + 10))
    pictures = (write(scenery(draw.ground, n), words, 200, 230) for n, words in enumerate(shown))
    assert track(pictures).spans == [(0, off - 1), (on, on + 9)]


@family(3, of=3)
def test_a_caption_keeps_its_id_through_a_blink(draw):
    text, off = draw.phrase(), draw.between(8, 14)
    shown = ("" if off <= n < off + 2 else text for n in range(25))
    assert track(write(scenery(draw.ground), words, 160, 230) for words in shown).spans == [(0, 24)]


@family(3, of=3)
def test_text_that_differs_from_its_board_only_in_colour_is_timed_exactly(draw):
    board, first = plain(), draw.between(4, 9)
    board[:] = (0, 130, 0)
    lettered = write(board, draw.phrase().upper(), 40, 140, 36, fill=(0, 0, 255), edge=0)
    assert track(lettered if first <= n <= 15 else board for n in range(22)).spans == [(first, 15)]


@family(7, of=8)
def test_the_marks_at_a_lines_ends_are_kept(draw):
    text = draw.pick("- {}", "{}...", "{}.", "({})", "-{}?").format(draw.phrase())
    [found] = track([write(scenery(draw.ground), text, 100, 200, 26)] * 6, read=True).tracks
    assert found.text == text
    assert abs(found.box[0] - 100) < 9
