"""The service's pages say what the code does."""

import re

from linetrail_server.settings import CameraSettings, ServerLimits, Settings, load_settings
from tests.support.clips import clip
from tests.support.programs import ROOT


def snippet(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def test_the_example_settings_load(tmp_path):
    (file := tmp_path / "site.toml").write_text(snippet("operations.md", "toml"))
    cameras = load_settings(file).cameras
    assert cameras["gate"].options.read and cameras["yard"].on_demand
    assert load_settings(ROOT / "docker/linetrail.toml").workers == 2


def test_every_setting_is_documented():
    page = (ROOT / "docs/operations.md").read_text() + (ROOT / "docs/options.md").read_text()
    keys = {*Settings.model_fields, *ServerLimits.model_fields, *CameraSettings.model_fields}
    assert {key for key in keys if f"`{key}`" not in page} == {"limits", "cameras"}  # tables


def test_the_python_example_runs(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "harbour.mp4").write_bytes(clip("mp4"))
    exec(snippet("grpc.md", "python").replace("127.0.0.1:50051", server.address))
    assert capsys.readouterr().out == "0.0 1.2 GATE 12\n"
