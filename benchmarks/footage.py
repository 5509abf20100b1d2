"""Real footage: the words that linetrail gets and their cost, beside all of RapidOCR at 5 Hz.

python -m benchmarks footage FOLDER... [--second RECOGNISER.onnx] [--tiny DETECTOR.onnx] [--small]

--second adds linetrail with that second opinion, and --live the same frames as live video. --tiny
adds the peer with PP-OCRv6's tiny detector, and --small with its default one.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

from benchmarks import peer
from benchmarks.footage_scoring import is_studied, score
from benchmarks.video_peer import merged_by_words, tracked
from benchmarks.video_runs import Run, decoding, table
from linetrail import Engine, Options
from linetrail.video import open_video

PEER_RATE = 5
MEASURES = "found", "read", "once", "exact", "clean", "said"


def our_rows(engine: Engine, live: bool, clip: Path) -> list[dict]:
    with open_video(clip) as video:
        return Run(list(engine.stream(Options(read=True, live=live)).run(video)), 0, 0).rows


def peer_rows(detector: Path | None, clip: Path) -> list[dict]:
    """Its boxes hand their ids on by overlap, and a track says what most of them said."""
    times, found = [], []
    with open_video(clip) as video:
        for frame in video:
            if not times or int(frame.time * PEER_RATE) > int(times[-1] * PEER_RATE):
                times.append(frame.time)
                found.append(peer.read(frame.bgr(), detector))
    rows = merged_by_words(tracked(found, stride=1), longest_gap=2 * PEER_RATE)
    return [row | {"time": times[row["frame"]]} if "frame" in row else row for row in rows]


def main(
    folders: list[Path],
    second: Path | None = None,
    live: bool = False,
    tiny: Path | None = None,
    small: bool = False,
) -> None:
    systems: dict[str, Callable[[Path], list[dict]]] = {}
    for name, model in ("linetrail", "linetrail"), ("linetrail, second opinion", second):
        if model:
            (engine := Engine(reader_model=model)).reader()
            systems[name] = partial(our_rows, engine, live)
    for name, detector, is_wanted in ("tiny", tiny, tiny), ("small", None, small):
        if is_wanted:
            peer.engine(detector)
            systems[f"RapidOCR, {name} detector"] = partial(peer_rows, detector)
    rows = [row for folder in folders for row in measured(folder, systems)]
    header = ["Footage", "System", "Clips", *map(str.title, MEASURES), "CPU, against decoding"]
    table(header, rows)


def measured(folder: Path, systems: dict[str, Callable[[Path], list[dict]]]) -> list[list[str]]:
    totals = defaultdict(Counter)
    for labels in sorted(folder.glob("*.strings.json")):
        clip = labels.with_name(labels.name.replace(".strings.json", ".mp4"))
        strings, listed = json.loads(labels.read_bytes())["strings"], clip.with_suffix(".all.txt")
        inventory = listed.read_text("utf-8").splitlines() if listed.exists() else []
        decoded = decoding(clip)[0]
        for name, system in systems.items():
            started = process_time()
            results = system(clip)
            cost = {"cpu": process_time() - started, "decoding": decoded}
            for half in "all", "studied" if is_studied(clip) else "unseen":
                totals[name, half].update(score(strings, inventory, results))
                totals[name, half].update(cost)
    return [
        [
            folder.name,
            *key,
            *(f"{total[m] / max(total[m, 'of'], 1):.2f}" for m in MEASURES),
            f"{total['cpu'] / total['decoding']:.1f}",
        ]
        for key, total in sorted(totals.items())
    ]
