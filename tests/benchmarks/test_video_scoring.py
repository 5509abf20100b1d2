import pytest

from benchmarks.video_peer import tracked
from benchmarks.video_scoring import Tally

BOX = [[10, 10], [110, 10], [110, 30], [10, 30]]


def labels(shown):
    region = {"id": 7, "polygon": BOX, "ignore": False}
    return [{"frame": n, "level": "line", "regions": [region] * (n in shown)} for n in range(10)]


def score(shown, results):
    tally = Tally()
    tally.add(labels(shown), results)
    return tally


def test_a_perfect_track_is_timed_exactly():
    tally = score(range(2, 8), tracked([[{"polygon": BOX}] * (2 <= n < 8) for n in range(10)], 1))
    assert (tally.idf1, tally.timed_exactly, tally.whole_lines) == (1, 1, 1)


def test_detecting_every_fifth_frame_starts_and_ends_late():
    tally = score(range(2, 8), tracked([[{"polygon": BOX}] * (2 <= n < 8) for n in range(10)], 5))
    assert tally.idf1 == pytest.approx(2 * 3 / (5 + 6))
    assert tally.timed_exactly == 0


def test_only_the_longer_part_of_a_split_track_counts():
    results = [
        {"type": "frame", "frame": n, "lines": [{"track_id": 1 + (n > 6), "polygon": BOX}]}
        for n in range(10)
    ]
    tally = score(range(10), results)
    assert (tally.f, tally.idf1) == pytest.approx((1, 0.7))
