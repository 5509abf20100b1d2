"""A short clip with two captions, and readers for what the command makes of it."""

import json
import sys

import pysubs2

from tests.engine.reading.signs import captioned
from tests.engine.video.encoding import encode

COMMAND = [sys.executable, "-m", "linetrail_cli"]
FRAMES = captioned(((2, 10, "Gate 12 is open", 230), (10, 20, "Boarding now", 230)), 20)
CLIP = encode(FRAMES)


def rows(text, kind=None):
    return [row for row in map(json.loads, text.splitlines()) if row.get("type") == kind]


def cues(path):
    return [(cue.start, cue.end, cue.plaintext) for cue in pysubs2.load(path)]
