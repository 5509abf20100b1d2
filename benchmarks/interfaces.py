"""What each way of using linetrail costs: seeking, batches, exports, the library and a server.

    python -m benchmarks interfaces CLIP [seek] [batch] [ways] [exports] [--minutes 18]

CLIP is an MP4 of ten seconds or more. Each figure is the least of three tries, taken in turns.
"""

import logging
import math
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time
from typing import Annotated

import av
import psutil
import typer

from benchmarks.video_runs import decoding, table
from linetrail import Engine, Options
from linetrail.export import Format, save
from linetrail.export.annotation import Annotator
from linetrail.video import open_video
from tests.support.server import Server

TRIES = 3
EXCERPT_SECONDS = 6
TRACK = [sys.executable, "-m", "linetrail_cli", "track"]
LIBRARY = """
import sys, linetrail
for event in linetrail.track(sys.argv[1], linetrail.Options(read=True)): pass
"""


def cpu_so_far(server: Server | None) -> float:
    """Of this process, the commands that it has run, and the server's processes."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    front = psutil.Process(server.process.pid) if server else None
    running = [front, *front.children(recursive=True)] if front else []
    served = sum(sum(process.cpu_times()[:2]) for process in running)
    return process_time() + ended.ru_utime + ended.ru_stime + served


def least(
    works: dict[str, Callable[[], object]], server: Server | None = None
) -> dict[str, tuple[float, float]]:
    """The CPU and wall seconds of each."""
    best = dict.fromkeys(works, (math.inf, math.inf))
    for _ in range(TRIES):
        for name, work in works.items():
            cpu, wall = cpu_so_far(server), perf_counter()
            work()
            took = cpu_so_far(server) - cpu, perf_counter() - wall
            best[name] = min(best[name][0], took[0]), min(best[name][1], took[1])
    return best


def command(*arguments: object) -> Callable[[], object]:
    line = list(map(str, arguments))
    return lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def looped(clip: Path, path: Path, minutes: float) -> float:
    """Repeat a clip's packets. Returns when the last lap begins."""
    with av.open(clip) as source, av.open(path, "w") as output:
        track = source.streams.video[0]
        stream, length, tick = (
            output.add_stream_from_template(track),
            track.duration,
            track.time_base,
        )
        laps = math.ceil(60 * minutes / (length * tick)) + 1
        for lap in range(laps):
            with av.open(clip) as again:
                for packet in filter(lambda packet: packet.size, again.demux(video=0)):
                    packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                    packet.stream = stream
                    output.mux(packet)
    return float((laps - 1) * length * tick)


def seek(clip: Path, folder: Path, server: Server, minutes: float) -> None:
    rows = []
    for extension in ("mp4", "mkv", "ts"):
        film = folder / f"long.{extension}"
        deep = looped(clip, film, minutes)  # the same pictures as at the start
        for way, more in ("local", []), ("--server", ["--server", server.address]):
            works = {
                str(at): command(
                    *TRACK, film, "--read", "--start", at, "--end", at + EXCERPT_SECONDS, *more
                )
                for at in (0.0, round(deep + 0.001, 3))
            }
            (cpu, wall), (deep_cpu, deep_wall) = least(works, server).values()
            ratios = f"{deep_cpu / cpu:.2f}", f"{deep_wall / wall:.2f}"
            rows.append(
                [f"{extension}, {film.stat().st_size >> 20} MB", way, f"{cpu:.2f}", *ratios]
            )
        film.unlink()
    table(["File", "Way", "CPU s from the start", f"CPU at {minutes:g} min", "Wall time"], rows)


def batch(clip: Path, folder: Path, server: Server, _: float) -> None:
    line = [*TRACK, *[clip] * 8, "--read", "-o", folder / "batch"]
    rows = []
    for way, more in ("local", []), ("--server", ["--server", server.address]):
        works = {str(jobs): command(*line, "--jobs", jobs, *more) for jobs in (1, 2)}
        (cpu, wall), (both_cpu, both_wall) = least(works, server).values()
        rows.append([way, f"{wall:.1f}", f"{wall / both_wall:.2f}", f"{both_cpu / cpu:.2f}"])
    table(["8 files", "Wall s with one job", "Speed with two", "CPU with two"], rows)


def ways(clip: Path, _: Path, server: Server, __: float) -> None:
    options, engine = Options(read=True), Engine()

    def pictures():
        with open_video(clip) as video:
            for frame in video:
                yield frame.time, frame.bgr()[..., ::-1]

    def tracked(*line: object) -> Callable[[], object]:
        return command(*TRACK, clip, "--read", *line)

    costs = least(
        {
            "The command": tracked(),
            "The library, in a new process": command(sys.executable, "-c", LIBRARY, clip),
            "The command with `--fps 5`": tracked("--fps", 5),
            "The library, loaded": lambda: list(engine.track(clip, options)),
            "`Track`": lambda: list(server.client.track(clip, options)),
            "`track_frames`": lambda: list(server.client.track_frames(pictures(), options)),
        },
        server,
    )
    table(
        ["Video, with reading", "CPU s"], [[way, f"{cpu:.2f}"] for way, (cpu, _) in costs.items()]
    )
    stills = [picture.copy() for _, picture in islice(pictures(), 0, 200, 20)]
    costs = least(
        {
            "The library, loaded": lambda: [
                engine.detect(p[..., ::-1].copy(), options) for p in stills
            ],
            "`Detect`": lambda: [server.client.detect(picture, options) for picture in stills],
        },
        server,
    )
    rows = [[way, f"{1000 * cpu / len(stills):.0f}"] for way, (cpu, _) in costs.items()]
    table(["A picture, with reading", "CPU ms"], rows)


def exports(clip: Path, folder: Path, *_: object) -> None:
    logging.getLogger("linetrail").setLevel(logging.ERROR)
    events = list(Engine().track(clip, Options(read=True, crops=True)))

    def annotate() -> None:
        with Annotator(clip, folder / "drawn.mp4") as annotator:
            for event in events:
                annotator.see(event)

    works = {f"`{name}`": lambda name=name: save(events, folder / name, name) for name in Format}
    costs = least(
        works | {"`--annotate`": annotate, "Decoding, to compare": lambda: decoding(clip)}
    )
    frames = events[-1].frames
    rows = [[name, f"{1000 * cpu / frames:.2f}"] for name, (cpu, _) in costs.items()]
    table(["Output", "CPU ms a frame"], rows)


def main(
    clip: Path, parts: Annotated[list[str] | None, typer.Argument()] = None, minutes: float = 18
) -> None:
    known = {part.__name__: part for part in (seek, batch, ways, exports)}
    print(f"Load average {os.getloadavg()[0]:.1f}: wall times need a quiet machine.\n")
    with tempfile.TemporaryDirectory() as name, Server(Path(name), workers=2) as server:
        for part in parts or known:
            known[part](clip.resolve(), Path(name), server.ready(), minutes)
