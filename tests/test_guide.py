"""The guide's sections on fields, on redaction and for programmers run as they are written."""

import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import linetrail
from linetrail.events import Track
from linetrail_cli import sample_clip
from tests.engine.fields.displays import printed
from tests.support.clips import clip, encode
from tests.support.programs import LINETRAIL, ROOT


def code(heading, language, page="guide.md"):
    section = (
        (ROOT / "docs" / page).read_text("utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    )
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", section, re.S))


def words_in(path, **selection):
    options = linetrail.Options(read=True, selection=linetrail.Selection(**selection))
    return " ".join(e.text or "" for e in linetrail.track(path, options) if isinstance(e, Track))


@pytest.fixture
def harbour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sample_clip, "FRAMES", 25)
    sample_clip.write_sample(Path("harbour.mp4"))


def test_a_clock_and_a_score_give_a_series(tmp_path):
    values = ("19:36", "0"), ("19:37", "0"), ("19:38", "1")
    pictures = [np.hstack([printed(clock), printed(score)]) for clock, score in values]
    (tmp_path / "match.mp4").write_bytes(encode(np.repeat(pictures, 25, axis=0), "mp4"))
    heading = "Follow a clock, a score or a meter"
    script = code(heading, "sh").replace("linetrail ", f"{LINETRAIL} ")
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, text=True)
    assert f"```\n{output}```" in (ROOT / "docs/guide.md").read_text("utf-8")


def test_text_is_hidden_before_sharing(tmp_path):
    script = code("Hide text before sharing a video", "sh").replace("linetrail ", f"{LINETRAIL} ")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    left = words_in(tmp_path / "shared.mp4", end=2.5)
    assert "ferry leaves" not in left and "Ferry tickets" in left and "getting dark" in left


def test_redaction_from_python(harbour):
    exec(code("From Python", "python", "redaction.md"), {})
    assert "Gate" not in words_in("hidden.mp4")
    assert "FISH" not in (left := words_in("no-signs.mp4")) and "last ferry" in left


def test_a_notebook_gets_pictures(harbour):
    exec(code("See the results in a notebook", "python"), cell := {})
    assert np.any(np.asarray(cell["drawn"]) != cell["frame"].to_ndarray(format="rgb24"))
    assert cell["crop"]._repr_jpeg_().startswith(b"\xff\xd8")
    assert "FISH MARKET" in ElementTree.fromstring(cell["detection"]._repr_svg_()).itertext()


def test_the_asyncio_client_tracks_two_videos(server, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.mp4").write_bytes(clip("mp4"))
    Path("b.mp4").write_bytes(clip("mp4", texts=("EXIT 7",)))
    exec(code("A client for asyncio", "python").replace("127.0.0.1:50051", server.address), {})
    assert capsys.readouterr().out == "[['GATE 12'], ['EXIT 7']]\n"
