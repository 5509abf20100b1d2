"""Finding, starting and waiting for other programs."""

import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

from linetrail.events import FrameResult

ROOT = Path(__file__).parents[2]
LINETRAIL = str(Path(sys.executable).with_name("linetrail"))


def program(name):
    found = shutil.which(name, path=ROOT / ".tools" / "bin") or shutil.which(name)
    return found or pytest.skip(f"{name} is not installed; see docs/contributing.md")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=60):
    """The condition's first true value. The wait is long, so a busy machine fails nothing."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "the condition never came true"
        time.sleep(min(0.03 + waited / 10, 0.25))  # asking takes CPU from what is awaited
    return value


def until(events, is_last):
    """Take events up to and including the first for which `is_last` is true."""
    taken = []
    for event in events:
        taken.append(event)
        if is_last(event):
            return taken
    raise AssertionError(f"the events ended after {taken[-3:]}")


def until_error(events, error_type):
    """All of the events, and the error that must follow them."""
    taken = []
    with pytest.raises(error_type) as caught:
        taken.extend(events)
    return taken, caught.value


def has_lines(event):
    return isinstance(event, FrameResult) and event.lines


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]
