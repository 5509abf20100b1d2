"""Choosing a place, a time or some words."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.clients.cli.clips import FRAMES, cues, rows
from tests.engine.reading.signs import captioned
from tests.engine.video.encoding import decode, encode


def test_with_a_region_all_text_there_is_a_cue(run):
    Path("clock.mp4").write_bytes(encode(captioned(((2, 18, "12:45", 40),), 20)))
    run("track clock.mp4 -o all.srt")
    run("track clock.mp4 -o top.srt --region 0,0,100%,30%")
    assert (Path("all.srt").read_text(), [cue[2] for cue in cues("top.srt")]) == ("", ["12:45"])


@pytest.mark.parametrize("format", ["mp4", "matroska", "mpegts"])
def test_a_late_start_gives_the_videos_own_frames_here_and_on_a_server(run, server, format):
    Path("long").write_bytes(encode(FRAMES * 5, format, rate=Fraction(30000, 1001)))
    line = "track long --start 2.67 --format jsonl"
    local = run(line)
    assert [(row["frame"], row["time"]) for row in rows(local[1], "frame")] == [
        (i, pytest.approx(i * 1.001 / 30, abs=1e-3)) for i in range(80, 100)
    ]
    assert [row["first_frame"] for row in rows(local[1], "track")] == [82, 90]
    assert run(f"{line} --server {server.address}") == local


def test_a_late_tap_needs_only_the_second_before_it(run):
    Path("long.mp4").write_bytes(encode(FRAMES * 5))
    output = run("track long.mp4 --tap 200,230 --at 3.4 --format jsonl")[1]
    assert rows(output, "frame")[0]["frame"] == 60
    assert [(row["first_frame"], row["last_frame"]) for row in rows(output, "track")] == [(82, 89)]


def test_a_cap_on_the_frame_rate_leaves_no_gaps(run, server):
    line = "track clip.mp4 --fps 12.5 --read --format jsonl"
    local = run(line)
    assert [row["frame"] for row in rows(local[1], "frame")] == list(range(0, 20, 2))
    assert [row["start"] for row in rows(local[1], "track")] == [0.08, 0.4]
    assert not rows(local[1], "gap") and rows(local[1], "summary")[0]["dropped_frames"] == 0
    assert run(f"{line} --server {server.address}") == local


def test_a_pattern_also_selects_what_is_boxed_and_drawn(run):
    assert run("track clip.mp4 --keep Boarding -o boxes.mot --annotate drawn.mp4")[0] == 0
    boxes = [row.split(",")[:2] for row in Path("boxes.mot").read_text().splitlines()]
    assert boxes == [[str(frame), "2"] for frame in range(11, 21)]
    colour = [np.ptp(frame.bgr(), axis=2).max() for frame in decode("drawn.mp4")]
    assert colour[5] < 30 < colour[15]
