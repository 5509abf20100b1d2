"""The command, run in this process."""

import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image

from linetrail_cli.main import main
from tests.clients.cli.clips import CLIP, FRAMES


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder with clip.mp4 and sign.png: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)
    Path("clip.mp4").write_bytes(CLIP)
    Image.fromarray(FRAMES[5]).save("sign.png")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["linetrail", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run
