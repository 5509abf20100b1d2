"""Several inputs at once."""

import csv
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.clients.cli.clips import CLIP, COMMAND, FRAMES, rows
from tests.engine.video.encoding import decode, encode
from tests.support.programs import eventually


def test_a_folder_gives_an_output_each_and_goes_on_past_a_bad_file(run):
    Path("in/day 2").mkdir(parents=True)
    for name in ("a.MP4", "day 2/a.mp4", "day 2/a.mov"):
        Path("in", name).write_bytes(CLIP)
    for name in ("0 broken.mkv", "notes.txt", "._a.mp4"):
        Path("in", name).write_text("not video")
    status, _, errors = run("track in --format mot -o out --annotate in/drawn")
    assert status == 1
    assert errors.splitlines() == [
        "linetrail: in/0 broken.mkv: it is not video in a format that linetrail reads"
    ]
    written = sorted(str(path) for path in Path("out").rglob("*.txt"))
    assert written == ["out/a.txt", "out/day 2/a.mov.txt", "out/day 2/a.mp4.txt"]
    assert len(decode("in/drawn/a.mp4")) == len(FRAMES)


def test_several_videos_can_share_one_csv(run):
    Path("b.mp4").write_bytes(CLIP)
    assert run("track clip.mp4 b.mp4 -o all.csv --jobs 1")[0] == 0
    table = csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines())
    assert [row["source"] for row in table] == ["clip.mp4"] * 2 + ["b.mp4"] * 2


def test_jobs_give_the_same_output_in_the_same_order(run, start_server, monkeypatch):
    monkeypatch.setenv("LINETRAIL_READER_MODEL", "linetrail")  # as the server has
    Path("long.mp4").write_bytes(encode(FRAMES * 4))
    line = "track long.mp4 clip.mp4 gone.mp4 clip.mp4 --format jsonl"
    alone = run(f"{line} --jobs 1")
    assert alone[0] == 1 and len(rows(alone[1], "summary")) == 3
    assert run(f"{line} --jobs 2") == alone
    small = start_server(config="limits.streams = 1").ready()
    assert run(f"{line} --jobs 3 --server {small.address}") == alone


def test_jobs_say_once_that_they_have_no_second_opinion(run, monkeypatch, tmp_path, caplog):
    monkeypatch.delenv("LINETRAIL_READER_MODEL")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert run("track clip.mp4 clip.mp4 --jobs 2")[0] == 0
    assert caplog.text.count("no second opinion") == 1


def test_resuming_writes_only_the_outputs_that_are_not_finished(run):
    Path("out").mkdir()
    for name in ("a.mp4", "b.mp4", "out/a.csv", "out/a.jsonl", "out/b.csv", "out/b.jsonl.partial"):
        Path(name).write_text("kept")
    Path("b.mp4").write_bytes(CLIP)
    assert run("track a.mp4 b.mp4 -o out --format csv --format jsonl --resume") == (0, "", "")
    written = {path.name: path.read_text() != "kept" for path in Path("out").iterdir()}
    assert written == {"a.csv": False, "a.jsonl": False, "b.csv": False, "b.jsonl": True}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_batch_that_is_stopped_leaves_no_process_and_nothing_that_looks_finished(
    number, tmp_path
):
    for name in "abc":
        (tmp_path / f"{name}.ts").write_bytes(encode(FRAMES, "mpegts") * 500)
    out = tmp_path / "out"
    with subprocess.Popen([*COMMAND, "track", tmp_path, "-o", out, "--jobs", "2"]) as process:
        eventually(lambda: len(list(out.glob("*"))) == 2)
        children = psutil.Process(process.pid).children()
        assert len(children) >= 2
        process.send_signal(number)
    eventually(lambda: not any(map(is_working, children)))
    assert sorted(path.name for path in out.iterdir()) == ["a.jsonl.partial", "b.jsonl.partial"]
    if number == signal.SIGINT:
        ends = [rows(path.read_text(), "summary")[0]["complete"] for path in out.iterdir()]
        assert (process.returncode, ends) == (130, [False, False])


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
