"""Outlines follow their lines, and each track gets the kind of its motion."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from linetrail.events import Kind
from tests.engine.tracking.clips import (
    HEIGHT,
    WIDTH,
    arc,
    decode,
    encode,
    font,
    plain,
    run,
    scenery,
    sign,
    track,
    write,
)
from tests.engine.tracking.families import family


def middle(line):
    return np.mean(line.polygon, axis=0)


@family(2, of=2)
def test_credits_keep_one_id_a_line_from_edge_to_edge(draw):
    names, speed = draw.phrases(4), draw.between(5, 7)

    def height(row, n):
        return HEIGHT + 20 + 48 * row - speed * n

    def frame(n):
        picture = plain(0)
        for row, name in enumerate(names):
            picture = write(picture, name, 140, height(row, n), edge=0)
        return picture

    result = track(map(frame, range(470 // speed)))
    assert [found.kind for found in result.tracks] == [Kind.SCROLLING] * 4
    for row, found in enumerate(result.tracks):
        lines = result.lines(found)
        for n in (n for n in range(470 // speed) if 14 < height(row, n) < HEIGHT - 14):
            assert n in lines and middle(lines[n])[1] == pytest.approx(height(row, n), abs=6)


@family(3, of=3)
def test_a_ticker_keeps_one_id_from_edge_to_edge(draw):
    text = draw.phrase(draw.pick(3, 7))
    length = font(24).getlength(text)
    lefts = range(WIDTH + 10, -round(length) - 20, -9)
    result = track(write(scenery(draw.ground), text, left, 250, 24) for left in lefts)
    assert [found.kind for found in result.tracks] == [Kind.SCROLLING]
    lines = result.lines(result.tracks[0])
    for n, left in enumerate(lefts):
        if 50 - length < left < WIDTH - 50:
            assert n in lines and lines[n].box[0] == pytest.approx(max(left, 0), abs=20)
        if 50 < left + length < WIDTH - 100:
            assert lines[n].box[2] == pytest.approx(left + length, abs=20)


@family(3, of=4)
def test_a_sign_panning_behind_a_caption_stays_a_separate_track(draw):
    shop, caption = draw.phrase(1).upper(), draw.phrase(3)

    def frame(n):
        street = sign(scenery(draw.ground, 0, -4 * n), shop, 190, 40 + 4 * n, 30)
        return write(street, caption, 100, 140)

    result = track(map(frame, range(50)))
    assert result.spans == [(0, 49), (0, 49)]
    assert [found.kind for found in result.tracks] == [Kind.SCENE, Kind.FIXED]
    assert middle(result.lines(result.tracks[0])[49])[1] == pytest.approx(236, abs=6)
    assert all(abs(middle(line)[1] - 140) < 6 for line in result.lines(result.tracks[1]).values())


@family(3, of=3)
def test_a_ticker_does_not_merge_with_the_label_that_it_runs_under(draw):
    text = draw.phrase(3)

    def frame(n):
        picture = write(plain(), text, 230 - 5 * n, 250, 24, edge=0)
        picture[230:, :110] = 30
        return write(picture, "NEWS", 36, 250, 24, edge=0)

    result = track(map(frame, range(45)))
    assert result.spans == [(0, 44), (0, 44)]
    assert all(line.box[2] < 125 for line in result.lines(result.tracks[0]).values())


@family(2, of=2)
def test_three_identical_words_in_a_column_keep_three_ids(draw):
    word, drops = draw.phrase(1), np.rint(25 * np.sin(np.arange(40) / 3)).astype(int).tolist()

    def frame(drop):
        picture = plain(220)
        for row in range(3):
            picture = write(picture, word, 200, 95 + 40 * row + drop, fill=(0, 0, 0), edge=0)
        return picture

    result = track(map(frame, drops))
    assert result.spans == [(0, 39)] * 3
    for found in result.tracks:
        rows = [middle(line)[1] - drops[n] for n, line in result.lines(found).items()]
        assert len(rows) == 40
        assert np.ptp(rows) < 5


@family(3, of=3)
def test_a_word_that_vanishes_does_not_jump_to_its_twin(draw):
    word, last = draw.phrase(1), draw.between(5, 9)

    def frame(n):
        picture = write(plain(), word, 200, 100)
        return write(picture, word, 200, 136) if n <= last else picture

    assert sorted(track(map(frame, range(16))).spans) == [(0, last), (0, 15)]


@family(2, of=2)
def test_a_curved_outline_follows_zoom_and_rotation_smoothly_from_the_same_end(draw):
    centre = WIDTH / 2, HEIGHT / 2
    poster = arc(plain(40), draw.phrase().upper(), (centre[0], centre[1] + 110), 140, 26)
    turns = [cv2.getRotationMatrix2D(centre, 3 * n, 0.85 + n / 250) for n in range(50)]
    result = track(
        cv2.warpAffine(poster, turn, (WIDTH, HEIGHT), borderValue=(40, 40, 40)) for turn in turns
    )
    assert result.spans == [(0, 49)]
    lines = result.lines(result.tracks[0])
    assert len(lines) == 50
    assert all(len(line.polygon) > 4 for line in lines.values())
    # Turned back to the poster, the first vertex should stand still at the left end.
    firsts = [cv2.invertAffineTransform(turns[n]) @ (*lines[n].polygon[0], 1) for n in range(50)]
    assert firsts[0][0] < centre[0] - 60
    assert np.ptp(firsts, axis=0).max() < 8
    assert np.percentile(np.hypot(*np.diff(firsts, axis=0).T), 90) < 0.7


@family(3, of=3)
def test_frames_that_arrive_in_bursts_do_not_upset_motion(draw):
    text, speed = draw.phrase(1).upper(), draw.between(3, 6)
    clip = encode(sign(scenery(draw.ground), text, 30 + speed * n, 100 + n) for n in range(40))
    bursts = (replace(f, time=f.index // 4 * 0.16 + f.index % 4 * 0.001) for f in decode(clip))
    result = run(bursts, live=True)
    assert result.spans == [(0, 39)]
    lines = result.lines(result.tracks[0])
    for n in range(5, 40):
        assert lines[n].box[0] == pytest.approx(30 + speed * n, abs=8)


def test_text_before_a_still_camera_is_of_unknown_kind():
    [found] = track(sign(scenery(1), "Main Street", 100, 130) for _ in range(10)).tracks
    assert found.kind is Kind.UNKNOWN


def test_text_on_a_vehicle_is_part_of_the_scene():
    pictures = (sign(scenery(1), "REMOVALS", 40 + 6 * n, 100 + n) for n in range(25))
    [found] = track(pictures).tracks
    assert found.kind is Kind.SCENE


@family(3, of=3)
def test_a_title_that_shoots_in_from_the_edge_is_one_track(draw):
    text, speed = draw.phrase(3), draw.between(35, 55)
    result = track(write(plain(), text, max(480 - speed * n, 40), 140) for n in range(20))
    assert len(result.spans) == 1
    assert result.spans[0][0] <= 3 and result.spans[0][1] == 19


@family(3, of=3)
def test_an_overlay_that_slides_away_does_not_lend_its_id_to_other_words(draw):
    old, new = (text.upper() for text in draw.phrases(2))

    def picture(n):
        text = old if n < 24 else new if n >= 29 else ""
        return write(scenery(draw.ground, 3 * n), text, 150 - 3 * max(n - 20, 0), 200)

    assert track(map(picture, range(44))).spans == [(0, 23), (29, 43)]
