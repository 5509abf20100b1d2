import gc
import math
from dataclasses import replace

import numpy as np
import pytest

import linetrail
from linetrail import Options, Selection
from linetrail.continuity.open_tracks import OpenTracks
from linetrail.continuity.splice import Splicer
from linetrail.events import Discard, FrameResult, Kind, Sighting, Summary, Track, TrackStart
from linetrail.text.block_finder import LONGEST_ROLL
from linetrail.text.rows import Row
from linetrail.text.sightings import Sighter
from tests.engine.export.records import track
from tests.engine.reading.signs import captioned, engine
from tests.engine.text.scenes import column, filmed, sighted, sightings

LIVE = Options(read=True, live=True)
PLATES = Options(read=True, patterns={"plate": r"[A-Z]{2}\d\d ?[A-Z]{3}"})
WAGON = [track("44986", 1.6, 4.4, 200, 340), track("221411", 1, 4, 200, 300)]


def rightwards(_, time):
    return 150 * time, 0


def rows(tracks, **how):
    return sorted(sighting.rows for sighting in sightings(tracks, **how))


def test_a_name_and_its_role_arrive_together():
    (found,) = sightings([track("Harbour master", 1.08, 3, y=690, height=20), track("Ada Quill")])
    assert (found.text, found.rows) == ("Ada Quill Harbour master", ("Ada Quill", "Harbour master"))
    assert (found.id, found.stage, found.track_ids) == (1, "end", (1, 2))
    assert (found.start, found.end, found.direction, found.kind) == (1, 3, "still", "fixed")
    assert found.box == (559, 642, 721, 700)


def test_rows_that_pass_together_are_one_number():
    (found,) = sightings(WAGON, motion=rightwards)
    assert (found.text, found.direction) == ("221411 44986", "right")
    assert (found.start, found.end) == (1, 4.4)


def test_tilted_rows_are_in_order():
    turn = np.array([[math.cos(0.6), math.sin(0.6)], [-math.sin(0.6), math.cos(0.6)]])
    level = [track("lower row", x=500, y=40), track("the long upper row", x=600, y=0)]
    tilted = [replace(t, polygon=tuple(map(tuple, np.array(t.polygon) @ turn))) for t in level]
    assert rows(tilted) == [("the long upper row", "lower row")]


def test_plates_that_only_pass_each_other_stay_apart():
    plates = [track("AB12 CDE", 1, 6, 100, 300), track("XY98 ZZT", 1, 6, 1100, 345)]
    found = rows(plates, motion=lambda t, time: (150 * time * (1 if t.track_id == 1 else -1), 0))
    assert found == [("AB12 CDE",), ("XY98 ZZT",)]


def test_a_passage_that_is_hidden_for_a_moment_is_one_sighting():
    parts = [track("AB12 CDE", 1, 3, 200), track("AB12 CDE", 4.2, 6, 200)]
    (found,) = sightings(parts, motion=rightwards)
    assert (found.track_ids, found.start, found.end) == ((1, 2), 1, 6)


def test_a_parked_plate_that_is_hidden_for_a_moment_is_one_sighting():
    parts = [track("AB12 CDE", 0, 9), track("AB12 CDE", 10.2, 12)]
    assert rows(parts, seconds=13) == [("AB12 CDE",)]


def test_a_row_that_blinks_for_ever_is_cut_into_sightings():
    blinks = [track("AB12 CDE", n * 0.2, n * 0.2 + 0.16) for n in range(200)]
    sizes = [len(found.track_ids) for found in sightings(blinks, 45)]
    assert sum(sizes) == 200 and LONGEST_ROLL <= max(sizes) < LONGEST_ROLL + 10


def test_a_lists_numbers_stay_with_their_rows():
    marks = [track(f"{n}.", x=400, y=45 * n) for n in (1, 2)]
    items = [track(text, x=520, y=45 * n) for n, text in ((1, "Cast off!"), (2, "Set sail!"))]
    assert rows(marks + items) == [("1. Cast off!", "2. Set sail!")]


def test_a_word_that_is_wrapped_at_its_hyphen_gains_no_space():
    (found,) = sightings([track("the north-", y=615), track("east wind")])
    assert found.text == "the north-east wind"


def test_a_number_that_passes_too_fast_to_be_followed_is_one_sighting():
    glimpses = [track("121208", 1 + n / 5, 1.2 + n / 5, 200 + 170 * n) for n in range(5)]
    (found,) = sightings(glimpses)
    assert (found.track_ids, found.direction) == ((1, 2, 3, 4, 5), "right")


def test_a_passage_is_one_sighting_if_its_first_track_is_reported_last():
    events = list(
        filmed([track("AB12 CDE", 1, 3, 200), track("AB12 CDE", 3.4, 4, 200)], 8, rightwards)
    )
    first = next(event for event in events if isinstance(event, Track))
    events.remove(first)
    events.insert(140, first)
    assert [e.track_ids for e in sighted(events) if isinstance(e, Sighting)] == [(1, 2)]


