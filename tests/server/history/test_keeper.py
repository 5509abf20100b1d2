"""A store that fails under a running camera."""

import asyncio
import resource
import time
from dataclasses import replace
from types import SimpleNamespace

import psutil
import sqlalchemy as sa

from linetrail import Store
from linetrail.continuity.open_tracks import OpenTracks
from linetrail.events import FieldValue, FrameResult, GapReason, Stage
from linetrail.history.camera_writer import Seen
from linetrail.history.records import CameraGap, Query
from linetrail_server.history.archive import Archive
from linetrail_server.history.recorder import Recorder
from linetrail_server.settings import load_settings
from linetrail_server.telemetry.metrics import Meter, Metrics
from tests.support.cable import Cable
from tests.support.postgres import PASSWORD
from tests.support.programs import eventually
from tests.support.server import camera_table
from tests.support.sightings import sighting, texts


def ride_out(server, camera, fail, mend):
    """Something passes while the store fails, and is found once it works again."""
    eventually(lambda: server.ready().metric("sightings_stored_total"))
    fail()
    eventually(lambda: server.metric("store_up") == 0)
    for text in "AB 345", "XY 678":
        tracks, camera.text = server.metric("tracks_total"), text
        eventually(lambda: server.metric("tracks_total") > tracks)  # noqa: B023
        enough = server.metric("frames_analysed_total") + 15
        eventually(lambda: server.metric("frames_analysed_total") > enough)  # noqa: B023
    assert server.metric("sightings_stored_total") == 1 and server.metric("store_buffer_ratio") > 0
    mend()
    eventually(lambda: server.metric("sightings_stored_total") >= 3 and server.metric("store_up"))
    [hit] = server.client.search("AB345")
    assert hit.sighting.stage is Stage.END and server.client.picture(hit.sighting.id, "scene")
    assert "XY 678" in texts(server.client.search()) and camera.requests == 1


def test_a_full_disk_stops_no_tracking_and_loses_nothing(start_server, http_camera):
    server = start_server("--store", "history.db", config=camera_table("gate", http_camera.url()))
    front, unlimited = psutil.Process(server.process.pid), resource.RLIM_INFINITY

    def limit_files_to(size):
        front.rlimit(resource.RLIMIT_FSIZE, (size, unlimited))

    ride_out(server, http_camera, lambda: limit_files_to(50_000), lambda: limit_files_to(unlimited))


def test_an_absent_database_stops_no_tracking_and_loses_nothing(
    start_server, http_camera, postgres, stack
):
    cable = Cable(f":{postgres.port}")
    stack.callback(cable.close)
    url = postgres.new_database().replace(f"127.0.0.1:{postgres.port}", cable.address)
    server = start_server("--store", url, config=camera_table("gate", http_camera.url()))
    ride_out(server, http_camera, cable.cut, lambda: setattr(cable, "is_plugged_in", True))
    assert server.logged("store is back") and PASSWORD not in server.log_text


REFUSE = {
    "sqlite": """CREATE TRIGGER refuse BEFORE INSERT ON sightings WHEN NEW.text LIKE 'AB%'
        BEGIN SELECT RAISE(ABORT, 'no'); END""",
    "postgresql": "ALTER TABLE sightings ADD CHECK (text NOT LIKE 'AB%')",
}


def test_an_entry_that_the_database_refuses_holds_up_no_other(location):
    async def keep(archive):
        await archive.open()
        with archive.store.database.writing() as connection:
            connection.execute(sa.text(REFUSE[connection.dialect.name]))
        running = asyncio.create_task(archive.run())
        recorder = Recorder(archive.keeper, "gate", "stream", False, heard.append)
        for text in "BEFORE", "AB 345", "AFTER":
            recorder.see(sighting(text))
        while len(heard) < 3:
            await asyncio.sleep(0.02)
        recorder.stop()
        await archive.close()
        running.cancel()

    heard, metrics = [], Metrics()
    asyncio.run(keep(Archive(location, load_settings(None, store=location), metrics)))
    with Store(location) as store:
        assert texts(store.search()) == ["AFTER", "BEFORE"]
        assert [gap.reason for gap in store.page(Query()).gaps if not gap.ongoing] == ["missed"]
    assert metrics.registry.get_sample_value("linetrail_sightings_lost_total") == 1


def test_a_server_refuses_a_newer_store(start_server, tmp_path):
    with Store(tmp_path / "new.db", create=True) as store, store.database.writing() as connection:
        connection.execute(sa.text("UPDATE linetrail_version SET version_num = '9999'"))
    server = start_server("--store", tmp_path / "new.db")
    assert server.process.wait() == 1 and "upgrade linetrail" in server.log_text


def recorder_alone():
    entries, metrics = [], Metrics()
    keeper = SimpleNamespace(metrics=metrics.of_store(), fullness=0)
    keeper.add = lambda entry, *_: entries.append(entry)
    recorder = Recorder(keeper, "gate", "stream", False, print)
    entries.clear()
    return recorder, keeper, entries, metrics


def test_a_clock_in_the_picture_is_stored_once():
    recorder, _, entries, _ = recorder_alone()
    for second in range(1, 30):
        for stage in Stage.NEW, Stage.END:
            tick = sighting(f"2026-03-04 08:04:{second:02}", second, stage, second, seconds=1)
            recorder.see(replace(tick, wall_time=1e9 + second))
    assert [(e.sighting.id, e.sighting.stage) for e in entries] == [(1, "new"), (1, "end")]


def test_a_filling_buffer_gives_up_pictures_and_then_leaves_a_gap():
    recorder, keeper, entries, metrics = recorder_alone()
    recorder.see(FrameResult(0, 0, 320, 180, (), time.time()))
    for keeper.fullness, event in [
        (0.5, sighting("WHOLE", 1, Stage.NEW, picture=b"jpeg")),
        (0.9, sighting("WORDS", 2, picture=b"jpeg")),
        (1.0, sighting("LOST", 3, Stage.NEW)),
        (1.0, sighting("LOST", 3)),
        (1.0, sighting("WHOLE", 1, picture=b"jpeg")),
    ]:
        recorder.see(event)
    recorder.stop()
    kept = [(e.sighting.text, bool(e.sighting.scene)) for e in entries if isinstance(e, Seen)]
    assert kept == [("WHOLE", True), ("WORDS", False), ("WHOLE", False)]
    assert [e.reason for e in entries if isinstance(e, CameraGap)] == [GapReason.MISSED]
    assert metrics.registry.get_sample_value("linetrail_sightings_lost_total") == 1


def test_a_field_is_stored_until_its_job_ends_and_is_a_gauge_while_it_is_a_number():
    recorder, _, entries, metrics = recorder_alone()
    meter, labels = Meter(metrics, "gate"), {"camera": "gate", "field": "bar"}
    shown = {"-1.5": -1.5, None: None, "2,5": 2.5, "1,500": None, "007": 7, "12:30": None}
    for value, number in shown.items():
        event = FieldValue("bar", value, 0.9, 0.0, time.time())
        recorder.see(event)
        meter.count_event(event, OpenTracks())
        assert metrics.registry.get_sample_value("linetrail_field_value", labels) == number
    recorder.stop()
    assert [entry.value for entry in entries] == [*shown, None]
