"""The usual way to track text: a detector on every frame, and ids handed on by overlap."""

import hashlib
import json
import time
from collections import Counter
from pathlib import Path

import shapely
from rapidfuzz import fuzz

from benchmarks import peer
from linetrail.video import open_video

LEAST_IOU = 0.3
SAME_PLACE_WORDS, SAME_WORDS = 50, 80  # percent alike
FRAMES_REMEMBERED = 15  # so that the peer too can keep an id through a short occlusion


def detections(clip: Path, cache: Path) -> list[list[dict]]:
    """The peer's lines on each frame. They take minutes, so they are kept by the clip's content."""
    file = cache / f"{clip.stem}-{hashlib.sha256(clip.read_bytes()).hexdigest()[:12]}.json"
    if not file.exists():
        with open_video(clip) as video:
            found = [peer.detect(frame.bgr()) for frame in video]
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(found))
    return json.loads(file.read_text())


def seconds_to_detect(clip: Path, count: int, samples: int) -> float:
    """CPU time for one frame, from `samples` of the clip's `count` frames, evenly spread."""
    chosen = {(2 * n + 1) * count // (2 * samples) for n in range(samples)}
    with open_video(clip) as video:
        frames = [frame for frame in video if frame.index in chosen]
    peer.detect(frames[0].bgr())  # loads the model and sizes its buffers
    started = time.process_time()
    for frame in frames:
        peer.detect(frame.bgr())
    return (time.process_time() - started) / len(frames)


def tracked(found: list[list[dict]], stride: int) -> list[dict]:
    """Result rows from every `stride`th frame's lines, which are held in between."""
    recent: dict[int, tuple[int, shapely.Geometry]] = {}
    spans: dict[int, list[int]] = {}
    rows, lines = [], []
    for frame, candidates in enumerate(found):
        if frame % stride == 0:
            recent = {k: v for k, v in recent.items() if frame - v[0] <= FRAMES_REMEMBERED}
            shapes = [shapely.Polygon(line["polygon"]).convex_hull for line in candidates]
            ids = _inherited_ids(shapes, {k: shape for k, (_, shape) in recent.items()})
            lines = []
            for index, line in enumerate(candidates):
                track_id = ids.get(index, len(spans) + 1)
                spans.setdefault(track_id, [frame, frame])
                recent[track_id] = frame, shapes[index]
                lines.append({**line, "track_id": track_id})
        for line in lines:
            spans[line["track_id"]][1] = frame
        rows.append({"type": "frame", "frame": frame, "lines": lines})
    return rows + [
        {"type": "track", "track_id": track_id, "first_frame": first, "last_frame": last}
        for track_id, (first, last) in spans.items()
    ]


def merged_by_words(rows: list[dict], longest_gap: int) -> list[dict]:
    """As a careful user would: a new text in one place is a new track, and tracks that follow each
    other closely with nearly the same words are one. Each says what most of its boxes said."""
    said: dict[int, Counter] = {}
    last_seen: dict[int, int] = {}
    ids: dict[int, int] = {}  # from those given by overlap
    frames = [row for row in rows if row["type"] == "frame"]
    for row in frames:
        lines = []
        for line in row["lines"]:
            recent = [
                k for k, frame in last_seen.items() if 0 < row["frame"] - frame <= longest_gap
            ]
            likeness = {k: fuzz.ratio(line["text"], said[k].most_common(1)[0][0]) for k in recent}
            track_id = ids.get(line["track_id"])
            if likeness.get(track_id, 0) < SAME_PLACE_WORDS:
                alike = [k for k in recent if likeness[k] >= SAME_WORDS]
                track_id = max(alike, key=likeness.get, default=len(said) + 1)
            ids[line["track_id"]], last_seen[track_id] = track_id, row["frame"]
            said.setdefault(track_id, Counter())[line["text"]] += 1
            lines.append(line | {"track_id": track_id})
        row["lines"] = lines
    return frames + [
        {"type": "track", "track_id": track_id, "text": texts.most_common(1)[0][0]}
        for track_id, texts in said.items()
    ]


def _inherited_ids(shapes: list, known: dict[int, shapely.Geometry]) -> dict[int, int]:
    pairs = [
        (shape.intersection(old).area / shape.union(old).area, index, track_id)
        for index, shape in enumerate(shapes)
        for track_id, old in known.items()
        if shape.area and shape.intersects(old)
    ]
    ids: dict[int, int] = {}
    for overlap, index, track_id in sorted(pairs, reverse=True):
        if overlap >= LEAST_IOU and index not in ids and track_id not in ids.values():
            ids[index] = track_id
    return ids
