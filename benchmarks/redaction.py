"""Redaction: what PP-OCRv6 can still read in the copy, what is left of the rest, and the cost.

    python -m benchmarks redaction [CLIP...] [--seconds 2] [--step 1] [--no-drawn]

Drawn clips have an address hidden by `--match email`. From the first seconds of each real clip,
the longest word that linetrail read is hidden, and then all text. The peer reads every `step`th
frame, before and after. A frame leaks if the peer reads there half of something hidden.
"""

import re
import tempfile
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from time import process_time
from typing import Annotated

import typer

import linetrail
from benchmarks import peer
from benchmarks.video_runs import run, table
from linetrail.export.video_copy import write_excerpt
from linetrail.video import open_video
from tests.support import private_text

SHORTEST = 4  # characters of a word that counts


def words_by_frame(path: Path, step: int) -> list[set[str]]:
    with open_video(path) as video:
        pictures = (frame.bgr() for frame in video if frame.index % step == 0)
        return [words_of(line["text"] for line in peer.read(p, None)) for p in pictures]


def words_of(texts) -> set[str]:
    return {word for text in texts for word in text.casefold().split() if len(word) >= SHORTEST}


def shows(word: str, hidden: str) -> bool:
    shared = SequenceMatcher(None, word, hidden).find_longest_match().size
    return shared >= max(len(hidden) / 2, SHORTEST)


def compare(before: list[set[str]], after: list[set[str]], hidden: set[str]) -> Counter:
    def is_hidden(word: str) -> bool:
        return any(shows(word, secret) for secret in hidden)

    counts = Counter()
    for earlier, later in zip(before, after, strict=True):
        others = {word for word in earlier if not is_hidden(word)}
        counts["showed"] += len(others) < len(earlier)
        counts["leaked"] += any(map(is_hidden, later))
        counts["others"] += len(others)
        counts["kept"] += sum(any(shows(word, other) for word in later) for other in others)
    return counts


def cells(counts: Counter) -> list[str]:
    return [f"{counts['leaked']} of {counts['showed']}", f"{counts['kept']} of {counts['others']}"]


def drawn(folder: Path, step: int) -> None:
    source, copy, matte = (folder / f"{name}.mp4" for name in ("drawn", "copy", "matte"))
    rows = []
    for seed, scene in enumerate(private_text.SCENES):
        clip = private_text.draw(scene, seed + 100)
        source.write_bytes(clip.video)
        linetrail.redact(source, copy, "email", matte=matte)
        with open_video(matte) as mattes:
            showing, lost = private_text.faults(clip, mattes)
        hidden = {row.secret for now in clip.rows for row in now}
        counts = compare(words_by_frame(source, step), words_by_frame(copy, step), hidden)
        rows.append([scene, len(showing), f"{lost:.0%}", *cells(counts)])
    header = [
        "Drawn",
        "Frames with its ink",
        "Other ink hidden",
        "Frames leaked",
        "Other words kept",
    ]
    table(header, rows)


def cpu(work, *arguments, **keywords) -> float:
    started = process_time()
    work(*arguments, **keywords)
    return process_time() - started


def real(clips: list[Path], folder: Path, seconds: float, step: int) -> None:
    source, copy = folder / "real.mp4", folder / "copy.mp4"
    engine, rows = linetrail.Engine(), []
    for clip in clips:
        write_excerpt(clip, source, 0, seconds)
        run(engine, source, read=True)  # warms the networks up
        tracking = run(engine, source, read=True)
        plain = tracking.cpu + cpu(write_excerpt, source, copy, 0, seconds)
        if not (read := words_of(track.text or "" for track in tracking.tracks)):
            continue
        before, longest = words_by_frame(source, step), max(sorted(read), key=len)
        for name, how, hidden in [
            ("One word", {"match": re.escape(longest)}, {longest}),
            ("All text", {}, read),
            ("All, erased", {"style": "erase"}, read),
        ]:
            cost = cpu(linetrail.redact, source, copy, engine=engine, **how) / plain
            counts = compare(before, words_by_frame(copy, step), hidden)
            rows.append([clip.stem, name, *cells(counts), f"{cost:.2f}"])
    cost = "CPU, against tracking and encoding"
    table(["Real", "Hidden", "Frames leaked", "Other words kept", cost], rows)


def main(
    clips: Annotated[list[Path] | None, typer.Argument()] = None,
    seconds: float = 2,
    step: int = 1,
    with_drawn: Annotated[bool, typer.Option("--drawn/--no-drawn")] = True,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if with_drawn:
            drawn(Path(folder), step)
        if clips:
            real(clips, Path(folder), seconds, step)
