"""Pipes, signals and the progress bar."""

import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from tests.clients.cli.clips import CLIP, COMMAND, FRAMES, rows
from tests.engine.video.encoding import decode, encode


def test_standard_input_can_be_annotated(tmp_path):
    arguments = ["track", "-", "--format", "jsonl", "--annotate", tmp_path / "drawn.mp4"]
    output = subprocess.check_output([*COMMAND, *arguments], input=CLIP)
    assert len(rows(output, "track")) == 2
    assert len(decode(tmp_path / "drawn.mp4")) == len(FRAMES)


@pytest.fixture
def endless(stack):
    """Start the command on a stream that shows a caption, and then falls silent without ending."""

    def start(*arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([*COMMAND, "track", "-", "--format=jsonl", *arguments], **pipes)
        stack.enter_context(process)
        stack.callback(process.kill)
        process.stdin.write(encode([FRAMES[5]] * 75, "mpegts"))
        process.stdin.flush()
        while json.loads(process.stdout.readline()).get("frame") != 30:
            pass
        return process

    return start


@pytest.mark.parametrize(
    ("remote", "number"), [(False, signal.SIGINT), (True, signal.SIGINT), (False, signal.SIGHUP)]
)
def test_ctrl_c_or_a_closed_terminal_ends_the_open_tracks(endless, server, remote, number):
    process = endless("--read", *["--server", server.address] * remote)
    process.send_signal(number)
    output = process.stdout.read()
    assert [row["text"] for row in rows(output, "track")] == ["Gate 12 is open"]
    assert [row["complete"] for row in rows(output, "summary")] == [False]
    assert (process.wait(), process.stderr.read()) == (130, b"")


def test_a_reader_that_leaves_early_causes_no_complaint(endless):
    process = endless()
    process.stdout.close()
    process.stdin.close()
    assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("count", "words"), [(1, [b"[red]clip.mp4", b"frame 20"]), (2, [b"1 of 2", b"100%"])]
)
def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_results(count, words, tmp_path):
    (tmp_path / "[red]clip.mp4").write_bytes(CLIP)
    screen, terminal = pty.openpty()
    command = [
        *COMMAND,
        "track",
        *[tmp_path / "[red]clip.mp4"] * count,
        "--format=jsonl",
        "--jobs=1",
    ]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as file, suppress(OSError):
            while data := file.read(4096):
                shown += data
        assert len(rows(process.stdout.read(), "frame")) == len(FRAMES) * count
    assert all(word in shown for word in words)
