"""Real footage: how many subtitle cues come right, and how many come where there are none.

python -m benchmarks subtitles FOLDER...

NAME.cues.txt beside a clip has a cue on each line; a clip without it has no subtitles. Case, spaces
and punctuation do not count. Clips fall in two halves by a hash of their names, and only the errors
of the first half may be looked at.
"""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

from rapidfuzz.distance import LCSseq

from benchmarks.video_runs import run, table
from linetrail import Engine
from linetrail.events import FrameResult, Sighting
from linetrail.text.cues import cues_of


def letters(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] in "LNM")


def tally(engine: Engine, clip: Path) -> Counter:
    events = run(engine, clip, read=True).events
    cues = cues_of(event for event in events if isinstance(event, Sighting) and event.subtitle)
    written = [letters("".join(cue.rows)) for cue in cues]
    if not (labels := clip.with_suffix(".cues.txt")).exists():
        seconds = max(event.time for event in events if isinstance(event, FrameResult))
        return Counter(false=len(written), seconds=seconds)
    truth = list(map(letters, labels.read_text("utf-8").splitlines()))
    return Counter(right=LCSseq.similarity(truth, written), true=len(truth), written=len(written))


def main(folders: list[Path]) -> None:
    engine, totals = Engine(), defaultdict(Counter)
    for clip in sorted(clip for folder in folders for clip in folder.glob("*.mp4")):
        counts = tally(engine, clip)
        half = "second" if hashlib.sha256(clip.stem.encode()).digest()[0] % 2 else "first"
        for name in ("all", half):
            totals[name].update(counts)
    rows = []
    for name, total in sorted(totals.items()):
        f_measure = 2 * total["right"] / max(total["true"] + total["written"], 1)
        minutes = f"{total['seconds'] / 60:.1f}"
        rows.append([name, total["true"], f"{f_measure:.3f}", minutes, total["false"]])
    table(["Half", "True cues", "Cue F", "Minutes without subtitles", "Cues in those"], rows)
