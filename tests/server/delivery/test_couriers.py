"""A real server's outbox, filled by a second writer, and real destinations that fail."""

import time
from email.utils import formatdate

import pytest

from linetrail import Store
from linetrail.errors import OptionError
from linetrail.events import Stage
from linetrail_server.delivery.webhooks import seconds_asked
from linetrail_server.settings import load_settings
from tests.support.destinations import SECRET, URL_SECRET
from tests.support.programs import eventually, free_port
from tests.support.server import camera_table
from tests.support.sightings import record, seen

LISTS = {"staff": ["AB12CDE"]}


def idle_camera(name):
    url = f"rtsp://127.0.0.1:{free_port()}/"
    return camera_table(name, url, "on_demand = true", "patterns = {van = 'VAN'}")


@pytest.fixture
def store(stack, tmp_path):
    return stack.enter_context(Store(tmp_path / "history.db", create=True))


def test_each_destination_gets_what_it_asked_for_whatever_the_others_do(
    start_server, receiver, store
):
    config = "lists = {staff = ['AB12CDE']}\n" + idle_camera("gate") + idle_camera("yard")
    config += (
        receiver.table("hung")
        + receiver.table("all")
        + receiver.table("yard", "cameras = ['yard']")
    )
    config += receiver.table("known", "lists = ['staff']", "patterns = ['van']")
    record(store, seen("BEFORE"))
    server = start_server("--store", store.database.path, config=config)
    eventually(lambda: server.address)
    record(
        store,
        *(seen("A812CDE", ago=9), seen("AB12CDE", ago=5), seen("OTHER", "yard")),
        *(seen("VAN", id=1, stage=Stage.NEW, matches=("van",)), seen("UAN 7", id=1)),
        lists=LISTS,
    )
    eventually(lambda: server.metric("delivery_backlog") == 5 and len(receiver.tries) == 8)
    assert server.metric("delivery_backlog", destination="hung") == 5
    assert receiver.texts("all") == ["A812CDE", "OTHER", "VAN", "UAN 7"]
    assert receiver.texts("yard") == ["OTHER"]
    assert receiver.texts("known") == ["A812CDE", "VAN", "UAN 7"]
    first = receiver.taken("known")[0]
    assert (first["type"], first["data"]["lists"]) == ("sighting.end", ["staff"])


def test_nothing_is_lost_or_reordered_when_either_side_restarts(
    start_server, receiver, broker, store
):
    config = f'mqtt.url = "{broker.url}"\n' + idle_camera("gate") + receiver.table("hook")
    first = start_server("--store", store.database.path, config=config)
    eventually(lambda: broker.payloads("gate/status") == [b"idle"])
    record(store, seen("ONE", picture=b"jpeg"))
    eventually(lambda: broker.sightings() and receiver.taken("hook"))
    assert [topic.rpartition("/")[2] for topic, _ in broker.messages][-3:] == [
        "crop",
        "scene",
        "sighting",
    ]

    broker.stop()
    receiver.status = 302
    record(store, seen("TWO/#"), seen("THREE"))
    eventually(
        lambda: len(receiver.tries) >= 4 and len(first.logged("destination is failing")) >= 2
    )
    assert {(path, id[-1]) for path, id, *_ in receiver.tries[1:]} == {("hook", "2")}
    broker.start()
    eventually(lambda: len(broker.sightings()) >= 3)
    assert broker.payloads("available")[-1] == b"online"
    shown = first.log_text + first.get("/metrics")[1]
    assert URL_SECRET not in shown and SECRET[6:] not in shown

    first.process.kill()
    eventually(lambda: broker.payloads("available")[-1] == b"offline")
    receiver.status = 204
    record(store, seen("FOUR"))
    second = start_server("--store", store.database.path, config=config)
    eventually(
        lambda: "FOUR" in receiver.texts("hook") and broker.sightings()[-1]["text"] == "FOUR"
    )
    expected = ["ONE", "TWO/#", "THREE", "FOUR"]
    assert receiver.texts("hook") == expected
    assert list(dict.fromkeys(row["text"] for row in broker.sightings())) == expected
    second.process.terminate()
    assert second.process.wait() == 0
    eventually(lambda: broker.payloads("available")[-1] == b"offline")


def test_a_webhook_can_ask_for_a_pause_in_seconds_or_until_a_date():
    assert [seconds_asked(header) for header in ("120", "", "soon")] == [120, 0, 0]
    assert 3000 < seconds_asked(formatdate(time.time() + 3600, usegmt=True)) <= 3600


HOOK = f"url = 'https://host/{URL_SECRET}', secret = '{SECRET}'"


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        (f"mqtt.url = 'http://u:{URL_SECRET}@host'", "mqtt://HOST or mqtts://HOST"),
        (f"mqtt.url = 'mqtt://u:{URL_SECRET}@host:port'", "mqtt://HOST or mqtts://HOST"),
        ("mqtt = {url = 'mqtt://host', prefix = 'a/#'}", "mqtt.prefix"),
        (f"webhooks = [{{url = 'https://host', secret = '{URL_SECRET}'}}]", "whsec_ and then"),
        ("webhooks = [{url = 'https://host', secret = 'whsec_c2hvcnQ='}]", "24 or more bytes"),
        (f"webhooks = [{{{HOOK}, lists = ['staf']}}]", "'staf' is none of the lists"),
        (f"webhooks = [{{{HOOK}}}, {{{HOOK}}}]", "a name of its own"),
        ("lists.staff = ['--']", "a letter or a digit"),
        ("lists.staff = [1234]", "text in quotes"),
    ],
)
def test_a_mistake_is_named_without_the_secrets(tmp_path, lines, problem):
    (file := tmp_path / "site.toml").write_text(lines)
    with pytest.raises(OptionError, match=problem) as caught:
        load_settings(file, store="history.db")
    assert URL_SECRET not in str(caught.value)


def test_a_destination_needs_a_store(tmp_path):
    (file := tmp_path / "site.toml").write_text("mqtt.url = 'mqtt://host'")
    with pytest.raises(OptionError, match="need a store"):
        load_settings(file)
