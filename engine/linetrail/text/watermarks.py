"""Takes out the text that belongs to the whole video: logos, credits and web addresses."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz

from linetrail.text.blocks import Phrase
from linetrail.text.captions import Caption
from linetrail.text.grouping import CLEAR, IN_STEP

EXCERPT = 10.0  # seconds: in a video this short, a subtitle too can stay throughout
THROUGHOUT = 0.9  # of the video
MOSTLY = 0.6  # of the video; no subtitle stays so long while others come and go
ALIKE = 75  # percent of the letters
RECENT_TEXTS = 50  # a watermark that comes back is compared with this many
WEB_ADDRESS = re.compile(r"\S*(//|www\.|\.com\b|\.html?\b)\S*")


def without_watermarks(captions: Sequence[Caption], duration: float) -> list[Caption]:
    """Rows are judged one by one, so that a credit beside the only cue does not become its part."""
    shown = _seconds_shown([phrase for caption in captions for phrase in caption.phrases])
    passing = [c for c in captions if c.wording and shown[c.phrases[0]] <= MOSTLY * duration]
    starts, ends = np.array([(c.start, c.end) for c in passing]).reshape(-1, 2).T

    def is_watermark(phrase: Phrase) -> bool:
        if WEB_ADDRESS.fullmatch(phrase.text):
            return True
        if shown[phrase] <= MOSTLY * duration:
            return False
        during = np.minimum(ends, phrase.end) - np.maximum(starts, phrase.start) > IN_STEP
        if shown[phrase] >= THROUGHOUT * duration:
            return duration > EXCERPT or bool(during.any())
        if during.sum() < 2:
            return False
        # A speaker's name over two cues comes and goes with them.
        lag = max(abs(starts[during].min() - phrase.start), abs(ends[during].max() - phrase.end))
        return bool(lag > IN_STEP)

    watermarks = set(filter(is_watermark, shown))
    return [rest for caption in captions if (rest := caption.without(watermarks)).phrases]


def _seconds_shown(phrases: list[Phrase]) -> dict[Phrase, float]:
    """A faint watermark is lost and found again, and read a little differently each time."""
    groups: list[list[Phrase]] = []  # the one seen last comes last
    for phrase in sorted(phrases, key=lambda phrase: phrase.start):
        recent = reversed(range(len(groups))[-RECENT_TEXTS:])
        i = next((i for i in recent if _look_alike(groups[i][0], phrase)), None)
        groups.append([] if i is None else groups.pop(i))
        groups[-1].append(phrase)
    shown: dict[Phrase, float] = {}
    for group in groups:
        shown |= dict.fromkeys(group, sum(phrase.end - phrase.start for phrase in group))
    return shown


def _look_alike(a: Phrase, b: Phrase) -> bool:
    """Two clear readings that differ at all are two texts: "Step 1 of 6", then "Step 2 of 6"."""
    is_doubtful = min(a.confidence, b.confidence) < CLEAR
    return a.text == b.text or (is_doubtful and fuzz.ratio(a.text, b.text) >= ALIKE)
