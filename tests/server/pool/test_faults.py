"""Workers that die or hang, models that fail, and shutting down."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import grpc
import onnx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import linetrail.models
from linetrail.events import Summary, Track
from linetrail.options import Options
from linetrail_client import ServerError
from tests.support.clips import clip, sign
from tests.support.programs import LINETRAIL, eventually, has_lines, of_type, until, until_error

Code = grpc.StatusCode
Health = health_pb2.HealthCheckResponse


def health(server):
    stub = health_pb2_grpc.HealthStub(server.channel)
    return stub.Check(health_pb2.HealthCheckRequest()).status


@pytest.fixture
def open_upload(stack):
    """Starts an upload with a track open, and gives its events and the pipe that feeds it."""

    def start(server):
        source, feed = (
            stack.enter_context(os.fdopen(*end, 0))
            for end in zip(os.pipe(), ("rb", "wb"), strict=True)
        )
        feed.write(clip(frames=60))
        events = server.client.track(source)
        until(events, has_lines)
        return events, feed

    return start


def test_a_killed_worker_fails_only_its_own_stream_and_is_replaced(start_server, open_upload):
    server = start_server(workers=2)
    eventually(lambda: server.metric("workers") == 2)
    (doomed, _), (spared, feed) = open_upload(server), open_upload(server)
    [first] = [record for record in server.logged("worker ready") if record["worker"] == 0]
    os.kill(first["pid"], signal.SIGKILL)

    events, error = until_error(doomed, ServerError)
    assert error.code is Code.UNAVAILABLE and "worker crashed" in str(error)
    assert [type(event) for event in events[-2:]] == [Track, Summary] and not events[-1].complete
    feed.close()
    assert list(spared)[-1].complete
    eventually(lambda: server.metric("worker_restarts_total", reason="crash") == 1)
    eventually(lambda: server.metric("workers") == 2)


# Loaded by the server's interpreters: a stage that never returns, and one that has a bug.
FAULTY_STAGES = """
import sys, time
if "linetrail_server.worker" in sys.orig_argv:
    from linetrail.pipeline.engine import Engine
    real = Engine.detect
    def detect(self, image, options):
        if options.method == "paths":
            time.sleep(600)
        if options.method == "skeleton":
            raise KeyError("rtsp://admin:hunter2@10.0.0.1/private")
        return real(self, image, options)
    Engine.detect = detect
"""


def test_hangs_and_bugs_in_a_worker(start_server, open_upload, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(FAULTY_STAGES)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    environment = {"PYTHONPATH": path, "LINETRAIL_LIMITS__HANG_SECONDS": "2"}
    server = start_server(env=environment)

    # It comes while the worker is starting, and waits for it.
    with pytest.raises(ServerError, match=r"the server failed; its log has the details$"):
        server.client.detect(sign(), Options(method="skeleton"))
    assert server.metric("rpcs_total", method="Detect") == 1
    [record] = server.logged("internal error")
    assert "KeyError" in record["exception"] and record["stream_id"]
    assert "hunter2" not in server.log_text

    # A retry would find the other workers, or this one's replacement, and hang those as well.
    with pytest.raises(ServerError, match="crashed or hung"):
        server.client.detect(sign(), Options(method="paths"))
    assert server.metric("rpcs_total", method="Detect", code="UNAVAILABLE") == 1
    eventually(lambda: server.metric("worker_restarts_total", reason="hang") == 1)

    events, _ = open_upload(server.ready())
    server.workers[0].suspend()
    assert "crashed or hung" in str(until_error(events, ServerError)[1])


def blind_models(folder):
    """The shipped models, with a text map that answers no everywhere."""
    shutil.copytree(Path(linetrail.models.__file__).parent, folder)
    model = onnx.load(folder / "text_map.onnx")
    [output] = model.graph.output
    never = onnx.helper.make_tensor("never", onnx.TensorProto.FLOAT, [], [-20.0])
    model.graph.initializer.append(never)
    model.graph.node.append(onnx.helper.make_node("Min", [output.name, "never"], ["nothing"]))
    output.name = "nothing"
    onnx.save(model, folder / "text_map.onnx")
    return folder


@pytest.mark.parametrize(("make", "cause"), [(Path, "text_map"), (blind_models, "found no text")])
def test_a_missing_or_blind_model_fails_readiness(start_server, tmp_path, make, cause):
    server = start_server("--models", make(tmp_path / "models"))
    [record, *_] = eventually(lambda: server.logged("worker failed its self-test"))
    assert cause in record["problem"] or str(tmp_path) in record["problem"]
    eventually(lambda: "self-test" in server.get("/readyz")[1])
    assert (server.get("/readyz")[0], server.get("/healthz")[0]) == (503, 200)
    assert health(server) == Health.NOT_SERVING


def test_sigterm_lets_uploads_finish_and_ends_the_rest_with_their_tracks(
    start_server, open_upload, http_camera, tmp_path
):
    offline = {"LINETRAIL_READER_MODEL": "", "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    server = start_server(
        "--camera", f"gate={http_camera.url()}", env=offline, forked=False
    ).ready()
    assert health(server) == Health.SERVING
    assert server.client.detect(sign(), Options(read=True)).lines[0].text  # by the shipped reader
    (finishing, feed), (endless, _) = open_upload(server), open_upload(server)
    watching = server.client.watch("gate")
    until(watching, has_lines)

    server.process.terminate()
    assert until(watching, lambda event: isinstance(event, Track))
    assert server.get("/readyz")[0] == 503
    assert server.stub.Track(iter([])).code() is Code.UNAVAILABLE
    feed.close()
    assert list(finishing)[-1].complete

    workers = server.workers
    server.process.terminate()  # a second signal does not wait for drain_seconds
    events, error = until_error(endless, ServerError)
    assert "shutting down" in str(error)
    assert len(of_type(events, Track)) == 1 and not events[-1].complete
    assert server.process.wait(30) == 0
    assert not any(worker.is_running() for worker in workers)
    assert server.logged("stopped")


@pytest.mark.parametrize(("taken", "free"), [("--listen", "--http"), ("--http", "--listen")])
def test_a_port_in_use_gets_one_clear_line(server, taken, free):
    address = server.address if taken == "--listen" else server.url.removeprefix("http://")
    command = [LINETRAIL, "serve", taken, address, free, "127.0.0.1:0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert result.returncode and "in use" in line and taken in line
