import csv
import io
import os
from zoneinfo import ZoneInfo

from linetrail.events import GapReason, Stage
from linetrail.history.camera_writer import Opened, Seen, Watched
from linetrail.history.lists import KnownTexts
from linetrail.history.records import CameraGap, Query
from linetrail.history.reports import write_csv
from tests.support.sightings import index, record, sighting

MIDNIGHT = 1_767_225_600  # in UTC, at the start of 2026
HOUR = 3600
MORNING = {"since": MIDNIGHT, "until": MIDNIGHT + 4 * HOUR}


def at(hours, text, camera="gate", **keywords):
    return Seen(camera, "s1", MIDNIGHT + hours * HOUR, sighting(text, **keywords), 320, 180)


def fill(store):
    record(
        store,
        Watched("gate", "s1", MIDNIGHT - HOUR, MIDNIGHT + 9 * HOUR, True),
        Watched("removed", "s1", MIDNIGHT + HOUR, MIDNIGHT + 2.5 * HOUR, True),
        Opened("unreachable", "s1"),
        CameraGap("gate", MIDNIGHT + 0.5 * HOUR, MIDNIGHT + 2 * HOUR, GapReason.DISCONNECTED),
        CameraGap("gate", MIDNIGHT + HOUR, MIDNIGHT + 2.25 * HOUR, GapReason.MISSED),
        at(-0.5, "AB12 CDE", seconds=HOUR, values={"plate": "AB12CDE"}),
        *(at(1.5, "van", "removed"), at(3.1, "AB12 CDF", stage=Stage.NEW), at(3.2, "van")),
        at(5, "AB12 CDE"),
        lists={"staff": KnownTexts(["AB12CDE"], 1)},
    )


def test_each_camera_has_its_hits_and_its_unwatched_share_in_each_step(store):
    fill(store)
    lanes = store.timeline(Query(**MORNING), 4).lanes
    assert [(lane.camera, lane.hits, lane.unwatched) for lane in lanes] == [
        ("gate", (1, 0, 0, 2), (0.5, 1, 0.25, 0)),
        ("removed", (0, 1, 0, 0), (1, 0, 0.5, 1)),
        ("unreachable", (0, 0, 0, 0), (1, 1, 1, 1)),
    ]
    assert [gap.reason for gap in lanes[0].gaps] == ["missed", "disconnected"]
    [lane] = store.timeline(Query("ab12cde", ("gate",), **MORNING), 2).lanes
    assert lane.hits == (1, 1)
    assert store.timeline(Query(), 10).since == MIDNIGHT - HOUR


def test_indexed_files_share_a_lane_and_are_dated_by_their_last_change(store, tmp_path):
    for hours, name in enumerate("ab"):
        (video := tmp_path / f"{name}.mp4").write_text(name)
        os.utime(video, (0, MIDNIGHT + (hours + 0.5) * HOUR))
        index(store, video, "one", "two")
    for sources, hits in ((), (2, 2, 0, 0)), (("b.mp4",), (0, 2, 0, 0)):
        [lane] = store.timeline(Query(sources=sources, **MORNING), 4).lanes
        assert (lane.camera, lane.hits) == (None, hits)


def test_a_csv_has_gaps_ends_and_near_misses_in_the_readers_zone(store):
    fill(store)
    page, file = store.page(Query("ab12cde", ("gate",), **MORNING)), io.StringIO()
    write_csv(file, reversed(page.hits), page.gaps, ZoneInfo("Asia/Tokyo"))
    rows = list(csv.DictReader(file.getvalue().splitlines()))
    assert [(r["wall_time"][11:], r["wall_end"][11:16], r["edits"], r["gap"]) for r in rows] == [
        ("12:06:00.000+09:00", "", "1", ""),
        ("10:00:00.000+09:00", "11:15", "", "missed"),
        ("09:30:00.000+09:00", "11:00", "", "disconnected"),
        ("08:30:00.000+09:00", "09:30", "0", ""),
    ]
    assert (rows[0]["listed"], rows[3]["values"]) == ("staff=~AB12CDE", "plate=AB12CDE")
