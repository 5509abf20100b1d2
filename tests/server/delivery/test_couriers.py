"""A real server's outbox, filled by a second writer, and real destinations that fail."""

import asyncio
import ssl
import time
from email.utils import formatdate

import pytest
import trustme

from linetrail import Store
from linetrail.errors import OptionError
from linetrail.events import Stage
from linetrail.history.outbox import Message
from linetrail.history.records import CameraValue, Hit
from linetrail_server.delivery.transport import DeliveryError
from linetrail_server.delivery.webhooks import Webhook, seconds_asked
from linetrail_server.settings import load_settings
from linetrail_server.settings.history import WebhookSettings
from tests.support.destinations import SECRET, URL_SECRET
from tests.support.programs import eventually, free_port
from tests.support.server import camera_table
from tests.support.sightings import NOW, record, seen, sighting

TOKEN = "a-token-for-the-tests"
LISTS = {"staff": ["AB12CDE"]}


def idle_camera(name, *lines):
    url = f"rtsp://127.0.0.1:{free_port()}/"
    return camera_table(name, url, "on_demand = true", "patterns = {van = 'VAN'}", *lines)


@pytest.fixture
def store(stack, tmp_path):
    return stack.enter_context(Store(tmp_path / "history.db", create=True))


def test_each_destination_gets_what_it_asked_for_whatever_the_others_do(
    start_server, receiver, store
):
    config = "lists = {staff = ['AB12CDE']}\n" + idle_camera("gate") + idle_camera("yard")
    config += receiver.table("hung") + receiver.table("all")
    config += receiver.table("yard", "cameras = ['yard']")
    config += receiver.table("known", "lists = ['staff']", "patterns = ['van']")
    record(store, seen("BEFORE"))
    server = start_server("--store", store.database.path, config=config)
    eventually(lambda: server.address)
    record(
        store,
        *(seen("A812CDE", id=1, ago=9, stage=Stage.NEW), seen("AB12CDE", id=1, ago=9)),
        *(seen("AB12CDE", ago=5), seen("OTHER", "yard", picture=b"jpeg")),
        *(seen("VAN", id=2, stage=Stage.NEW, matches=("van",)), seen("UAN 7", id=2)),
        CameraValue("gate", "bar", NOW, "1.5", 1.0),
        lists=LISTS,
    )
    eventually(lambda: server.metric("delivery_backlog") == 11 and len(receiver.tries) == 17)
    assert server.metric("delivery_backlog", destination="hung") == 11
    van = ["new VAN", "update UAN 7", "end UAN 7"]
    assert receiver.told("known") == ["new AB12CDE", "end AB12CDE", *van]
    assert receiver.told("yard") == ["new OTHER", "end OTHER"]
    assert receiver.told("all") == [
        *("new A812CDE", "update AB12CDE", "end AB12CDE", "new AB12CDE", "end AB12CDE"),
        *("new OTHER", "end OTHER", *van),
    ]
    first = receiver.taken("known")[0]
    assert (first["type"], first["data"]["lists"], first["pictures"]) == (
        "sighting.new",
        ["staff"],
        {},
    )
    assert first["data"]["listed"] == [{"list": "staff", "entry": "AB12CDE", "edits": 0}]