def test_the_next_vehicle_is_another_sighting_however_alike_its_plate():
    parts = [track("AB12 CDE", 1, 3, 200), track("AB12 CDF", 3.2, 6, 200)]
    assert rows(parts, motion=rightwards) == [("AB12 CDE",), ("AB12 CDF",)]


def test_columns_stay_apart_under_one_heading():
    heading = track("A heading that spans both of the columns", y=100)
    cells = [
        track(f"{side} column row {n}", x=x, y=150 + 45 * n)
        for n in range(3)
        for side, x in (("left", 460), ("next", 820))
    ]
    assert [(len(r), r[0]) for r in rows([heading, *cells])] == [
        (1, heading.text),
        (3, "left column row 0"),
        (3, "next column row 0"),
    ]


def test_japanese_columns_are_read_from_the_right():
    (found,) = sightings([column("会いましょう", 100), column("明日は学校で", 145)])
    assert found.text == "明日は学校で会いましょう"


def test_the_parts_of_a_hebrew_row_are_read_from_the_right():
    assert rows([track("עולם", x=560), track("שלום", x=680)]) == [("שלום עולם",)]


def test_a_row_that_stays_while_its_neighbours_change_is_its_own_sighting():
    lower = [track(text, t, t + 2) for text, t in (("First", 0), ("Second", 2), ("Third", 4))]
    found = rows([track("BREAKING NEWS", 0, 6, y=615), *lower])
    assert found == [("BREAKING NEWS",), ("First",), ("Second",), ("Third",)]


def test_a_row_that_is_hidden_for_a_moment_is_in_its_passing_block_once():
    upper = [track("221411", 1, 2, 200, 300), track("221411", 2.6, 4, 200, 300)]
    (found,) = sightings([*upper, WAGON[0]], motion=rightwards)
    assert (found.rows, found.track_ids) == (("221411", "44986"), (1, 2, 3))


@pytest.mark.parametrize("change", [1.2, 2, 3.8, 4.4])
@pytest.mark.parametrize("how", [{}, {"motion": rightwards}])
def test_rows_that_never_show_together_are_not_one_sighting(change, how):
    banners = [track("FOLLOW ME", 0, change, 200, 615), track("SUBSCRIBE", change, 5, 200, 615)]
    found = sightings([*banners, track("@harbourclips", 0, 5, 200)], **how)
    assert sorted((s.text, s.start, s.end) for s in found) == [
        ("@harbourclips", 0, 5),
        ("FOLLOW ME", 0, change),
        ("SUBSCRIBE", change, 5),
    ]


@pytest.mark.parametrize("values", [("-8.7", "8.7"), ("12340 kg", "18340 kg"), ("fail", "fall")])
def test_a_value_that_changes_by_one_character_is_another_sighting(values):
    parts = [track(text, 1 + 2 * n, 3 + 2 * n, 200) for n, text in enumerate(values)]
    assert [s.text for s in sightings(parts, motion=rightwards)] == list(values)


def test_a_track_and_its_sighting_say_how_it_moved():
    events = sighted(filmed([track("AB12 CDE", 1, 3, 200)], 8, rightwards))
    (motion,) = [event.motion for event in events if isinstance(event, Track)]
    assert (motion.dx, motion.dy, motion.growth, motion.moving) == (270, 0, 1, 1.8)
    assert motion.reach == 270 / 36


def test_cells_have_their_own_rows_places_and_times():
    (found,) = sightings(
        [track("Ada", 1, 5, 560, 615), track("Quill", 1, 5, 690, 615), track("Pilot", 3, 5, 570)]
    )
    assert [(c.text, c.row, c.start, c.box[0]) for c in found.cells] == [
        ("Ada", 0, 1, 533),
        ("Quill", 0, 1, 645),
        ("Pilot", 1, 3, 525),
    ]


def passing(text, start, end, y=300):
    return track(text, start, end, 200, y, kind=Kind.SCENE)


@pytest.mark.parametrize("live", [False, True])
def test_with_a_pattern_one_passage_is_one_sighting_with_its_value(live):
    views = [
        passing("DOXKIL 22101390132", 0.4, 1.6),
        passing("22101390132", 2.4, 3.6, y=500),
        passing("221013", 4.4, 6, y=100),
        passing("90132", 4.4, 6, y=140),
        passing("22101390133", 5, 6.6),
    ]
    options = Options(read=True, live=live, patterns={"wagon": r"\d{11}"})
    found = sightings(views, 12, options, motion=lambda t, time: (150 * (time - t.start), 0))
    ends = [(s.values, s.start, s.end, s.track_ids) for s in found if s.stage == "end"]
    assert ends == [
        ({"wagon": "22101390132"}, 0.4, 6, (1, 2, 3, 4)),
        ({"wagon": "22101390133"}, 5, 6.6, (5,)),
    ]
    assert len({s.id for s in found}) == 2


