"""Clients that know only the .proto, or only what reflection tells them."""

import base64
import json
import subprocess

import pytest

from tests.support.clips import clip, jpeg, sign
from tests.support.programs import ROOT, program


def test_grpcurl_calls_the_service_through_reflection(server):
    request = json.dumps({"picture": {"encoded": base64.b64encode(jpeg(sign())).decode()}})
    method = "linetrail_api.v1.TextTrackingService/Detect"
    command = [program("grpcurl"), "-plaintext", "-d", request, server.address, method]
    response = json.loads(subprocess.check_output(command))
    assert response["width"] == 320 and len(response["lines"]) == 1


def test_the_node_example_prints_the_tracks(server, tmp_path):
    example = ROOT / "examples" / "node"
    if not (example / "node_modules").exists():
        pytest.skip("run `npm ci` in examples/node")
    (video := tmp_path / "clip.mp4").write_bytes(clip("mp4"))
    command = [program("node"), example / "track.js", video, server.address]
    output = subprocess.check_output(command, text=True)
    assert output == "track 1: 0.00 s to 1.20 s\n30 frames, complete: true\n"
    assert '1.20 s "GATE 12"\n' in subprocess.check_output([*command, "--read"], text=True)
