"""What redaction, fields, patterns, search and drawing cost through each interface.

    python -m benchmarks uses CLIP --field NAME=L,T,R,B:REGEX [--match REGEX] [--tries 1]

CLIP is an MP4 with text. The small input is its first two seconds, and the large one is the clip
repeated for half a minute or so. The stores have 100 and 100,000 made-up sightings, and that video.
Each way's CPU time includes that of any server, and is given against that of the plain work.
"""

import asyncio
import math
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import linetrail
from benchmarks import history
from benchmarks.interfaces import READ, Bench, as_arrays, command, loaded_engine
from benchmarks.video_runs import decoding, looped, table
from linetrail import Field, Options, Store
from linetrail.events import FrameResult, Sighting
from linetrail.export.video_copy import write_excerpt
from linetrail.history import text_index
from linetrail.history.records import Query
from linetrail.history.schema import sightings
from linetrail_client import AsyncClient
from tests.support.server import Server

LINETRAIL = [sys.executable, "-m", "linetrail_cli"]
SMALL_SECONDS, LARGE_MINUTES = 2, 0.4
SIGHTINGS = {"small": 100, "large": 100_000}
PAGE, SEARCHES = 50, 20

Works = dict[str, Callable[[], object]]  # the first is the plain work


def through_asyncio(address: str, verb: str, *arguments: object) -> list:
    async def gather() -> list:
        async with AsyncClient(address) as client:
            return [item async for item in getattr(client, verb)(*arguments)]

    return asyncio.run(gather())


def comparisons(bench: Bench, field: str, match: str, store: Path) -> Iterator[tuple[str, Works]]:
    clip, server, copy, engine = (
        bench.clip,
        bench.server,
        bench.folder / "copy.mp4",
        loaded_engine(),
    )
    remote = "--server", server.address
    events = list(engine.track(clip, READ))

    def tracked(options: Options, *flags: str) -> Works:
        line = *LINETRAIL, "track", clip, *flags
        return {
            "Library": lambda: list(engine.track(clip, options)),
            "Client": lambda: list(server.client.track(clip, options)),
            "asyncio": lambda: through_asyncio(server.address, "track", clip, options),
            "Command": command(*line),
            "`--server`": command(*line, *remote),
        }

    def track_and_encode() -> None:
        list(engine.track(clip, READ))
        write_excerpt(clip, copy, 0, math.inf)

    line = *LINETRAIL, "redact", clip, "-o", copy
    works = {
        "Tracking and encoding": track_and_encode,
        "Library": lambda: linetrail.redact(clip, copy, engine=engine),
        "Command": command(*line),
        "`--server`": command(*line, *remote),
    }
    yield "Redaction of all text", works

    options = Options(fields=(Field.parse(field),), only_fields=True)
    works = tracked(options, "--field", field, "--format", "series")
    yield "A field", {"Decoding": lambda: decoding(clip)} | works

    works = tracked(Options(patterns={"code": match}), "--pattern", f"code={match}")
    yield "A pattern", {"Tracking": lambda: list(engine.track(clip, READ))} | works

    def draw_all() -> None:
        results = (event for event in events if isinstance(event, FrameResult))
        for (_, picture), result in zip(as_arrays(clip), results, strict=True):
            linetrail.draw(picture, result, events)

    yield (
        "`draw` on every frame",
        {"Decoding to RGB": lambda: all(as_arrays(clip)), "Library": draw_all},
    )

    hit = max((e for e in events if isinstance(e, Sighting)), key=lambda e: e.end - e.start)
    line = *LINETRAIL, "search", f'"{hit.rows[0]}"', "--store", store, "--source", clip.name
    works = {
        "Encoding": lambda: write_excerpt(clip, copy, max(hit.start - 1, 0), hit.end + 1),
        "Command": command(*line, "--limit", 1, "--clips", bench.folder / "clips"),
    }
    yield "`--clips` of one hit", works


def searches(bench: Bench, store: Path) -> list[str]:
    """Milliseconds for a page of hits, by each way."""
    server, words = bench.server, "freight west"
    line = *LINETRAIL, "search", words, "--limit", PAGE

    async def pages() -> None:
        async with AsyncClient(server.address) as client:
            for _ in range(SEARCHES):
                await client.search_page(Query(words))

    with Store(store) as opened:
        repeated = {
            "Library": lambda: [list(islice(opened.search(words), PAGE)) for _ in range(SEARCHES)],
            "Client": lambda: [server.client.search_page(Query(words)) for _ in range(SEARCHES)],
            "asyncio": lambda: asyncio.run(pages()),
        }
        each = [cost.cpu / SEARCHES for cost in bench.least(repeated).values()]
    once = {
        "Command": command(*line, "--store", store),
        "": command(*line, "--server", server.address),
    }
    return [f"{1000 * cpu:.0f}" for cpu in (*each, *(c.cpu for c in bench.least(once).values()))]


def filled_store(path: Path, count: int, video: Path) -> Path:
    rng = random.Random(1)
    texts = ["freight west", *(history.made_text(rng) for _ in range(count - 1))]
    rows = list(history.made_rows(texts, range(count)))
    with Store(path, create=True) as store, store.database.writing() as connection:
        connection.execute(sightings.insert(), rows)
        text_index.add(connection, ((row["id"], row["folded"], row["camera"]) for row in rows))
    command(*LINETRAIL, "track", video, "-o", path)()
    return path


def main(
    clip: Path, field: Annotated[str, typer.Option()], match: str = r"\d+:\d\d", tries: int = 1
) -> None:
    ways = ["Library", "Client", "asyncio", "Command", "`--server`"]
    rows, found = defaultdict(list), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_excerpt(clip, folder / "small.mp4", 0, SMALL_SECONDS)
        looped(clip, folder / "large.mp4", LARGE_MINUTES)
        for size, count in SIGHTINGS.items():
            video = folder / f"{size}.mp4"
            store = filled_store(folder / f"{size}.db", count, video)
            config = f'store = "{store}"\nretention = {{ days = 36500 }}'
            with Server(folder, config=config) as server:
                bench = Bench(video, folder, server.ready(), tries, LARGE_MINUTES)
                list(server.client.track(folder / "small.mp4", READ))  # loads its networks
                for use, works in comparisons(bench, field, match, store):
                    (plain, base), *others = bench.least(works).items()
                    ratios = {way: f"{cost.cpu / base.cpu:.2f}" for way, cost in others}
                    cells = [ratios.get(way, "") for way in ways]
                    rows[use].append([use, size, f"{plain}, {base.cpu:.1f} s", *cells])
                found.append([f"{count:,} sightings", *searches(bench, store)])
    table(["Use", "Input", "Against", *ways], [row for pair in rows.values() for row in pair])
    table(["A search, in CPU ms", *ways], found)