def test_nothing_is_lost_or_reordered_when_either_side_restarts(
    start_server, receiver, broker, store
):
    config = f'mqtt.url = "{broker.url}"\n' + idle_camera("gate") + receiver.table("hook")
    config += receiver.table("vans", "patterns = ['van']")
    first = start_server("--store", store.database.path, config=config)
    eventually(lambda: broker.payloads("gate/status") == [b"idle"])
    record(store, seen("VAN", id=1, stage=Stage.NEW, picture=b"jpeg", matches=("van",)))
    record(store, seen("ONE", id=1, stage=Stage.UPDATE))
    eventually(lambda: len(broker.sightings()) == 2 and len(receiver.tries) == 4)
    leaves = [topic.rpartition("/")[2] for topic, _ in broker.messages]
    assert leaves[-3:] == ["crop", "scene", "sighting"]

    broker.stop()
    receiver.status = 302
    record(store, seen("TWO/#"))
    eventually(
        lambda: len(receiver.tries) >= 7 and len(first.logged("destination is failing")) >= 2
    )
    assert len({(path, id) for path, id, *_ in receiver.tries[4:]}) == 1
    broker.start()
    eventually(lambda: broker.sightings()[-1]["stage"] == "end")
    assert broker.payloads("available")[-1] == b"online"
    shown = first.log_text + first.get("/metrics")[1]
    assert URL_SECRET not in shown and SECRET[6:] not in shown

    first.process.kill()
    eventually(lambda: broker.payloads("available")[-1] == b"offline")
    receiver.status = 204
    second = start_server("--store", store.database.path, config=config + receiver.table("late"))
    expected = ["new VAN", "update ONE", "new TWO/#", "end TWO/#", "end ONE"]

    def published():
        return list(dict.fromkeys("{stage} {text}".format(**row) for row in broker.sightings()))

    eventually(lambda: receiver.told("hook") == published() == expected)
    eventually(lambda: receiver.told("vans") == ["new VAN", "update ONE", "end ONE"])
    eventually(lambda: receiver.told("late") == ["new ONE", "end ONE"])
    second.process.terminate()
    assert second.process.wait() == 0
    eventually(lambda: broker.payloads("available")[-1] == b"offline")


def test_a_lasting_refusal_is_given_up_and_a_link_opens_its_picture_alone(
    start_server, receiver, store
):
    receiver.refused = ["POISON"]
    proxy = f"http://127.0.0.1:{receiver.server_port}"
    config = receiver.table("hook") + receiver.table("far").replace(proxy, "http://hooks.invalid")
    env = {"LINETRAIL_TOKEN": TOKEN, "http_proxy": proxy, "no_proxy": ""}
    server = start_server("--store", store.database.path, config=config, env=env)
    eventually(lambda: server.address)
    record(store, seen("POISON"), seen("GOOD", picture=b"jpeg"))
    eventually(lambda: receiver.told("hook") == receiver.told("far") == ["new GOOD", "end GOOD"])

    links = {
        view: url.removeprefix(server.url)
        for view, url in receiver.taken("hook")[0]["pictures"].items()
    }
    assert (server.get(links["scene"]), server.get(links["crop"])) == (
        (200, "jpeg"),
        (200, "cropjpeg"),
    )
    for forged in links["crop"].replace("crop", "scene"), links["crop"].partition("?")[0]:
        assert server.get(forged)[0] == 403
    store.forget(cameras="gate")
    assert server.get(links["scene"])[0] == 404
    server.token = TOKEN
    assert server.metric("deliveries_total", destination="hook", outcome="refused") == 2
    assert server.logged("gave up on a refused message")[0]["problem"] == "it answered 400"


def test_a_private_authority_need_not_be_strict_and_a_tls_failure_names_its_cause(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    authority.issue_cert("other.example").configure_cert(
        tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    )

    async def post():
        async with await asyncio.start_server(print, "127.0.0.1", 0, ssl=tls) as listener:
            url = f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            settings = WebhookSettings(url=url, secret=SECRET, ca_file=ca_file)
            assert not settings.tls_context().verify_flags & ssl.VERIFY_X509_STRICT
            message = Message(1, NOW, Hit(sighting("AB"), "gate"))
            await Webhook(settings, None).connect("token", lambda send: send(message))

    with pytest.raises(DeliveryError, match="IP address mismatch"):
        asyncio.run(post())


def test_a_webhook_can_ask_for_a_pause_in_seconds_or_until_a_date():
    assert [seconds_asked(header) for header in ("120", "", "soon")] == [120, 0, 0]
    assert 3000 < seconds_asked(formatdate(time.time() + 3600, usegmt=True)) <= 3600


CAMERA = camera_table("gate", "rtsp://127.0.0.1:1/")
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
        ("lists.staff = 'AB12CDE'", "a list in"),
        ("lists.staff = {entries = ['AB12CDE'], edits = 3}", "edits"),
        (f"public_url = 'https://u:{URL_SECRET}@host'", "an address such as"),
        (f"{CAMERA}fields.bar = '0,0,9,9'", "write bar = "),
        (f"{CAMERA}fields.'a/b'.region = '0,0,9,9'", "a field's name"),
        (f"{CAMERA}fields.bar = {{region = '0,0,9,9', pattern = '('}}", "not valid RE2"),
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
