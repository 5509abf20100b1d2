import numpy as np
import pytest

from linetrail.reading.cells import End
from linetrail.reading.votes import Votes
from tests.engine.reading.signs import spelt

WHOLE, OPEN = (End.DETECTED, End.DETECTED), (End.OPEN, End.OPEN)


def elected(*ballots):
    """Each ballot is a text, or a reading with its weight and its ends."""
    votes = Votes()
    for ballot in ballots:
        votes.cast(*((spelt(ballot), 1, WHOLE) if isinstance(ballot, str) else ballot))
    return votes.reading.text()


def test_two_views_outvote_one_unless_it_is_much_better():
    assert elected((spelt("Gate 17"), 1.2, WHOLE), "Gate 12", "Gate 12") == "Gate 12"
    assert elected((spelt("Gate 17"), 3, WHOLE), "Gate 12", "Gate 12") == "Gate 17"


def test_views_that_are_each_wrong_somewhere_give_the_right_text():
    views = (
        "Hardour master",
        "Harbour mster",
        "Harbourr master",
        "Harbour master.",
        "Harbour master",
    )
    assert elected(*views) == "Harbour master"


def test_a_second_choice_that_the_views_share_wins():
    one = spelt("Gate 17", at6={"7": 0.5, "2": 0.45})
    other = spelt("Gate 1Z", at6={"Z": 0.5, "2": 0.45})
    assert elected((one, 1, WHOLE), (other, 1, WHOLE)) == "Gate 12"


def test_one_bad_last_view_changes_nothing():
    assert elected("KX 4821", "KX 4821", (spelt("中国", 0.99), 1.5, WHOLE)) == "KX 4821"


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_parts_give_the_whole_line(seed):
    rng = np.random.default_rng(seed)
    text = "Storms close the northern bridge until Friday morning"
    starts = np.cumsum(rng.integers(1, 8, len(text))) - 20
    parts = (text[max(start, 0) : start + 25].strip() for start in starts)
    assert elected(*((spelt(part), 1, OPEN) for part in parts if len(part) > 3)) == text


def test_a_covered_part_is_not_voted_away():
    covered = spelt("Visitor"), 1, (End.DETECTED, End.OPEN)
    assert elected("Visitor Parking", *[covered] * 50) == "Visitor Parking"


def test_more_words_are_believed_once_they_have_been_seen_twice():
    known = ["Visitor"] * 20
    assert elected(*known, "Visitor Parking") == "Visitor"
    assert elected(*known, "Visitor Parking", "Visitor Parking") == "Visitor Parking"
