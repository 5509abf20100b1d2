"""The shipped nginx configuration, in front of two real replicas."""

import io
import queue
import re
import subprocess
from contextlib import closing, contextmanager
from itertools import pairwise

import grpc
import pytest

from linetrail.events import FrameResult, Gap, GapReason, Track
from linetrail_api.channel import SERVER_PING_INTERVAL
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from linetrail_client import Client
from linetrail_server.settings import ServerLimits
from tests.support.clips import TS_PADDING, clip
from tests.support.programs import (
    ROOT,
    free_port,
    has_lines,
    of_type,
    until,
    until_error,
)
from tests.support.proxy import nginx_command, proxy_to
from tests.support.server import config


@contextmanager
def idle_upload(address):
    requests = queue.Queue()
    requests.put(config())
    with grpc.insecure_channel(address) as channel:
        call = TextTrackingServiceStub(channel).Track(iter(requests.get, None))
        assert next(call).accepted.stream_id
        yield
        requests.put(None)
        until_error(call, grpc.RpcError)


@pytest.mark.parametrize("platform", ["nginx", "kubernetes"])
def test_nginx_accepts_the_shipped_lists_of_replicas(tmp_path, platform):
    replicas = (ROOT / "docker" / platform / "replicas.conf").read_text()
    replicas = replicas.replace("kube-dns.kube-system.svc.cluster.local", "127.0.0.1")
    subprocess.run([*nginx_command(tmp_path, free_port(), replicas), "-t"], check=True)


def test_nginx_waits_for_a_reader_as_long_as_a_replica_does():
    text = (ROOT / "docker/nginx/nginx.conf").read_text()
    assert int(re.search(r"\ssend_timeout (\d+)s", text)[1]) > ServerLimits().idle_seconds


def test_a_replica_pings_twice_before_nginx_takes_it_for_frozen():
    text = (ROOT / "docker/nginx/nginx.conf").read_text()
    assert min(map(int, re.findall(r"grpc_read_timeout (\d+)s", text))) > 2 * SERVER_PING_INTERVAL


def test_a_fleet_spreads_retries_and_fails_over(start_server, stack, http_camera, tmp_path):
    settings = f'limits.streams = 1\n[cameras.gate]\nurl = "{http_camera.url()}"\non_demand = true'
    replicas = [start_server(config=settings) for _ in range(2)]
    address = stack.enter_context(proxy_to(replicas, tmp_path))
    client = stack.enter_context(Client(address))

    with idle_upload(address), idle_upload(address):
        assert [replica.metric("active_streams") for replica in replicas] == [1, 1]

    full, free = replicas
    past_nginx_default_limit = clip() + TS_PADDING * 8000
    with idle_upload(full.address):
        for _ in range(3):
            assert list(client.track(io.BytesIO(past_nginx_default_limit)))[-1].complete
    assert full.metric("rpcs_total", code="RESOURCE_EXHAUSTED") >= 1
    assert free.metric("rpcs_total", method="Track", code="OK") == 3

    with closing(client.watch("gate")) as events, closing(client.watch("gate")) as second:
        seen = until(events, has_lines)
        # A checkpoint comes once the watcher has caught up, which takes longer on a busy machine.
        seen += until(events, lambda e: has_lines(e) and e.time > seen[-1].time + 1.5)
        until(second, has_lines)
        spare, serving = sorted(replicas, key=lambda replica: replica.metric("camera_watchers"))
        assert (serving.metric("camera_watchers"), http_camera.connections) == (2, 1)
        serving.process.kill()
        seen += until(events, lambda e: isinstance(e, Gap) and e.reason is GapReason.DISCONNECTED)
        seen += until(events, has_lines)
        assert spare.metric("camera_watchers") == 1
    assert [track.track_id for track in of_type(seen, Track)] == [1]
    assert seen[-1].lines[0].track_id == 2
    assert all(a.time < b.time for a, b in pairwise(of_type(seen, FrameResult)))
