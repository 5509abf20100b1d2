"""Redaction: what PP-OCRv6 can still read in the copy, what is left of the rest, and the cost.

    python -m benchmarks redaction [FOLDER] [--every 6] [--seconds 1] [--seeds 3]

Drawn clips have an address hidden by `--match email`. Of the real clips under FOLDER, every few
in order of name give the seconds from their middle on. The peer reads a few frames of each, and
every second word that it reads twice is hidden. Then all text is, and then subtitles are erased.

The peer reads every frame of each copy. A frame leaks if it reads there half of a hidden word.
A word that linetrail never read, and that shows in the copy, is listed as missed instead.
"""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path
from time import process_time
from typing import Annotated

import av
import cv2
import numpy as np
import typer

import linetrail
from benchmarks import peer
from benchmarks.video_runs import table
from linetrail.events import Sighting, Track
from linetrail.export.video_copy import write_excerpt
from linetrail.video import open_video
from tests.support import private_text

SHORTEST = 4  # characters of a word that counts
SAMPLED = 8  # frames between those that are read in the source
NOISE = 8  # levels by which the pixels of a frame that repeats may differ
STACKED = 3  # drawn frames are read together, as the peer would enlarge one to as many pixels

Words = set[str]


def words_of(texts: Iterable[str]) -> Words:
    found = (word for text in texts for word in re.findall(r"\w[\w-]*\w", text.casefold()))
    return {word for word in found if len(word) >= SHORTEST}


def words_by_frame(path: Path, step: int = 1, stacked: int = 1) -> dict[int, Words]:
    with open_video(path) as video:
        pictures = [frame.bgr() for frame in video if frame.index % step == 0]
    found, last, lines = {}, None, []
    for first in range(0, len(pictures), stacked):
        group = pictures[first : first + stacked]
        stack = np.vstack(group)
        if last is None or last.shape != stack.shape or cv2.norm(stack, last, cv2.NORM_INF) > NOISE:
            last, lines = stack, peer.read(stack, None)
        for row, picture in enumerate(group):
            own = (i for i in lines if np.mean(i["polygon"], 0)[1] // len(picture) == row)
            found[(first + row) * step] = words_of(line["text"] for line in own)
    return found


def shows(word: str, other: str) -> bool:
    shared = SequenceMatcher(None, word, other).find_longest_match().size
    return shared >= max(len(other) / 2, SHORTEST)


def among(words: Words, others: Words) -> Words:
    """The words that show any of the others."""
    return {word for word in words if any(shows(word, other) for other in others)}


def compare(before: dict[int, Words], after: dict[int, Words], hidden: Words) -> Counter:
    counts = Counter(frames=len(after))
    counts["leaked"] = sum(bool(among(words, hidden)) for words in after.values())
    for frame, words in before.items():
        others = words - among(words, hidden)
        counts["others"] += len(others)
        counts["kept"] += sum(bool(among(after[frame], {word})) for word in others)
    return counts


def cells(counts: Counter) -> list[str]:
    kept = f"{counts['kept']} of {counts['others']}" if counts["others"] else ""
    return [f"{counts['leaked']} of {counts['frames']}", kept]


def drawn(folder: Path, engine: linetrail.Engine, seeds: int) -> None:
    """The ink is checked for every seed, and the peer reads the last one's copy."""
    source, copy, matte = (folder / f"{name}.mp4" for name in ("drawn", "copy", "matte"))
    rows = []
    for scene in private_text.SCENES:
        showing, lost = 0, []
        for seed in range(100, 100 + seeds):
            clip = private_text.draw(scene, seed)
            source.write_bytes(clip.video)
            linetrail.redact(source, copy, "email", matte=matte, engine=engine)
            with open_video(matte) as mattes:
                frames, share = private_text.faults(clip, mattes)
            showing, lost = showing + len(frames), [*lost, share]
        before, after = words_by_frame(source, SAMPLED, STACKED), words_by_frame(copy, 1, STACKED)
        counts = compare(before, after, words_of([private_text.SECRET]))
        inked = f"{showing} of {seeds * private_text.FRAMES}"
        rows.append([scene, inked, f"{np.mean(lost):.0%}", *cells(counts)])
    ink = ["Frames with its ink", "Other ink hidden"]
    table(["Drawn", *ink, "Frames leaked", "Other words kept"], rows)


def timed(work, *arguments, **keywords):
    started = process_time()
    return work(*arguments, **keywords), process_time() - started


def requests(seen: Words, events: list) -> Iterable[tuple[str, dict, Words]]:
    """Each way of redacting a clip: its name, its keywords, and the words that it should hide."""
    if chosen := among(seen, set(sorted(seen)[::2])):
        yield "Words", {"match": sorted(chosen)}, chosen
    yield "All text", {}, seen
    if cues := words_of(e.text for e in events if isinstance(e, Sighting) and e.subtitle):
        yield "Subtitles, erased", {"subtitles": True, "style": "erase"}, cues


def real(clips: list[Path], folder: Path, engine: linetrail.Engine, seconds: float) -> None:
    source, copy = folder / "real.mp4", folder / "copy.mp4"
    rows, totals = [], {}
    for clip in clips:
        with av.open(clip) as container:
            middle = container.duration / av.time_base / 2
        write_excerpt(clip, source, middle, middle + seconds)
        events, tracking = timed(list, engine.track(source, linetrail.Options(read=True)))
        _, encoding = timed(write_excerpt, source, copy, 0, seconds + 1)
        tracks = [event for event in events if isinstance(event, Track)]
        read = words_of(text or "" for track in tracks for text in (track.text, *track.readings))
        before = words_by_frame(source, SAMPLED)
        times = Counter(word for words in before.values() for word in words)
        for name, how, hidden in requests({word for word in times if times[word] > 1}, events):
            _, writing = timed(linetrail.redact, source, copy, events=events, **how)
            after = words_by_frame(copy)
            known = {word for word in hidden if among(read, {word})}
            missed = hidden - known and among(hidden - known, set().union(*after.values()))
            counts = compare({} if name == "All text" else before, after, known)
            counts.update(hidden=len(hidden), missed=len(missed))
            counts.update(cpu=tracking + writing, plain=tracking + encoding)
            totals[name] = totals.get(name, Counter()) + counts
            rows.append([clip.stem, name, *real_cells(counts), " ".join(sorted(missed))])
            print(*rows[-1], sep=", ", file=sys.stderr, flush=True)  # a run takes many minutes
    rows += [["All clips", name, *real_cells(counts), ""] for name, counts in totals.items()]
    header = ["Frames leaked", "Other words kept", "Words missed", "CPU against the plain work"]
    table(["Real", "Hidden", *header, "Missed"], rows)


def real_cells(counts: Counter) -> list[str]:
    missed = f"{counts['missed']} of {counts['hidden']}"
    return [*cells(counts), missed, f"{counts['cpu'] / counts['plain']:.2f}"]


def main(
    folder: Annotated[Path | None, typer.Argument()] = None,
    every: int = 6,
    seconds: float = 1,
    seeds: int = 3,
) -> None:
    engine = linetrail.Engine()
    with tempfile.TemporaryDirectory() as scratch:
        if seeds:
            drawn(Path(scratch), engine, seeds)
        if folder:
            clips = sorted(folder.rglob("*.mp4"), key=lambda path: path.name)
            real(clips[::every], Path(scratch), engine, seconds)
