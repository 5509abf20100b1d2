import cv2
import numpy as np
import pytest

from linetrail.events import Kind
from tests.engine.tracking.clips import (
    HEIGHT,
    WIDTH,
    arc,
    font,
    landscape,
    plain,
    scenery,
    sign,
    track,
    write,
)


def middle(line):
    return np.mean(line.polygon, axis=0)


def test_credits_keep_one_id_a_line_from_edge_to_edge():
    names = ["Directed by", "Maria Lindqvist", "Music by", "Tomas Okafor"]

    def frame(n):
        picture = plain(0)
        for row, name in enumerate(names):
            picture = write(picture, name, 140, HEIGHT + 20 + 48 * row - 5 * n, edge=0)
        return picture

    result = track(map(frame, range(95)))
    assert [found.kind for found in result.tracks] == [Kind.SCROLLING] * 4
    for row, found in enumerate(result.tracks):
        heights = {n: HEIGHT + 20 + 48 * row - 5 * n for n in range(95)}
        lines = result.lines(found)
        for n in (n for n, y in heights.items() if 14 < y < HEIGHT - 14):
            assert middle(lines[n])[1] == pytest.approx(heights[n], abs=6)


@pytest.mark.parametrize(
    "text", ["Markets close higher", "Storms close the northern bridge until Friday morning"]
)
def test_a_ticker_keeps_one_id_from_edge_to_edge(text):
    length = font(24).getlength(text)
    lefts = range(WIDTH + 10, -round(length) - 20, -9)
    result = track(write(scenery(1), text, left, 250, 24) for left in lefts)
    [found] = result.tracks
    assert found.kind is Kind.SCROLLING
    lines = result.lines(found)
    for n, left in enumerate(lefts):
        if 50 - length < left < WIDTH - 50:
            assert lines[n].box[0] == pytest.approx(max(left, 0), abs=20)
    for n, left in enumerate(lefts):
        if 50 < left + length < WIDTH - 100:
            assert lines[n].box[2] == pytest.approx(left + length, abs=20)


def test_a_sign_panning_behind_a_caption_stays_a_separate_track():
    def frame(n):
        street = sign(scenery(2, 0, -4 * n), "BAKERY", 190, 40 + 4 * n, 30)
        return write(street, "We walked for hours", 110, 140)

    result = track(map(frame, range(50)))
    assert result.spans == [(0, 49), (0, 49)]
    by_kind = {found.kind: result.lines(found) for found in result.tracks}
    assert middle(by_kind[Kind.SCENE][49])[1] == pytest.approx(236, abs=6)
    assert len(by_kind[Kind.FIXED]) == 50
    assert all(abs(middle(line)[1] - 140) < 6 for line in by_kind[Kind.FIXED].values())


def test_a_ticker_does_not_merge_with_the_label_that_it_runs_under():
    def frame(n):
        picture = write(plain(), "Markets close higher", 250 - 5 * n, 250, 24, edge=0)
        picture[230:, :110] = 30
        return write(picture, "NEWS", 36, 250, 24, edge=0)

    result = track(map(frame, range(45)))
    assert result.spans == [(0, 44), (0, 44)]
    assert all(line.box[2] < 125 for line in result.lines(result.tracks[0]).values())


def test_three_identical_words_in_a_column_keep_three_ids():
    drops = np.rint(25 * np.sin(np.arange(40) / 3)).astype(int).tolist()

    def frame(drop):
        picture = plain(220)
        for row in range(3):
            picture = write(picture, "open", 200, 95 + 40 * row + drop, fill=(0, 0, 0), edge=0)
        return picture

    result = track(map(frame, drops))
    assert result.spans == [(0, 39)] * 3
    for found in result.tracks:
        rows = [middle(line)[1] - drops[n] for n, line in result.lines(found).items()]
        assert len(rows) == 40
        assert np.ptp(rows) < 5


def test_a_word_that_vanishes_does_not_jump_to_its_twin():
    def frame(n):
        picture = write(plain(), "open", 200, 100)
        return write(picture, "open", 200, 136) if n < 8 else picture

    assert sorted(track(map(frame, range(16))).spans) == [(0, 7), (0, 15)]


@pytest.mark.parametrize("speed", [0, 3], ids=["still", "panning"])
def test_a_line_hidden_for_half_a_second_keeps_its_id_and_is_not_reported_meanwhile(speed):
    def frame(n):
        picture = sign(scenery(1, -speed * n), "Main Street", 100 + speed * n, 130)
        if 12 <= n < 25:
            picture[60:200, 90:400] = (90, 60, 40)
        return picture

    result = track(map(frame, range(36)))
    assert result.spans == [(0, 35)]
    assert sorted(result.lines(result.tracks[0])) == [*range(12), *range(25, 36)]


@pytest.mark.parametrize("colour", [(20, 20, 20), (120, 90, 60), (225, 225, 225)])
def test_a_post_passing_in_front_of_a_line_does_not_split_it(colour):
    def frame(n):
        picture = sign(scenery(1), "Harbour Road North", 110, 130)
        picture[:, 12 * n : 12 * n + 40] = colour
        return picture

    assert track(map(frame, range(38))).spans == [(0, 37)]


def test_a_curved_outline_follows_zoom_and_rotation_smoothly_from_the_same_end():
    centre = WIDTH / 2, HEIGHT / 2
    poster = arc(plain(40), "GOLDEN HARBOUR", (centre[0], centre[1] + 110), 140, 26)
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
    assert firsts[0][0] < centre[0] - 80
    assert np.ptp(firsts, axis=0).max() < 8
    assert np.percentile(np.hypot(*np.diff(firsts, axis=0).T), 90) < 0.7


def test_text_before_a_still_camera_is_of_unknown_kind():
    [found] = track(sign(scenery(1), "Main Street", 100, 130) for _ in range(10)).tracks
    assert found.kind is Kind.UNKNOWN


def test_text_on_a_vehicle_is_part_of_the_scene():
    pictures = (sign(scenery(1), "REMOVALS", 40 + 6 * n, 100 + n) for n in range(25))
    [found] = track(pictures).tracks
    assert found.kind is Kind.SCENE


def test_a_title_that_shoots_in_from_the_edge_is_one_track():
    result = track(
        write(plain(), "Breaking news tonight", max(480 - 55 * n, 40), 140) for n in range(16)
    )
    [(first, last)] = result.spans
    assert first <= 2 and last == 15


@pytest.mark.parametrize("width", [60, 220])
def test_a_sign_keeps_its_id_while_something_patterned_passes_in_front(width):
    coat = cv2.resize(landscape(3), None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)

    def picture(n):
        behind_edge = 60 + 14 * n - np.arange(WIDTH)
        covered = (behind_edge > 0) & (behind_edge <= width)
        shown = sign(scenery(1), "Platform 4 for Leeds", 120, 140, 22)
        shown[:, covered] = coat[:HEIGHT, behind_edge[covered]]
        return shown

    assert track(map(picture, range(42))).spans == [(0, 41)]


def test_an_overlay_that_slides_away_does_not_lend_its_id_to_other_words():
    def picture(n):
        text = "NEWS MINUTE" if n < 24 else "MAYOR RESCUES" if n >= 29 else ""
        return write(scenery(1, 3 * n), text, 200 - 3 * max(n - 20, 0), 200)

    assert track(map(picture, range(44))).spans == [(0, 23), (29, 43)]