def test_a_vehicle_that_comes_back_later_is_another_passage():
    views, options = [passing("AB12 CDE", 0, 2), passing("AB12 CDE", 6, 8)], PLATES
    assert len(sightings(views, 12, options, motion=lambda t, s: (150 * (s - t.start), 0))) == 2


def test_lines_that_share_only_a_keyword_stay_apart():
    views = [passing("ERROR in disk", 0, 2), passing("ERROR in fan", 2.4, 4, y=500)]
    options = Options(read=True, patterns={"fault": "ERROR"})
    assert [s.values for s in sightings(views, 8, options)] == [{"fault": "ERROR"}] * 2


def test_a_block_at_rest_is_fixed_if_any_of_its_rows_is():
    (found,) = sightings([track("The longer row", y=615, kind=Kind.SCROLLING), track("Short")])
    assert found.kind == "fixed"


def test_a_live_sighting_is_announced_updated_and_ended_under_one_id():
    parked = [track("KA 01", 1, 30, y=615), track("AB 1234", 4, 30)]
    events = sighted(filmed(parked, 36), LIVE)
    found = [(i, event) for i, event in enumerate(events) if isinstance(event, Sighting)]
    assert [(s.id, s.stage, s.text) for _, s in found] == [
        (1, "new", "KA 01"),
        (1, "update", "KA 01 AB 1234"),
        (1, "end", "KA 01 AB 1234"),
    ]
    new, _, end = (events[i - 1].time for i, _ in found)
    assert new < 2.1 and end < 33.5


def test_an_announced_sighting_ends_when_its_stream_breaks_off():
    tracks = OpenTracks()
    for event in sighted(filmed([track("AB12 CDE", 1, 9)], 10), LIVE)[:100]:
        tracks.see(event)
    assert tracks.introductions()[-1].stage == "new"
    assert [(s.id, s.stage) for s in tracks.farewell() if isinstance(s, Sighting)] == [(1, "end")]


def test_sightings_are_numbered_on_across_a_restart():
    (found,), splicer = sightings([track("AB12 CDE")]), Splicer()
    for event in (TrackStart(1, 25, 1), found):
        splicer.add(event)
    splicer.bridge(10)
    again = splicer.add(found)
    assert (again.id, again.track_ids) == (2, (2,))
    assert 11 <= again.start <= again.best_time < again.end


@pytest.mark.parametrize("live", [False, True])
def test_keep_and_named_patterns_match_the_whole_text(live):
    options = Options(
        live=live, selection=Selection(keep=[r"^\d{11}$"]), patterns={"wagon": r"\d{6} \d{5}"}
    )
    others = [track("TARE 22", y=100), track(None, y=500, unread=True)]
    events = sighted(filmed([*WAGON, *others], 8, rightwards), options)
    assert {(s.text, s.matches) for s in events if isinstance(s, Sighting)} == {
        ("221411 44986", ("wagon",))
    }
    assert sorted(e.track_id for e in events if isinstance(e, Track)) == [1, 2]
    assert sorted(e.track_id for e in events if isinstance(e, Discard)) == [3, 4]
    assert isinstance(events[-1], Summary)


def test_a_dropped_row_is_in_no_sighting():
    options = Options(selection=Selection(drop=["secret"]))
    found = rows([track("Ada Quill", y=615), track("secret code")], options=options)
    assert found == [("Ada Quill",)]


def test_an_endless_roll_holds_a_bounded_number_of_rows():
    roll = [
        track(f"row {n}", n * 0.2, n * 0.2 + 1, y=700 + 40 * n, kind=Kind.SCROLLING)
        for n in range(300)
    ]
    sighter, found, most = Sighter(LIVE), [], 0
    for event in sighter.apply(filmed(roll, 62, lambda _, time: (0, -200 * time))):
        if isinstance(event, Sighting) and event.stage == "end":
            found += event.rows
        if isinstance(event, FrameResult) and event.frame % 500 == 499:
            gc.collect()
            most = max(most, sum(type(thing) is Row for thing in gc.get_objects()))
    assert found == [row.text for row in roll]
    assert 0 < most < 150


def test_the_library_gives_a_sighting_with_a_crop_of_both_rows():
    tracker = linetrail.Tracker(Options(read=True, crops=True), engine())
    pictures = captioned([(5, 30, "Ada Quill", 115), (5, 30, "Harbour master", 155)], 36)
    events = [e for i, picture in enumerate(pictures) for e in tracker.update(picture, i / 25)]
    (found,) = [event for event in events + tracker.finish() if isinstance(event, Sighting)]
    assert found.rows == ("Ada Quill", "Harbour master")
    assert found.start == 0.2 <= found.best_time < found.end == 1.2
    upper, lower = np.array_split(found.crop.array, 2)
    assert upper.min() < 80 > lower.min() and found.crop.array[0].min() > 200
