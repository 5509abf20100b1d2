"""What each way of using linetrail costs: the library, a server, exports, seeking and batches.

    python -m benchmarks interfaces CLIP [ways] [pictures] [streams] [exports] [seek] [batch]

CLIP is an MP4, of ten seconds or more for `seek`. Text is always read. Each figure is the least of
--tries tries, taken in turns. CPU time includes that of the server's processes.
"""

import logging
import math
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from time import perf_counter, process_time
from typing import Annotated, NamedTuple

import av
import psutil
import typer

from benchmarks.video_runs import decoding, looped, peak_megabytes, table
from linetrail import Engine, Options, detect
from linetrail.export import Format, save
from linetrail.export.annotation import Annotator
from linetrail.video import open_video
from linetrail.video.skipping import Sampling
from tests.support.server import Server

EXCERPT_SECONDS = 6
STREAMS = 4
READ = Options(read=True)
TRACK = [sys.executable, "-m", "linetrail_cli", "track"]


class Cost(NamedTuple):
    cpu: float
    wall: float


@dataclass(frozen=True)
class Bench:
    clip: Path
    folder: Path
    server: Server
    tries: int
    minutes: float

    def least(self, works: dict[str, Callable[[], object]]) -> dict[str, Cost]:
        best = dict.fromkeys(works, Cost(math.inf, math.inf))
        for _ in range(self.tries):
            for name, work in works.items():
                cpu, wall = self._cpu_so_far(), perf_counter()
                work()
                took = self._cpu_so_far() - cpu, perf_counter() - wall
                best[name] = Cost(*map(min, best[name], took))
        return best

    def compare(self, title: str, works: dict[str, Callable[[], object]], count: int) -> None:
        """Print the CPU time of each, for one of `count` items and against the first."""
        costs = self.least(works)
        first = next(iter(costs.values())).cpu
        rows = [
            [name, f"{1000 * cpu / count:.2f}", f"{cpu / first:.2f}"]
            for name, (cpu, _) in costs.items()
        ]
        table([title, "CPU ms", "Against the first"], rows)

    def _cpu_so_far(self) -> float:
        """Of this process, the commands that it has run, and the server's processes."""
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        running = [psutil.Process(self.server.process.pid), *self.server.workers]
        served = sum(sum(process.cpu_times()[:2]) for process in running)
        return process_time() + ended.ru_utime + ended.ru_stime + served


def command(*arguments: object) -> Callable[[], object]:
    line = list(map(str, arguments))
    return lambda: subprocess.run(line, check=True, stdout=subprocess.DEVNULL)


def decoded(clip: Path) -> Iterator[tuple[float, av.VideoFrame]]:
    with open_video(clip) as video:
        yield from ((frame.time, frame.pixels) for frame in video)


def as_arrays(clip: Path) -> Iterator[tuple[float, object]]:
    with open_video(clip) as video:
        yield from ((frame.time, frame.bgr()[..., ::-1]) for frame in video)


def frame_count(clip: Path) -> int:
    with av.open(clip) as container:
        return container.streams.video[0].frames


def loaded_engine() -> Engine:
    engine = Engine()
    engine.reader()
    return engine


def ways(bench: Bench) -> None:
    clip, client, engine = bench.clip, bench.server.client, loaded_engine()

    def decode_for_five() -> None:
        with open_video(clip, sampling=Sampling(5, 0)) as video:
            sum(1 for _ in video)

    works = {
        "The command": command(*TRACK, clip),
        "The command with `--fps 5`": command(*TRACK, clip, "--fps", 5),
        "The library, loaded": lambda: list(engine.track(clip, READ)),
        "The library with `fps=5`": lambda: list(engine.track(clip, replace(READ, fps=5))),
        "`Track`": lambda: list(client.track(clip, READ)),
        "`track_frames`, PyAV's frames": lambda: list(client.track_frames(decoded(clip), READ)),
        "`track_frames`, RGB arrays": lambda: list(client.track_frames(as_arrays(clip), READ)),
        "Decoding alone": lambda: decoding(clip),
        "Decoding alone, for `--fps 5`": decode_for_five,
    }
    bench.compare("A frame", works, frame_count(clip))


