"""The guide's way from a camera to a notification, and the asyncio example."""

import json
import re
import shutil
import subprocess
import sys

import yaml

from linetrail import Store
from tests.support.clips import clip
from tests.support.programs import LINETRAIL, ROOT, eventually
from tests.support.server import camera_table
from tests.support.sightings import index

PAGE = (ROOT / "docs/guide.md").read_text() + (ROOT / "docs/history.md").read_text()


def test_a_camera_gives_a_stored_searchable_and_notified_plate(
    start_server, stack, http_camera, broker, receiver, tmp_path
):
    tables = re.findall(r"```toml\n(.*?)```", PAGE, re.S)
    site, hook = (next(table for table in tables if key in table) for key in ("store =", "secret"))
    site = re.sub(r"rtsp://[^\"]+", http_camera.url(), re.sub(r"mqtt://[^\"]+", broker.url, site))
    hook = re.sub(r"(?m)^(url|secret|\[\[).*\n", "", hook)
    server = start_server(config=site + receiver.table("hook", hook))
    eventually(lambda: (server.metric("frames_analysed_total") or 0) > 15)  # of what is no plate
    http_camera.text = "AB12 CDE"
    [told] = eventually(broker.sightings)
    assert (told["stage"], told["text"], told["lists"]) == ("new", "AB12 CDE", ["staff"])
    assert told["values"] == {"plate": "AB12 CDE"}
    assert eventually(lambda: receiver.taken("hook"))[0]["data"] == told
    assistant = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    assert set(re.findall(r"linetrail/[\w/]+", str(assistant))) <= dict(broker.messages).keys()
    search = [LINETRAIL, "search", "--since", "yesterday", "--server", server.address]
    table = subprocess.check_output(search, text=True)
    assert re.fullmatch(r"gate  \d{4}-\d\d-\d\d \d\d:\d\d:\d\d  AB12 CDE  \[staff\]\n", table)

    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I", ROOT / "proto/linetrail_api/v1"]
    outputs = "--python_out=.", "--grpc_python_out=.", "text_tracking.proto"
    subprocess.run([*protoc, *outputs], cwd=tmp_path, check=True)
    command = [sys.executable, shutil.copy(ROOT / "examples/asyncio/follow.py", tmp_path)]
    example = stack.enter_context(
        subprocess.Popen([*command, "ab12", server.address], stdout=subprocess.PIPE, text=True)
    )
    stack.callback(example.kill)
    assert re.fullmatch(r"found .* gate 'AB12 CDE'\n", example.stdout.readline())
    server.reload(server.config_file.read_text().replace('"AB12CDE"', '"XY34ZZZ"'))
    eventually(lambda: server.logged("reloaded"))
    http_camera.text = "XY34 ZZZ"
    assert re.fullmatch(r"passed .* gate 'AB12 CDE'\n", example.stdout.readline())
    eventually(lambda: "XY34 ZZZ" in receiver.texts("hook"))


def test_a_moment_is_found_cut_out_and_forgotten(tmp_path):
    with Store(tmp_path / "library.db", create=True) as store:
        (video := tmp_path / "videos/harbour.mp4").parent.mkdir()
        video.write_bytes(clip("mp4"))
        index(store, video, "The last ferry leaves at nine.")
        commands = re.search(r"```sh\n(linetrail search 'nine.*?)```", PAGE, re.S)[1]
        script = commands.replace("linetrail ", f"{LINETRAIL} ")
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
        assert (tmp_path / re.search(r"clips/\S+mp4", PAGE)[0]).is_file() and not list(
            store.search()
        )


def test_a_cameras_field_reaches_the_broker_the_store_and_prometheus(
    start_server, http_camera, broker, tmp_path
):
    field = r"fields = { number = { region = '20,50,300,110', pattern = '\d+' } }"
    config = f'mqtt.url = "{broker.url}"\n' + camera_table("gate", http_camera.url(), field)
    server = start_server("--store", path := tmp_path / "history.db", config=config)

    def published():
        return [json.loads(row)["value"] for row in broker.payloads("gate/field/number")]

    for number in 12, 13:
        http_camera.text = f"GATE {number}"
        eventually(lambda: str(number) in published())  # noqa: B023
        assert server.metric("field_value", camera="gate", field="number") == number
    server.process.terminate()
    assert server.process.wait() == 0
    with Store(path) as store:
        stored = [change.value for change in store.field_values()]
    assert list(filter(None, stored)) == ["12", "13"] and stored[-1] is None
