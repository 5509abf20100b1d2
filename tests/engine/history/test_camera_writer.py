import os

import sqlalchemy as sa

from linetrail import Store
from linetrail.events import GapReason, Stage
from linetrail.history import retention
from linetrail.history.camera_writer import Watched
from linetrail.history.lists import Lists
from linetrail.history.records import CameraGap, Query
from linetrail.history.reports import describe_gaps
from linetrail.history.schema import cameras, pictures
from tests.support.sightings import NOW, notices, record, seen, texts

STILL_WATCHED = NOW + 86_400  # NOW is when the tests were collected, which may be long ago

STAFF = {"staff": ["AB12 CDE", "K9"], "vans": ["ab12cdf"]}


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
    told = [notice.hit.sighting for notice in notices(store).notices]
    assert [(s.id, s.stage) for s in told] == [(hit.sighting.id, stage) for stage in Stage]


def test_a_new_stream_ends_what_a_killed_one_left_and_stores_the_gap(store):
    record(store, Watched("gate", "s1", NOW - 100, NOW - 60, True))
    record(store, seen("PARKED", ago=90, stage=Stage.NEW), seen("OTHER", "yard", stage=Stage.NEW))
    assert [(g.since, g.ongoing) for g in store.page(Query()).gaps] == [(NOW - 60, True)]
    record(store, Watched("gate", "s2", NOW - 20, STILL_WATCHED, True))
    other, parked = (hit.sighting for hit in store.search())
    assert (other.stage, parked.stage, parked.end) == (Stage.NEW, Stage.END, 30)
    assert notices(store).notices[-1].hit.sighting == parked
    assert store.page(Query(since=NOW - 200)).gaps == (
        CameraGap("gate", NOW - 60, NOW - 20, GapReason.DISCONNECTED),
        CameraGap("gate", NOW - 200, NOW - 100, GapReason.MISSED),
    )
    assert not store.page(Query(since=NOW - 10)).gaps
    unknown = store.page(Query(cameras=("gat",))).gaps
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


def test_lists_match_whole_words_within_one_edit():
    lists = Lists(STAFF)
    for rows, names in [
        (["AB12CDE"], ["staff", "vans"]),
        (["GB A812-CDE"], ["staff"]),
        (["AB12", "CDF taxi"], ["staff", "vans"]),
        (["k9"], ["staff"]),
        (["K8", "A812CD3", "XXAB12CDEXX"], []),
    ]:
        assert list(lists.match(rows)[1]) == names, rows


def test_a_listed_text_is_a_repeat_for_a_time_after_it_was_announced(store):
    passes = [seen("AB12CDE", ago=ago) for ago in (1000, 800, 650)]
    passes += [seen("AB12CDE", "yard", ago=640), seen("ZZ99", ago=3), seen("ZZ99", ago=2)]
    record(store, *passes, lists=STAFF)
    assert [notice.repeat for notice in notices(store).notices] == [False, True, *[False] * 4]
    assert next(store.search("AB12CDE")).lists == ("staff", "vans")


def test_retention_forgets_by_age_and_by_size_and_frees_the_space(store):
    record(store, Watched("gate", "s1", NOW - 9000, STILL_WATCHED, True))
    record(store, seen("parked", ago=8000, stage=Stage.NEW, picture=b"kept"))
    record(store, *(seen(f"car {n}", ago=100 * n, picture=os.urandom(100_000)) for n in range(60)))
    assert retention.trim(store.database, NOW - 4950, 1e9)[0] == 10
    count, size = retention.trim(store.database, 0, 1.1e6)
    assert texts(store.search()) == [*(f"car {n}" for n in range(10)), "parked"]
    assert (count, size) == (40, retention.stored_bytes(store.database))
    assert picture_count(store) == 22 and len(list(store.search("car"))) == 10
    [forgotten] = store.page(Query(since=NOW - 2000)).gaps
    assert NOW - 1000 <= forgotten.until < NOW - 900
    if path := store.database.path:
        assert sum(file.stat().st_size for file in path.parent.iterdir()) < 1.4e6
    retention.trim(store.database, NOW + 1000, 1e9)
    assert (notices(store, 1).missed, notices(store, 1).reached) == (60, 61)


def test_postgresql_reuses_the_space_that_retention_frees(postgres):
    sizes = []
    with Store(postgres.new_database(), create=True) as store:
        for lap in range(5):
            record(
                store, *(seen("car", ago=99 - lap, picture=os.urandom(100_000)) for _ in range(20))
            )
            retention.trim(store.database, 0, 1e6)
            with store.database.reading() as connection:
                sizes.append(
                    connection.scalar(sa.text("SELECT pg_total_relation_size('pictures')"))
                )
    assert max(sizes) < 4e6  # of the 10 MB that were written
