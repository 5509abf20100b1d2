"""Puts subtitles and clutter together."""

from __future__ import annotations

from random import Random

from linetrail_training.subtitles.captions import CAPTIONS
from linetrail_training.subtitles.clutter import CLUTTER
from linetrail_training.subtitles.layout import Layout

SUBTITLED = 0.5  # of the layouts


def random_layout(rng: Random) -> Layout:
    layout = Layout(rng)
    has_subtitles = rng.random() < SUBTITLED
    if has_subtitles:
        rng.choices(list(CAPTIONS), list(CAPTIONS.values()))[0](layout)
    count = rng.choice([0, 1, 1, 2] if has_subtitles else [1, 1, 1, 2, 3])
    is_strip = layout.height < layout.width / 3
    for draw in rng.choices(list(CLUTTER), list(CLUTTER.values()), k=0 if is_strip else count):
        draw(layout)
    return layout
