"""A real camera, server and store, as an operator and a client use them."""

import json
import subprocess
from contextlib import closing
from itertools import islice

import grpc
import pytest

from linetrail import Store
from linetrail.errors import InputError, LimitError, StoreError
from linetrail.events import Crop, GapReason, Stage
from linetrail.history.records import Query
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_client import Client, ServerError
from tests.support.programs import LINETRAIL, eventually, free_port
from tests.support.server import camera_table
from tests.support.sightings import record, seen, texts

TOKEN = "a-token-for-the-tests"


def test_what_a_watcher_has_heard_survives_a_kill(start_server, http_camera, tmp_path):
    store = str(tmp_path / "history.db")
    config = camera_table("gate", http_camera.url())
    first = start_server("--store", store, config=config).ready()
    request = pb.WatchCameraRequest(name="gate", replay=True)
    heard = next(r.event.sighting for r in first.stub.WatchCamera(request) if r.event.sighting.id)
    first.process.kill()
    assert heard.text == "GATE 12" and not heard.crop.jpeg and not heard.scene.jpeg

    client = start_server("--store", store, config=config).ready().client
    with closing(client.watch_sightings(after=0)) as notices:
        steps = [notice.hit.sighting for notice in islice(notices, 3)]
    assert [step.stage for step in steps] == [Stage.NEW, Stage.END, Stage.NEW]
    assert steps[0].id == steps[1].id and steps[0].wall_time == pytest.approx(heard.wall_time)
    page = client.search_page(Query("gate12"))
    assert [hit.sighting for hit in page.hits] == [steps[2], steps[1]]
    [away] = [gap for gap in page.gaps if gap.reason is GapReason.DISCONNECTED]
    assert steps[0].wall_time - 1 < away.since < away.until < steps[2].wall_time + 1
    crop, scene = (Crop(client.picture(steps[0].id, view)).array for view in ("crop", "scene"))
    assert scene.shape == (180, 320, 3) and crop.shape[1] > 2 * crop.shape[0]


def test_history_needs_the_token_and_answers_the_command_and_the_client(start_server, tmp_path):
    with Store(path := tmp_path / "history.db", create=True) as store:
        record(store, *(seen(f"AB{n:03} \x1b[2J", ago=n) for n in range(60)), seen("=1+1", "yard"))
    server = start_server("--store", path, env={"LINETRAIL_TOKEN": TOKEN})
    server.token = TOKEN
    with Client(server.ready().address, "not-the-right-token") as stranger:
        for hits in stranger.search(), stranger.watch_sightings(0), map(stranger.picture, [1]):
            with pytest.raises(ServerError, match="token"):
                next(hits)
    client = server.client
    assert len(list(client.search("ab", "gate", since="1d"))) == 60
    assert texts(notice.hit for notice in islice(client.watch_sightings(0, ["yard"]), 1)) == [
        "=1+1"
    ]
    with pytest.raises(ServerError, match="no such picture"):
        client.picture(2**64 - 1)
    with pytest.raises(InputError, match="another search"):
        client.search_page(Query("ab"), 5, "made-up")
    with pytest.raises(LimitError, match="another store"):
        next(client.watch_sightings(123))

    def run(*arguments):
        command = [LINETRAIL, "search", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    table = run("ab", "--store", path)
    assert len(table.stdout.splitlines()) == 50 and "--limit" in table.stderr
    assert table.stdout.startswith("gate  20") and "\x1b" not in table.stdout
    assert ",'=1+1," in run("--store", path, "--camera", "yard", "--format", "csv").stdout
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINETRAIL_TOKEN", TOKEN)
        rows = run("ab 007", "--server", server.address, "--format", "jsonl").stdout.splitlines()
    best = json.loads(rows[0])
    assert best["text"].startswith("AB007") and len(rows) > 1
    assert {"id", "rows", "polygon", "direction", "camera", "wall_time", "lists"} <= best.keys()


def test_a_server_without_a_store_says_how_to_get_one(server):
    assert not server.stub.ListCameras(pb.ListCamerasRequest()).has_store
    with pytest.raises(StoreError, match="--store"):
        next(server.client.search("a"))


def test_a_cursor_resumes_across_a_restart(start_server, tmp_path):
    path, address = tmp_path / "history.db", f"127.0.0.1:{free_port()}"
    first = start_server("--store", path, "--listen", address).ready()
    call = first.stub.WatchSightings(pb.WatchSightingsRequest())
    assert next(call).cursor == 0
    first.process.terminate()
    with pytest.raises(grpc.RpcError, match="shutting down"):
        next(call)
    assert first.process.wait() == 0
    with Store(path) as store:
        record(store, seen("ONE"), seen("TWO"))
    second = start_server("--store", path, "--listen", address)
    eventually(lambda: second.address)
    assert next(second.client.watch_sightings(2)).hit.sighting.text == "TWO"
