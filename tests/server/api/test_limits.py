"""Each stated limit, on a server whose memory is capped."""

import io
import itertools
import queue
import resource
import struct
import zlib
from collections import Counter

import grpc
import numpy as np
import psutil
import pytest

from linetrail.errors import LimitError
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from linetrail_client import Client, ServerError
from tests.support.clips import clip, encode, sign
from tests.support.programs import eventually, free_port
from tests.support.server import Server, chunk, config

Code = grpc.StatusCode
HEADROOM = 150 << 20  # bytes: less than any one of the oversized inputs would take
LIMITS = """
[limits]
streams = 1
frame_pixels = 500_000
picture_pixels = 500_000
spool_bytes = 5000
message_bytes = 1_000_000
"""


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("limited"), config=LIMITS, forked=True) as server:
        assert server.ready().client.detect(sign()).lines
        if hasattr(resource, "prlimit"):
            [worker] = server.workers
            cap = worker.memory_info().data + HEADROOM
            resource.prlimit(worker.pid, resource.RLIMIT_DATA, (cap, cap))
        yield server
        assert server.metric("worker_restarts_total") == 0


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("impatient"), config="limits.idle_seconds = 1", forked=True
    ) as server:
        yield server.ready()


@pytest.fixture(autouse=True)
def _has_room_again(limited):
    yield
    eventually(lambda: limited.metric("active_streams") == 0)


def test_a_small_file_of_huge_frames_is_refused(limited):
    video = encode([np.zeros((6000, 6000, 3), np.uint8)], "flv")
    with pytest.raises(LimitError, match="500,000 pixels; scale the video down"):
        list(limited.client.track(io.BytesIO(video)))


def test_frames_that_grow_past_the_limit_in_mid_stream_are_refused(limited):
    video = clip(frames=5) + encode([np.zeros((2000, 2000, 3), np.uint8)] * 2)
    with pytest.raises(LimitError, match="500,000 pixels"):
        list(limited.client.track(io.BytesIO(video)))


def test_a_small_file_of_a_huge_picture_is_refused(limited):
    def part(kind, data):
        return (
            struct.pack("!I", len(data)) + kind + data + struct.pack("!I", zlib.crc32(kind + data))
        )

    header = part(b"IHDR", struct.pack("!IIBBBBB", 10_000, 10_000, 1, 0, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + part(b"IDAT", zlib.compress(bytes(1251 * 10_000)))
    with pytest.raises(LimitError, match="500,000 pixels; scale it down"):
        limited.client.detect(png + part(b"IEND", b""))


def test_an_oversized_message_is_refused(limited):
    with pytest.raises(LimitError, match="too large for the server"):
        list(limited.client.track_frames([(0, sign(size=(800, 600)))]))


def test_only_a_file_that_needs_spooling_meets_the_spool_limit(limited):
    with pytest.raises(LimitError, match="faststart"):
        list(limited.client.track(io.BytesIO(clip("mp4"))))
    assert list(limited.client.track(io.BytesIO(clip("mpegts"))))[-1].complete


def test_a_full_spool_disk_is_the_servers_fault(server):
    [worker], room = server.workers, len(server.log_text) + 100_000  # its log is a file too
    usual = resource.prlimit(worker.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(ServerError, match="no disk space") as caught:
            list(server.client.track(clip("mp4") + bytes(room)))
    finally:
        resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, usual)
    assert caught.value.retryable
    assert server.logged("spool is full; free space in TMPDIR")[-1]["level"] == "warning"


def test_pictures_that_find_no_room_are_refused_unread(start_server):
    server = start_server(config="limits.streams = 2").ready()
    front, size = psutil.Process(server.process.pid), 40_000_000
    picture = pb.DetectRequest(picture=pb.Picture(encoded=bytes(size)))
    cap = front.memory_info().data + 8 * size  # each of the two is copied as it arrives
    resource.prlimit(front.pid, resource.RLIMIT_DATA, (cap, cap))
    server.workers[0].suspend()
    calls = [server.stub.Detect.future(picture) for _ in range(16)]
    eventually(lambda: sum(call.done() for call in calls) == 14)
    server.workers[0].resume()
    codes = Counter(call.code() for call in calls)
    assert codes == {Code.RESOURCE_EXHAUSTED: 14, Code.INVALID_ARGUMENT: 2}
    assert server.client.detect(sign()).lines


def test_a_full_server_refuses_at_once(limited):
    requests = queue.Queue()
    requests.put(config())
    idle = limited.stub.Track(iter(requests.get, None))
    assert next(idle).accepted.stream_id
    refused = limited.stub.Track(iter([config()]))
    assert refused.code() is Code.RESOURCE_EXHAUSTED
    assert "limit of 1 streams" in refused.details()
    assert limited.get("/readyz")[0] == 200
    idle.cancel()
    requests.put(None)


def test_an_idle_stream_loses_its_place(impatient):
    requests = queue.Queue()
    requests.put(config())
    idle = impatient.stub.Track(iter(requests.get, None))
    assert next(idle).accepted.stream_id
    assert next(idle).failure.message == "nothing arrived for 1 s"
    assert idle.code() is Code.DEADLINE_EXCEEDED
    requests.put(None)


def test_a_client_that_never_reads_loses_its_place(impatient):
    small_window = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]
    with grpc.insecure_channel(impatient.address, small_window) as channel:
        endless = itertools.chain([config()], itertools.repeat(chunk(clip())))
        call = TextTrackingServiceStub(channel).Track(endless)
        eventually(lambda: "receive while you send" in impatient.log_text)
        call.cancel()


def test_a_server_that_is_not_there_gets_one_clear_line():
    with Client(f"127.0.0.1:{free_port()}") as client:
        with pytest.raises(ServerError, match="nothing is listening there") as caught:
            client.cameras()
        assert caught.value.retryable
