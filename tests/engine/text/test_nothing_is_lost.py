"""Seeded families of drawn videos, with subtitles and all sorts of clutter."""

import re
from random import Random

import pytest

from linetrail import Options
from linetrail.events import Sighting
from linetrail.export import save
from linetrail.text.counters import NUMBER
from linetrail.text.sightings import Sighter
from linetrail_training.subtitles.mixture import random_layout


def drawn(seed, live=False):
    layout = random_layout(Random(f"test {seed}"))
    events = Sighter(Options(read=True, live=live)).apply(layout.events())
    return layout, [e for e in events if isinstance(e, Sighting) and e.stage == "end"]


def bare(text):
    return re.sub(r"[\W_]", "", text).casefold()


@pytest.mark.parametrize("live", [False, True])
def test_every_reading_is_in_a_sighting_and_in_the_transcript(live, tmp_path):
    for seed in range(60):
        layout, sightings = drawn(seed, live)
        save(sightings, tmp_path / f"{seed}.md")
        written = (tmp_path / f"{seed}.md").read_text("utf-8") if sightings else ""
        counters = [
            bare(NUMBER.sub("", row.split(" … ")[0]))
            for row in written.splitlines()
            if " … " in row
        ]
        for track in layout.tracks:
            own = [s for s in sightings if track.track_id in s.track_ids]
            assert any(bare(track.text) in bare(s.text) for s in own), (seed, track)
            is_tick = NUMBER.search(track.text) and bare(NUMBER.sub("", track.text)) in counters
            assert is_tick or bare(track.text) in bare(written), (seed, track)


def test_subtitles_are_told_from_other_text():
    right = {True: [], False: []}
    for layout, sightings in map(drawn, range(200)):
        for sighting in sightings:
            truth = sighting.track_ids[0] in layout.subtitles
            right[truth].append(sighting.subtitle == truth)
    assert sum(right[True]) > 0.93 * len(right[True])
    assert sum(right[False]) > 0.98 * len(right[False])
