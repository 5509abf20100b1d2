"""Fields and patterns through the command, a server and a camera."""

import subprocess
from contextlib import closing

from linetrail.events import FieldValue
from tests.support.clips import clip
from tests.support.programs import LINETRAIL
from tests.support.server import camera_table

GATE = r"gate=20,50,300,110:\d+"


def test_a_series_is_the_same_with_and_without_a_server(server, tmp_path):
    video = tmp_path / "gates.mp4"
    video.write_bytes(clip("mp4", texts=("GATE 12", "GATE 13")))
    command = [LINETRAIL, "track", video, "--field", GATE, "--format", "series"]
    for more in [], ["--server", server.address]:
        series = subprocess.check_output([*command, *more], text=True, cwd=tmp_path)
        assert series.splitlines() == ["time,gate", "0.0,12", "0.6,13"]


def test_a_cameras_field_reaches_a_watcher_who_comes_late(start_server, http_camera):
    fields = r"fields = { gate = { region = '20,50,300,110', pattern = '\d+' } }"
    table = camera_table("gate", http_camera.url(), fields, "only_fields = true")
    client = start_server(config=table).ready().client

    def values():
        with closing(client.watch("gate", [FieldValue])) as events:
            yield from (e.value for e in events if isinstance(e, FieldValue) and e.value)

    with closing(values()) as first:
        assert next(first) == "12"
        http_camera.text = "GATE 13"
        assert next(first) == "13"
    with closing(values()) as late:
        assert next(late) == "13"
