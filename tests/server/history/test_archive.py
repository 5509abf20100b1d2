"""What operators do to a real server's store: restore it, move it, browse it and share it."""

import signal
import sqlite3
import time
from contextlib import closing, contextmanager

import psutil
import psycopg

from linetrail import Store
from linetrail.events import GapReason, Stage
from linetrail.history.camera_writer import Watched
from linetrail.history.locations import is_url
from linetrail.history.records import Query
from linetrail.history.retention import DAY, settle
from tests.support.programs import eventually, free_port
from tests.support.server import camera_table
from tests.support.sightings import NOW, record, seen, texts

RESTORED = "sightings", "text_index", "notices", "cursors"


def back_up(location, folder):
    """Returns a way to put the store back as it is now, whoever is connected."""
    if is_url(location):

        def run(*statements):
            with psycopg.connect(location) as connection:
                connection.execute(";".join(s.format(t) for t in RESTORED for s in statements))

        run("CREATE TABLE copy_{0} AS TABLE {0}")
        return lambda: run("DELETE FROM {0}", "INSERT INTO {0} TABLE copy_{0}")

    def restore():
        with closing(sqlite3.connect(copy)) as old, closing(sqlite3.connect(location)) as live:
            old.backup(live)

    with closing(sqlite3.connect(location, timeout=30)) as live:
        live.execute("VACUUM INTO ?", [copy := str(folder / "copy.db")])
    return restore


@contextmanager
def frozen(server):
    processes = psutil.Process(server.process.pid), *server.workers
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


def test_what_is_stored_after_a_restore_is_sent_under_ids_of_its_own(
    start_server, stack, receiver, location, tmp_path
):
    store = stack.enter_context(Store(location, create=True))
    server = start_server("--store", location, config=receiver.table("hook"))
    eventually(lambda: server.address)
    restore, expected = back_up(location, tmp_path), []

    def pass_by(*plates):
        record(store, *map(seen, plates))
        expected.extend(f"{stage} {plate}" for plate in plates for stage in ("new", "end"))

    def are_all_sent():
        return receiver.told("hook") == expected and server.metric("delivery_backlog") == 0

    pass_by("A1", "A2", "A3")
    eventually(are_all_sent)
    restore()
    pass_by("B1")  # by a writer that knows nothing of what was lost
    eventually(lambda: server.metric("store_rewinds_total") == 1)
    pass_by("C1")
    eventually(are_all_sent)
    assert receiver.taken("hook")[-1]["data"]["cursor"] > 6
    assert server.metric("deliveries_total", outcome="expired") == 0

    server.process.kill()
    server.process.wait()
    restore()
    server = start_server("--store", location, config=receiver.table("hook"))
    pass_by("D1")
    eventually(are_all_sent)


def test_a_copy_is_browsed_whole_by_one_server_until_it_is_told_to_keep_less(
    start_server, stack, tmp_path
):
    store = stack.enter_context(Store(path := tmp_path / "backup.db", create=True))
    record(store, Watched("gate", "s1", NOW - 700 * DAY, NOW - 400 * DAY, True))
    record(store, seen("OLD", ago=699 * DAY), seen("PARKED", ago=401 * DAY, stage=Stage.NEW))
    with store.database.writing() as connection:
        settle(connection, NOW - 400 * DAY, days=365)
    server = start_server("--store", path)
    assert eventually(lambda: server.logged("retention in force"))[0]["days"] == 365
    eventually(lambda: "the clock has leapt" in server.log_text)
    assert [hit.sighting.stage for hit in server.client.search()] == [Stage.END] * 2

    (link := tmp_path / "link.db").symlink_to(path)
    second = start_server("--store", link)
    assert second.process.wait() == 1 and "another server is using" in second.log_text
    server.process.kill()
    told = start_server("--store", path, config="retention.days = 30")
    assert eventually(lambda: told.logged("retention removed records"))[0]["sightings_by_age"] == 2
    assert not list(store.search())


def test_a_moved_store_is_whole_and_a_new_one_takes_what_follows(
    start_server, http_camera, receiver, tmp_path
):
    config = camera_table("gate", http_camera.url()) + receiver.table("hook")
    config += camera_table("unreachable", f"rtsp://127.0.0.1:{free_port()}/")
    server = start_server("--store", path := tmp_path / "history.db", config=config)
    eventually(lambda: receiver.told("hook") == ["new GATE 12"])
    moved = path.rename(tmp_path / "moved.db")
    eventually(lambda: server.metric("store_rewinds_total"))
    http_camera.text = "AB 345"
    eventually(lambda: {"end GATE 12", "new AB 345"} <= set(receiver.told("hook")))
    with Store(moved) as old, Store(path) as new:
        assert texts(old.search()) == ["GATE 12"] and "AB 345" in texts(new.search())
        assert [lane.camera for lane in old.timeline(Query(), 1).lanes] == ["gate", "unreachable"]


def test_a_freeze_is_a_gap_and_what_passed_in_it_is_not_dated_by_the_thaw(
    start_server, http_camera
):
    config = camera_table("gate", http_camera.url(), "timeout_seconds = 2")
    server = start_server("--store", "history.db", config=config)
    eventually(lambda: list(server.ready().client.search("gate 12")))
    with frozen(server):
        http_camera.text, frozen_at = "AB 345", time.time()
        time.sleep(1.5)
        http_camera.text = "XY 678"
        time.sleep(1.5)
    eventually(lambda: list(server.client.search("XY678")))
    page = server.client.search_page(Query("AB345"))
    away = [gap for gap in page.gaps if gap.reason is GapReason.DISCONNECTED]
    assert any(gap.since < frozen_at + 0.5 and gap.until > frozen_at + 3 for gap in away)
    assert not page.hits
