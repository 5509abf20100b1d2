"""What guides buy: graph sizes, CNN patches, time and accuracy for each `--guides` setting.

python -m benchmarks video_guides LABELLED_CLIP
"""

from pathlib import Path

from benchmarks.video_runs import labels_of, run, table
from benchmarks.video_scoring import Tally
from linetrail import Engine
from linetrail.options import Guides

STAGES_2_TO_5 = ("regions", "characters", "guides", "graph", "solver")


def main(clip: Path) -> None:
    engine, rows = Engine(), []
    for every_frame in (False, True):
        for guides in reversed(Guides):
            result, tally = run(engine, clip, guides=guides, every_frame=every_frame), Tally()
            tally.add(labels_of(clip), result.rows)
            graph, seconds = result.summary.graph, result.summary.seconds
            times = (
                sum(seconds.get(stage, 0) for stage in STAGES_2_TO_5),
                sum(seconds.get(stage, 0) for stage in STAGES_2_TO_5[1:]),
                result.cpu,
            )
            rows.append(
                [
                    "every frame" if every_frame else "default",
                    guides,
                    reduction(graph.vertices, graph.reduced_vertices),
                    reduction(graph.edges, graph.reduced_edges),
                    f"{graph.cnn_patches:,}",
                    *(f"{1000 * time / result.summary.frames:.1f}" for time in times),
                    f"{tally.f:.3f}",
                ]
            )
    times = ["Stages 2-5, ms", "Without MSER", "All, ms"]
    table(["Detection", "Guides", "Vertices", "Edges", "CNN patches", *times, "F"], rows)


def reduction(before: int, after: int) -> str:
    return f"{before:,} to {after:,} (-{1 - after / max(before, 1):.0%})"
