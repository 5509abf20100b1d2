"""A span of time in equal steps: how many hits each camera has in each, and whether it looked."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import sqlalchemy as sa

from linetrail.errors import OptionError
from linetrail.history import gaps
from linetrail.history.records import CameraGap, Query
from linetrail.history.schema import TICKS, cameras, sightings
from linetrail.history.scope import Scope
from linetrail.history.search import matches

MOST_STEPS = 1000
MOST_MATCHES = 50_000  # of a text, which are judged one by one
USUAL_SECONDS = 86400  # the span for a store that has no records

Counts = Counter[tuple[str | None, int]]  # by camera and step


@dataclass(frozen=True)
class Lane:
    """One camera, or all indexed files if `camera` is None."""

    camera: str | None
    hits: tuple[int, ...]  # that began in each step; the first also has those that came earlier
    unwatched: tuple[float, ...]  # the share of each step that lies in gaps, however short
    gaps: tuple[CameraGap, ...]  # the longest, newest first


@dataclass(frozen=True)
class Timeline:
    since: float
    until: float
    lanes: tuple[Lane, ...]
    is_partial: bool = False  # the text has too many hits, and only the best are counted


def timeline(connection: sa.Connection, query: Query, steps: int) -> Timeline:
    """An open end of the query is the store's first record, or now."""
    if not 1 <= steps <= MOST_STEPS:
        raise OptionError(f"a timeline has from 1 to {MOST_STEPS} steps")
    until = max(time.time(), (query.since or 0) + 1) if query.until is None else query.until
    since = _first_record(connection, until) if query.since is None else query.since
    query = replace(query, since=since, until=until)
    first_id, width = round(since * TICKS), max(round((until - since) * TICKS / steps), 1)
    counts: Counts = Counter()
    for (camera, step), count in _count(connection, query, first_id, width, steps).items():
        counts[camera, min(max(step, 0), steps - 1)] += count
    names = {camera for camera, _ in counts} | set(query.cameras)
    if not (query.cameras or query.sources):
        names |= {row.name for row in gaps.known_cameras(connection)}
    lanes = []
    for name in sorted(names, key=lambda name: name or ""):
        hits = tuple(counts[name, step] for step in range(steps))
        spans, longest = [], list[CameraGap]()
        if name:
            own = replace(query, cameras=(name,))
            spans = [*connection.execute(gaps.stored(own)), *gaps.edges(connection, own)]
            longest, _ = gaps.longest(connection, own)
        shares = _shares(((gap.since, gap.until) for gap in spans), since, until, steps)
        lanes.append(Lane(name, hits, shares, tuple(longest)))
    is_partial = bool(query.text.strip()) and counts.total() >= MOST_MATCHES
    return Timeline(since, until, tuple(lanes), is_partial)


def _first_record(connection: sa.Connection, until: float) -> float:
    watched = connection.scalar(sa.select(sa.func.min(cameras.c.known_since)))
    seen = connection.scalar(sa.select(sightings.c.since).order_by(sightings.c.id).limit(1))
    earlier = [time for time in (watched, seen) if time is not None and time < until]
    return min(earlier, default=until - USUAL_SECONDS)


def _count(
    connection: sa.Connection, query: Query, first_id: int, width: int, steps: int
) -> Counts:
    if query.text.strip():
        found = islice(matches(connection, query), MOST_MATCHES)
        return Counter((match.camera, (match.id - first_id) // width) for match in found)
    scope, columns = Scope(connection, query), sightings.c
    counts: Counts = Counter()
    for came_earlier in columns.id.between(scope.lowest_id, first_id - 1), scope.stayed:
        select = sa.select(columns.camera).where(*scope.conditions, came_earlier)
        counts.update((camera, 0) for camera in connection.scalars(select))
    # Counting each step's range of ids needs only the cameras' index, and no sorting.
    numbers = sa.select(sa.literal(0).label("step")).cte(recursive=True)
    numbers = numbers.union_all(sa.select(numbers.c.step + 1).where(numbers.c.step + 1 < steps))
    start = sa.cast(numbers.c.step, sa.BigInteger) * width + first_id
    in_step = sa.select(sa.func.count()).where(columns.id >= start, columns.id < start + width)
    for camera in set(query.cameras) or _cameras_with_sightings(connection):
        own = in_step.where(columns.camera == camera, *scope.of_sources).correlate(numbers)
        rows = connection.execute(sa.select(numbers.c.step, own.scalar_subquery()))
        counts.update({(camera, step): count for step, count in rows if count})
    return counts


def _cameras_with_sightings(connection: sa.Connection) -> Iterator[str | None]:
    """None stands for the files. Each name is one step through the index."""
    yield None
    name, following = "", sa.select(sa.func.min(sightings.c.camera))
    while name := connection.scalar(following.where(sightings.c.camera > name)) or "":
        yield name


def _shares(
    spans: Iterable[tuple[float, float]], since: float, until: float, steps: int
) -> tuple[float, ...]:
    """How much of each step the spans cover. They may overlap."""
    shares, reached, scale = [0.0] * steps, 0.0, steps / (until - since)
    for first, last in sorted(spans):
        start, end = max((first - since) * scale, reached), min((last - since) * scale, steps)
        while start < end:
            step = int(start)
            shares[step] += min(step + 1, end) - start
            start = step + 1
        reached = max(reached, end)
    return tuple(round(share, 4) for share in shares)
