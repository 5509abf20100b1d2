"""The guide's jobs run as they are written. Those with a camera are among the history's tests."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import linetrail
from linetrail.events import Track
from linetrail_cli import sample_clip
from tests.engine.fields.displays import printed
from tests.support.clips import clip, encode
from tests.support.programs import ROOT

GUIDE = (ROOT / "docs/guide.md").read_text("utf-8")


def code(heading, language, page="guide.md"):
    section = (
        (ROOT / "docs" / page).read_text("utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    )
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", section, re.S))


def run_all(run, script):
    """What its commands print."""
    results = [run(line.removeprefix("linetrail ")) for line in script.splitlines()]
    assert not any(status for status, _, _ in results), results
    return "".join(output for _, output, _ in results).replace("\r\n", "\n")


def words_in(path):
    options = linetrail.Options(read=True)
    return " ".join(e.text or "" for e in linetrail.track(path, options) if isinstance(e, Track))


@pytest.fixture
def harbour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sample_clip, "FRAMES", 25)
    sample_clip.write_sample(Path("harbour.mp4"))


def test_a_clock_and_a_score_give_a_series(run, tmp_path):
    values = ("19:36", "0"), ("19:37", "0"), ("19:38", "1")
    pictures = [np.hstack([printed(clock), printed(score)]) for clock, score in values]
    (tmp_path / "match.mp4").write_bytes(encode(np.repeat(pictures, 25, axis=0), "mp4"))
    shown = run_all(run, code("Follow a clock, a score or a meter", "sh"))
    assert f"```\n{shown}```" in GUIDE


def test_a_folder_gives_subtitles_and_a_library(run, monkeypatch):
    monkeypatch.setattr(sample_clip, "FRAMES", 63)
    shown = run_all(run, code("Subtitles and a library from a folder", "sh"))
    assert f"```\n{shown}```" in GUIDE
    assert "The last ferry leaves at nine." in Path("subtitles/harbour.srt").read_text()

    run_all(run, code("Find a moment and cut it out", "sh"))
    [cut] = Path("clips").iterdir()
    assert f"`{cut}`" in GUIDE and not list(linetrail.search("", "library.db"))


def test_text_is_hidden_before_sharing(run, monkeypatch):
    monkeypatch.setattr(sample_clip, "FRAMES", 63)
    run_all(run, code("Hide text before sharing a video", "sh"))
    left = words_in("shared.mp4")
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
