from linetrail.events import Listing, Stage
from linetrail.history.lists import KnownTexts, Lists
from tests.support.sightings import record, seen, sighting

LISTS = {
    "staff": KnownTexts(["KX 4821 MPT", "K9", "А123ВС"]),
    "wanted": KnownTexts(["XY34ZZZ", "XY35ZZZ", "Q7"], edits=1),
}


def repeats(store):
    """Whether each sighting's last message is a repeat, in the order in which they ended."""
    messages = store.outbox.after(0).messages
    return [message.repeat for message in messages if message.news.sighting.stage is Stage.END]


def test_a_list_matches_whole_words_exactly_unless_it_asks_for_an_edit():
    staff = Listing("staff", "KX 4821 MPT", 0)
    for text, expected in [
        ("kx4821-mpt", [staff]),
        ("GB KX 4821\nMPT taxi", [staff]),
        ("KX 4827 MPT", []),
        ("XKX4821MPT", []),
        ("A123BC", [Listing("staff", "А123ВС", 0)]),  # Latin for Cyrillic
        ("XY34 ZZZ", [Listing("wanted", "XY34ZZZ", 0)]),
        ("XY34 ZZ2", [Listing("wanted", "XY34ZZZ", 1)]),
        ("K8 Q1 XY3 4Z", []),
    ]:
        assert list(Lists(LISTS).match(sighting(text))) == expected, text
    run_together = sighting("DOXKX4821MPT32", values={"plate": "KX4821MPT"})
    assert Lists(LISTS).match(run_together) == (staff,)


def test_an_entry_is_a_repeat_for_a_time_on_the_camera_that_announced_it(store):
    passes = [seen("K9", ago=ago) for ago in (1000, 800, 650)]
    passes += [seen("K9", "yard", ago=640), seen("ZZ99", ago=3), seen("ZZ99", ago=2)]
    record(store, *passes, lists=LISTS)
    assert repeats(store) == [False, True, *[False] * 4]
    hit = next(store.search("K9"))
    assert (hit.lists, hit.row["listed"]) == (
        ("staff",),
        [{"list": "staff", "entry": "K9", "edits": 0}],
    )


def test_a_near_miss_never_silences_an_exact_one(store):
    texts = "XY34ZZ2", "XY34ZZZ", "XY34ZZ2", "XY34ZZZ"
    record(store, *(seen(text, ago=30 - 7 * n) for n, text in enumerate(texts)), lists=LISTS)
    assert repeats(store) == [False, False, True, True]


def test_a_first_reading_that_is_corrected_neither_hides_a_repeat_nor_makes_one(store):
    for number, (first, last) in enumerate([("K9", "K8"), ("K3", "K9"), ("K3", "K9")], 1):
        steps = seen(first, id=number, stage=Stage.NEW), seen(last, id=number)
        record(store, *steps, lists=LISTS)
    assert repeats(store) == [False, False, True]
