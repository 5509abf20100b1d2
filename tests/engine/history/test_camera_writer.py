from datetime import datetime

import sqlalchemy as sa

from linetrail.events import GapReason, Stage
from linetrail.history import values
from linetrail.history.abandoned import end_on_silent_cameras
from linetrail.history.camera_writer import Opened, Watched
from linetrail.history.records import CameraGap, CameraValue, Query
from linetrail.history.reports import describe_gaps
from linetrail.history.schema import cameras, pictures
from linetrail.history.trimming import trim
from tests.support.sightings import NOW, record, seen, texts, told

STILL_WATCHED = NOW + 86_400  # NOW is when the tests were collected, which may be long ago


def picture_count(store):
    with store.database.reading() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(pictures))


def test_a_sighting_is_one_row_through_all_its_stages_even_if_written_twice(store):
    steps = [
        seen("AB12", id=7, stage=Stage.NEW, picture=b"far"),
        seen("XY34 ZZZ", id=7, stage=Stage.UPDATE, picture=b"near"),
        seen("XY34 ZZZ", id=7, seconds=9),
    ]
    record(store, *steps)
    record(store, *steps)
    [hit] = store.search()
    assert (hit.sighting.end, hit.sighting.wall_time, hit.width) == (9, NOW, 320)
    assert not list(store.search("AB12")) and list(store.search("xy34zzz")) == [hit]
    assert store.picture(hit.sighting.id, "scene") == b"near" and picture_count(store) == 2
    sent = [message.news.sighting for message in store.outbox.after(0).messages]
    assert [(s.id, s.stage) for s in sent] == [(hit.sighting.id, stage) for stage in Stage]


def test_an_end_is_never_the_first_word_of_a_sighting_or_of_a_match(store):
    record(
        store,
        seen("BRIEF"),
        seen("A8", id=1, stage=Stage.NEW),
        seen("AB", id=1),
        lists={"a": ["AB"]},
    )
    assert told(store) == ["new BRIEF", "end BRIEF", "new A8", "update AB", "end AB"]


def test_a_new_stream_ends_what_a_killed_one_left_and_stores_the_gap(store):
    record(store, Watched("gate", "s1", NOW - 100, NOW - 60, True))
    record(store, seen("PARKED", ago=90, stage=Stage.NEW), seen("OTHER", "yard", stage=Stage.NEW))
    assert [(g.since, g.ongoing) for g in store.page(Query()).gaps] == [(NOW - 60, True)]
    record(store, Watched("gate", "s2", NOW - 20, STILL_WATCHED, True))
    other, parked = (hit.sighting for hit in store.search())
    assert (other.stage, parked.stage, parked.end) == (Stage.NEW, Stage.END, 30)
    assert store.outbox.after(0).messages[-1].news.sighting == parked
    assert store.page(Query(since=NOW - 200)).gaps == (
        CameraGap("gate", NOW - 60, NOW - 20, GapReason.DISCONNECTED),
        CameraGap("gate", NOW - 200, NOW - 100, GapReason.MISSED),
    )
    assert not store.page(Query(since=NOW - 10)).gaps
    unknown = store.page(Query(cameras=("gat",)))
    assert list(describe_gaps(unknown)) == ["the store has no record of a camera gat"]


def test_dropped_frames_that_come_close_together_are_one_gap(store):
    record(store, *(CameraGap("gate", t, t + 0.25, GapReason.DROPPED, 5) for t in (10, 11, 11, 20)))
    found = [(gap.since, gap.until, gap.frames) for gap in store.page(Query()).gaps]
    assert found == [(20, 20.25, 5), (10, 11.25, 10)]


def test_a_replica_that_lost_its_camera_adds_only_what_came_before(store):
    with store.database.writing() as connection:
        connection.execute(cameras.insert().values(name="gate", replica="b", taken_at=NOW - 10))
    record(store, seen("BEFORE", ago=15), seen("TWICE", ago=5), replica="a")
    record(store, seen("TWICE", ago=5, stream="s2"), replica="b")
    assert texts(store.search()) == ["TWICE", "BEFORE"]


def test_a_long_outage_shows_among_any_number_of_short_drops(store):
    drops = (CameraGap("gate", t, t + 0.5, GapReason.DROPPED, 5) for t in range(9000, 12_000, 5))
    record(store, CameraGap("gate", 1000, 6400, GapReason.DISCONNECTED), *drops)
    page = store.page(Query(since=0))
    assert (page.gaps[-1].since, len(page.gaps), page.more_gaps) == (1000, 500, 101)
    [line] = describe_gaps(page)
    assert f"{datetime.fromtimestamp(6400):%H:%M:%S}, the longest of at least 500 gaps" in line


def test_what_a_killed_server_left_in_view_matches_no_later_time_and_is_ended(store):
    for camera in "gate", "yard":
        record(store, Watched(camera, "s1", NOW - 1000, NOW - 600, True))
        record(store, seen(f"PARKED {camera}", camera, ago=900, stage=Stage.NEW))
    assert len(list(store.search(since=NOW - 700))) == 2 and not list(store.search(since=NOW - 500))
    record(store, Opened("gate", "s2"))  # and never reached
    with store.database.writing() as connection:
        end_on_silent_cameras(connection, NOW - 700, but=[])
        end_on_silent_cameras(connection, NOW, but=["yard"])
    assert told(store, 2) == ["end PARKED gate"]
    with store.database.writing() as connection:
        end_on_silent_cameras(connection, NOW, but=["gate"])
    assert [hit.wall_end for hit in store.search()] == [NOW - 600] * 2
    assert trim(store.database, NOW - 500, 1e9).too_old == 2


def test_time_that_a_restore_took_from_a_running_stream_is_a_gap(store):
    record(store, Watched("gate", "s1", NOW - 100, NOW - 60, True))
    record(store, Watched("gate", "s1", NOW - 2, STILL_WATCHED, False))
    assert store.page(Query()).gaps == (CameraGap("gate", NOW - 60, NOW - 2, GapReason.MISSED),)


def test_one_start_with_the_clock_a_year_ahead_hides_no_later_gap(store):
    starts = NOW - 900, NOW + 3e7, NOW - 500, NOW - 100
    record(store, *(Watched("gate", str(start), start, start + 50, True) for start in starts))
    found = [(gap.since, gap.until) for gap in store.page(Query()).gaps if not gap.ongoing]
    assert found == [(NOW - 450, NOW - 100), (NOW - 850, NOW - 500)]


def test_a_fields_changes_are_stored_once_and_read_oldest_first(store, monkeypatch):
    monkeypatch.setattr(values, "BATCH", 2)
    changes = [
        CameraValue("boiler", name, NOW + second, value, 0.5)
        for second, value in enumerate(["1.5", None, "-2"])
        for name in ("bar", "heat", "level")
    ]
    record(store, *changes, *changes)
    assert list(store.field_values()) == changes
    assert list(store.field_values("boiler", NOW + 1, NOW + 2)) == changes[3:6]
    assert [message.news for message in store.outbox.after(0).messages] == changes
