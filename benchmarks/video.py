"""Accuracy against CPU time: linetrail, and the peer on every frame and on every fifth.

python -m benchmarks video 'NAME=GLOB'... [--no-peer] [--no-score-peer]

Each argument is a set of clips that are scored together. CLIP.labels.jsonl beside a clip holds its
labels; a set without labels is taken to hold no text, and its tracks are counted as false. Each
system's time on a clip is the least of --repeats tries, with both held to the same one CPU.
The peer is timed on a sample of frames. Scoring it takes them all, which is minutes at first.
"""

import os
from collections import Counter
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path

import typer

from benchmarks import video_peer
from benchmarks.video_runs import decoding, labels_of, run, table
from benchmarks.video_scoring import Tally
from linetrail import Engine

OURS = "linetrail"
PEERS = {"RapidOCR, every frame": 1, "RapidOCR, every fifth": 5}


@dataclass
class Outcome:
    """One system on one set of clips."""

    tally: Tally = field(default_factory=Tally)
    cpu: float = 0.0
    frames: int = 0

    def add(self, labels: list[dict], rows: list[dict], cpu: float) -> None:
        """Without rows, only the time counts."""
        if rows:
            self.tally.add(labels, rows)
        self.cpu += cpu
        self.frames += len(labels)

    @property
    def scores(self) -> list[str]:
        tally = self.tally
        timed = f"{tally.timed_exactly} of {tally.whole_lines}"
        return [f"{tally.idf1:.3f}", f"{tally.f:.3f}", timed] if tally.matches else [""] * 3

    @property
    def milliseconds(self) -> float:
        return 1000 * self.cpu / self.frames


def main(
    sets: list[str],
    peer: bool = True,
    score_peer: bool = True,
    peer_cache: Path = Path("runs/peer"),
    peer_samples: int = 4,
    repeats: int = 3,
) -> None:
    # On two hardware threads of one core, work that overlaps is charged nearly double.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    engine = Engine()
    outcomes: dict[tuple[str, str], Outcome] = {}
    stages: dict[str, Counter[str]] = {}
    false_tracks = []
    for name, pattern in (argument.split("=", 1) for argument in sets):
        clips = [Path(path) for path in sorted(glob(pattern)) if not path.endswith(".jsonl")]
        if not clips:
            raise typer.BadParameter(f"no clip matches {pattern}")
        if not any(map(labels_of, clips)):
            count = sum(len(run(engine, clip).tracks) for clip in clips)
            minutes = sum(decoding(clip)[1] for clip in clips) / 60
            false_tracks.append([name, count, f"{minutes:.2f}", f"{count / minutes:.1f}"])
            continue
        for clip in clips:
            labels, runs, peer_times = labels_of(clip), [], []
            found = video_peer.detections(clip, peer_cache) if peer and score_peer else []
            for _ in range(repeats):  # in turn, so that both meet the same machine
                runs.append(run(engine, clip))
                if peer:
                    peer_times.append(video_peer.seconds_to_detect(clip, len(labels), peer_samples))
            ours, (decode, _) = min(runs, key=lambda run: run.cpu), decoding(clip)
            outcomes.setdefault((name, OURS), Outcome()).add(labels, ours.rows, ours.cpu)
            stages.setdefault(name, Counter()).update({"decoding": decode, **ours.summary.seconds})
            if peer:
                each = min(peer_times)
                for system, stride in PEERS.items():
                    rows, cpu = video_peer.tracked(found, stride), each * len(labels[::stride])
                    outcomes.setdefault((name, system), Outcome()).add(labels, rows, decode + cpu)
    report(outcomes, stages)
    if false_tracks:
        table(["Clips", "False tracks", "Minutes", "A minute"], false_tracks)


def report(outcomes: dict[tuple[str, str], Outcome], stages: dict[str, Counter[str]]) -> None:
    table(
        ["Clips", "System", "IDF1", "F", "Timed exactly", "CPU ms a frame", "Against ours"],
        [
            [
                *key,
                *outcome.scores,
                f"{outcome.milliseconds:.1f}",
                f"{outcome.cpu / outcomes[key[0], OURS].cpu:.1f}",
            ]
            for key, outcome in outcomes.items()
        ],
    )
    table(
        ["ms a frame", *stages],
        [
            [stage, *(f"{1000 * stages[n][stage] / outcomes[n, OURS].frames:.2f}" for n in stages)]
            for stage in sum(stages.values(), Counter())
        ],
    )
