"""Real footage: the words that linetrail gets and their cost, beside all of RapidOCR at 5 Hz.

python -m benchmarks footage FOLDER... [--tiny DETECTOR.onnx] [--no-small]

--tiny is PP-OCRv6's tiny detector, and --no-small skips RapidOCR's default one.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from time import process_time

from benchmarks import peer
from benchmarks.footage_scoring import score
from benchmarks.video_peer import tracked
from benchmarks.video_runs import decoding, run, table
from linetrail import Engine
from linetrail.video import open_video

PEER_RATE = 5


def peer_rows(clip: Path, detector: Path | None) -> list[dict]:
    """Its boxes hand their ids on by overlap, and a track says what most of them said."""
    times, found = [], []
    with open_video(clip) as video:
        for frame in video:
            if not times or int(frame.time * PEER_RATE) > int(times[-1] * PEER_RATE):
                times.append(frame.time)
                found.append(peer.read(frame.bgr(), detector))
    rows, said = tracked(found, stride=1), defaultdict(Counter)
    for row in rows:
        if row["type"] == "frame":
            row["time"] = times[row["frame"]]
            for line in row["lines"]:
                said[line["track_id"]][line["text"]] += 1
        else:
            row["text"] = said[row["track_id"]].most_common(1)[0][0]
    return rows


def main(folders: list[Path], tiny: Path | None = None, small: bool = True) -> None:
    engine = Engine()
    engine.reader()
    systems = {"linetrail": lambda clip: run(engine, clip, read=True).rows}
    if tiny:
        peer.engine(tiny)
        systems["RapidOCR, tiny detector"] = lambda clip: peer_rows(clip, tiny)
    if small:
        peer.engine(None)
        systems["RapidOCR, small detector"] = lambda clip: peer_rows(clip, None)
    rows = []
    for folder in folders:
        totals, decoded = defaultdict(Counter), 0.0
        for labels in sorted(folder.glob("*.strings.json")):
            clip = labels.with_name(labels.name.replace(".strings.json", ".mp4"))
            decoded += decoding(clip)[0]
            for name, system in systems.items():
                started = process_time()
                results = system(clip)
                totals[name]["cpu"] += process_time() - started
                totals[name].update(score(json.loads(labels.read_bytes())["strings"], results))
        for name, total in totals.items():
            shares = [f"{total[m] / total[m, 'of']:.2f}" for m in ("found", "read", "once")]
            rows.append([folder.name, name, *shares, f"{total['cpu'] / decoded:.1f}"])
    table(["Footage", "System", "Found", "Read", "Once", "CPU, against decoding"], rows)
