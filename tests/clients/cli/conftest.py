from pathlib import Path

import pytest
from PIL import Image

from tests.clients.cli.clips import CLIP, FRAMES


@pytest.fixture
def run(run):
    """The command's folder has clip.mp4 and sign.png."""
    Path("clip.mp4").write_bytes(CLIP)
    Image.fromarray(FRAMES[5]).save("sign.png")
    return run
