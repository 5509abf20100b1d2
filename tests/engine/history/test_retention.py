import os

import sqlalchemy as sa

from linetrail import Store
from linetrail.events import Stage
from linetrail.history.camera_writer import Watched
from linetrail.history.outbox import Batch
from linetrail.history.records import CameraValue, Query
from linetrail.history.retention import DAY, settle
from linetrail.history.trimming import VALUE_BYTES, stored_bytes, trim
from tests.engine.history.test_camera_writer import STILL_WATCHED, picture_count
from tests.support.sightings import NOW, record, seen, texts


def kept(store, now, **given):
    with store.database.writing() as connection:
        return settle(connection, now, **given)


def test_the_store_keeps_its_limits_until_it_is_given_others(store):
    assert (kept(store, NOW).horizon, kept(store, NOW).most_bytes) == (NOW - 14 * DAY, 5e9)
    kept(store, NOW, days=365, gigabytes=50)
    assert (kept(store, NOW).horizon, kept(store, NOW).most_bytes) == (NOW - 365 * DAY, 50e9)
    assert (kept(store, NOW, days=2).days, kept(store, NOW).gigabytes) == (2, 50)


def test_a_leap_of_the_clock_is_believed_only_after_a_day_of_running(store):
    next_year = NOW + 365 * DAY
    kept(store, NOW, days=30)
    assert kept(store, next_year, ran_seconds=0.9 * DAY, days=30).now == NOW
    assert kept(store, NOW + 60).now == NOW + 60  # it has been put right
    assert kept(store, next_year, ran_seconds=0.9 * DAY).is_in_doubt
    assert kept(store, next_year, ran_seconds=0.2 * DAY).now == next_year
    assert kept(store, next_year + 9 * DAY, days=1).now == next_year + 9 * DAY


def test_fields_values_go_by_age_and_take_at_most_half_of_the_room(store):
    record(store, seen("car", ago=500))
    record(store, *(CameraValue("gate", "bar", NOW - ago, "1", 1.0) for ago in range(100)))
    assert trim(store.database, 0, 100 * VALUE_BYTES).values == 50
    assert texts(store.search()) == ["car"]
    assert trim(store.database, NOW - 9.5, 1e9).bytes_left == 10 * VALUE_BYTES
    assert [value.wall_time for value in store.field_values()] == [NOW - 9 + n for n in range(10)]


def test_retention_forgets_by_age_and_by_size_and_frees_the_space(store):
    record(store, Watched("gate", "s1", NOW - 9000, STILL_WATCHED, True))
    record(store, seen("parked", ago=8000, stage=Stage.NEW, picture=b"kept"))
    record(store, *(seen(f"car {n}", ago=100 * n, picture=os.urandom(100_000)) for n in range(60)))
    assert trim(store.database, NOW - 4950, 1e9).too_old == 10
    trimmed = trim(store.database, 0, 1.1e6)
    assert texts(store.search()) == [*(f"car {n}" for n in range(10)), "parked"]
    assert (trimmed.too_many, trimmed.bytes_left) == (40, stored_bytes(store.database))
    assert picture_count(store) == 22 and len(list(store.search("car"))) == 10
    [forgotten] = store.page(Query(since=NOW - 2000)).gaps
    assert NOW - 1000 <= forgotten.until < NOW - 900
    if path := store.database.path:
        assert sum(file.stat().st_size for file in path.parent.iterdir()) < 1.4e6
    trim(store.database, NOW + 1000, 1e9)
    assert store.outbox.after(1) == Batch(120, [], 121)


def test_postgresql_reuses_the_space_that_retention_frees(postgres):
    sizes = []
    with Store(postgres.new_database(), create=True) as store:
        for lap in range(5):
            record(
                store, *(seen("car", ago=99 - lap, picture=os.urandom(100_000)) for _ in range(20))
            )
            trim(store.database, 0, 1e6)
            with store.database.reading() as connection:
                sizes.append(
                    connection.scalar(sa.text("SELECT pg_total_relation_size('pictures')"))
                )
    assert max(sizes) < 4e6  # of the 10 MB that were written
