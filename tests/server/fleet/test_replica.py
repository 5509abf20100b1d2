"""Two real replicas that share a PostgreSQL, behind the shipped nginx."""

import signal
import time
from contextlib import closing
from itertools import pairwise

import psutil
import trustme

from linetrail.events import Gap, GapReason
from linetrail.history.records import Query
from linetrail_client import Client, Tls
from tests.support.programs import eventually, has_lines, until
from tests.support.proxy import proxy_to
from tests.support.server import camera_table

TOKEN = "a-token-for-the-tests"


def running(replica):
    samples = (s for s in replica.samples() if s.name == "linetrail_camera_state" and s.value)
    return sorted(s.labels["camera"] for s in samples if s.labels["state"] == "live")


def signal_all(replica, number):
    for process in (psutil.Process(replica.process.pid), *replica.workers):
        process.send_signal(number)


def is_outage(event):
    return isinstance(event, Gap) and event.reason is GapReason.DISCONNECTED


def test_each_camera_runs_once_and_moves_when_its_replica_freezes_or_dies(
    start_server, stack, postgres, http_camera, rtsp_server, broker, receiver, tmp_path
):
    config = f'store = "{postgres.new_database()}"\nmqtt.url = "{broker.url}"\n'
    config += receiver.table("hook") + camera_table("gate", http_camera.url(), "fps = 5")
    config += camera_table("yard", rtsp_server.publish(), "fps = 5")
    replicas = [start_server(config=config, env={"LINETRAIL_TOKEN": TOKEN}) for _ in range(2)]
    for replica in replicas:
        replica.token = TOKEN
    client = stack.enter_context(Client(stack.enter_context(proxy_to(replicas, tmp_path)), TOKEN))

    def are_spread():
        return (
            sorted(map(running, replicas)) == [["gate"], ["yard"]] and http_camera.connections == 1
        )

    def outages():
        gaps = other.client.search_page(Query(cameras=("gate",))).gaps
        return [gap for gap in gaps if gap.reason is GapReason.DISCONNECTED and not gap.ongoing]

    eventually(are_spread)
    owner, other = sorted(replicas, key=running)
    eventually(lambda: all([c.state for c in r.client.cameras()] == ["live"] * 2 for r in replicas))
    eventually(lambda: {hit.camera for hit in client.search("gate 12")} == {"gate", "yard"})

    with closing(other.client.watch("gate")) as events:
        until(events, has_lines)
        eventually(lambda: owner.metric("camera_watchers", camera="gate") == 1)
        signal_all(owner, signal.SIGSTOP)
        frozen_at = time.time()
        try:
            until(events, is_outage)
            until(events, has_lines)
            eventually(lambda: [gap for gap in outages() if gap.since < frozen_at < gap.until])
            http_camera.text = "AB 345"
            eventually(lambda: "AB 345" in receiver.texts("hook"))
        finally:
            signal_all(owner, signal.SIGCONT)
    eventually(lambda: "gate" not in running(owner))
    http_camera.text = "XY 678"
    eventually(lambda: "XY 678" in receiver.texts("hook"))
    # A busy machine may move the camera again, but no moment is recorded by both replicas.
    hits = list(owner.client.search("AB345"))
    assert hits and all(
        older.wall_end <= newer.sighting.wall_time for newer, older in pairwise(hits)
    )
    eventually(are_spread)

    owner, other = sorted(replicas, key=running)
    with closing(client.watch("gate")) as events:
        until(events, has_lines)
        owner.process.kill()
        killed_at = time.time()
        until(events, is_outage)
        until(events, has_lines)
    eventually(lambda: [gap for gap in outages() if gap.since < killed_at < gap.until])
    eventually(lambda: running(other) == ["gate", "yard"])

    def are_all_delivered():
        cursors = [event["data"]["cursor"] for event in receiver.taken("hook")]
        published = {row["cursor"] for name in ("gate", "yard") for row in broker.sightings(name)}
        is_done = other.metric("delivery_backlog") == 0 and set(cursors) == published
        return is_done and cursors == list(range(1, len(cursors) + 1))

    eventually(are_all_delivered)
    eventually(lambda: broker.payloads("available")[-1] == b"online")
    takings = [record["duty"] for replica in replicas for record in replica.logged("duty taken")]
    sent_again = len(receiver.tries) - len(receiver.taken("hook"))
    assert sent_again < takings.count("destination hook")  # the one on its way at each handover


def test_a_watcher_is_relayed_between_replicas_that_need_certificates(
    start_server, stack, postgres, http_camera, tmp_path
):
    authority = trustme.CA()
    files = [tmp_path / name for name in ("ca.pem", "cert.pem", "key.pem")]
    issued = authority.issue_cert("127.0.0.1")
    for pem, file in zip(
        (authority.cert_pem, issued.cert_chain_pems[0], issued.private_key_pem), files, strict=True
    ):
        pem.write_to_path(file)
    config = 'tls_client_ca = "{}"\ntls_cert = "{}"\ntls_key = "{}"\n'.format(*files)
    config += f'store = "{postgres.new_database()}"\n'
    config += camera_table("gate", http_camera.url(), "read = false")
    replicas = [start_server(config=config) for _ in range(2)]
    for replica in replicas:
        client = stack.enter_context(Client(replica.address, tls=Tls(*files)))
        with closing(client.watch("gate")) as events:
            until(events, has_lines)
    eventually(lambda: http_camera.connections == 1)
    other, owner = sorted(
        replicas, key=lambda r: len(r.logged("duty taken")) - len(r.logged("duty left"))
    )
    owner.process.terminate()
    assert owner.process.wait() == 0
    eventually(lambda: other.logged("camera live"))