def pictures(bench: Bench) -> None:
    engine, client = loaded_engine(), bench.server.client
    stills = [picture.copy() for _, picture in islice(as_arrays(bench.clip), 0, 200, 20)]
    works = {
        "The library, loaded": lambda: [detect(still, READ, engine) for still in stills],
        "`Detect`": lambda: [client.detect(still, READ) for still in stills],
    }
    bench.compare("A picture", works, len(stills))


def streams(bench: Bench) -> None:
    """Several uploads at once in one worker, whose threads take turns at the interpreter."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    rows = []
    with Server(folder, workers=1) as server:
        alone = replace(bench, server=server.ready())

        def upload(count: int) -> None:
            with ThreadPoolExecutor(count) as pool:
                list(pool.map(list, (server.client.track(bench.clip, READ) for _ in range(count))))

        for count in 1, STREAMS:
            [(cpu, _)] = alone.least({"": partial(upload, count)}).values()
            each = 1000 * cpu / count / frame_count(bench.clip)
            rows.append([count, f"{each:.2f}", peak_megabytes(server.workers[0].pid)])
    table(["Streams in one worker", "CPU ms a frame", "Its peak memory, MB"], rows)


def exports(bench: Bench) -> None:
    logging.getLogger("linetrail").setLevel(logging.ERROR)
    clip, folder = bench.clip, bench.folder
    events = list(Engine().track(clip, replace(READ, crops=True)))

    def annotate() -> None:
        with Annotator(clip, folder / "drawn.mp4") as annotator:
            for event in events:
                annotator.see(event)

    works = {"Decoding, to compare": lambda: decoding(clip), "`--annotate`": annotate}
    works |= {f"`{name}`": partial(save, events, folder / name, name) for name in Format}
    bench.compare("Output, for a frame", works, events[-1].frames)


def seek(bench: Bench) -> None:
    rows = []
    for extension in ("mp4", "mkv", "ts"):
        film = bench.folder / f"long.{extension}"
        deep = looped(bench.clip, film, bench.minutes)  # the same pictures as at the start
        for way, more in ("local", []), ("--server", ["--server", bench.server.address]):
            works = {
                str(at): command(*TRACK, film, "--start", at, "--end", at + EXCERPT_SECONDS, *more)
                for at in (0.0, round(deep + 0.001, 3))
            }
            early, late = bench.least(works).values()
            ratios = f"{late.cpu / early.cpu:.2f}", f"{late.wall / early.wall:.2f}"
            name = f"{extension}, {film.stat().st_size >> 20} MB"
            rows.append([name, way, f"{early.cpu:.2f}", *ratios])
        film.unlink()
    header = ["File", "Way", "CPU s from the start", f"CPU at {bench.minutes:g} min", "Wall time"]
    table(header, rows)


def batch(bench: Bench) -> None:
    line = [*TRACK, *[bench.clip] * 8, "-o", bench.folder / "batch"]
    rows = []
    for way, more in ("local", []), ("--server", ["--server", bench.server.address]):
        works = {str(jobs): command(*line, "--jobs", jobs, *more) for jobs in (1, 2)}
        one, two = bench.least(works).values()
        ratios = f"{one.wall / two.wall:.2f}", f"{two.cpu / one.cpu:.2f}"
        rows.append([way, f"{one.wall:.1f}", *ratios])
    table(["8 files", "Wall s with one job", "Speed with two", "CPU with two"], rows)


PARTS = {part.__name__: part for part in (ways, pictures, streams, exports, seek, batch)}


def main(
    clip: Path,
    parts: Annotated[list[str] | None, typer.Argument()] = None,
    tries: int = 3,
    minutes: float = 18,
) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise typer.BadParameter(f"{unknown.pop()} is none of {', '.join(PARTS)}")
    print(f"Load average {os.getloadavg()[0]:.1f}: wall times need a quiet machine.\n")
    with tempfile.TemporaryDirectory() as name, Server(Path(name), workers=2) as server:
        bench = Bench(clip.resolve(), Path(name), server.ready(), tries, minutes)
        for part in parts or PARTS:
            PARTS[part](bench)
