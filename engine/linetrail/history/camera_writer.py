"""Writes what cameras saw. A batch that is written twice, after a lost commit, counts once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sqlalchemy as sa

from linetrail.events import GapReason, Sighting, Stage
from linetrail.history import gaps, outbox, values
from linetrail.history.abandoned import end_abandoned
from linetrail.history.bodies import from_body
from linetrail.history.database import upsert
from linetrail.history.lists import Lists
from linetrail.history.records import CameraGap, CameraValue, Hit
from linetrail.history.repeats import announcements
from linetrail.history.schema import IN_VIEW, cameras, sightings
from linetrail.history.sightings import free_ids, put

SET_BACK_SECONDS = 600.0  # a report that is older than the last by this much shows a wrong clock


@dataclass(frozen=True)
class Opened:
    """A server has taken up a camera, which it may never reach."""

    camera: str
    stream_id: str


@dataclass(frozen=True)
class Seen:
    """One of a stream's `Sighting` events, which began at `since`."""

    camera: str
    stream_id: str
    since: float
    sighting: Sighting
    width: int
    height: int


@dataclass(frozen=True)
class Watched:
    """A stream analysed frames throughout this time. If it `resumes`, nobody did just before."""

    camera: str
    stream_id: str
    since: float
    until: float
    resumes: bool


@dataclass(frozen=True)
class Gone:
    """Ends a sighting as it stands in the store, which has refused its last words."""

    camera: str
    stream_id: str
    sighting_id: int


Entry = Opened | Seen | Gone | Watched | CameraGap | CameraValue


class CameraWriter:
    """`replica` is the writer's name in a fleet."""

    def __init__(self, lists: Lists, repeat_seconds: float, replica: str | None = None) -> None:
        self.lists = lists
        self._repeat_seconds = repeat_seconds
        self._replica = replica

    def write(self, connection: sa.Connection, entries: Iterable[Entry]) -> None:
        taken = self._taken_by_others(connection)
        for entry in entries:
            # A replica that thaws has results from the time when its successor was watching too.
            ours_until = taken.get(entry.camera, IN_VIEW)
            match entry:
                case Seen() if entry.since < ours_until:
                    self._see(connection, entry)
                case CameraValue() if entry.wall_time < ours_until:
                    if values.add(connection, entry):
                        outbox.append(connection, entry)
                case Gone():
                    key = _key(entry.stream_id, entry.sighting_id)
                    end_abandoned(connection, sightings.c.stream_key == key)
                case Opened() if entry.camera not in taken:
                    _open(connection, entry)
                case Watched() if entry.camera not in taken:
                    _watch(connection, entry)
                case CameraGap() if entry.camera not in taken:
                    gaps.add(connection, entry)

    def _taken_by_others(self, connection: sa.Connection) -> dict[str, float]:
        if not self._replica:
            return {}
        rows = connection.execute(sa.select(cameras).where(cameras.c.replica != self._replica))
        return {row.name: row.taken_at for row in rows}

    def _see(self, connection: sa.Connection, seen: Seen) -> None:
        key, sighting = _key(seen.stream_id, seen.sighting.id), seen.sighting
        earlier = connection.execute(
            sightings.select().where(sightings.c.stream_key == key)
        ).first()
        had_ended = earlier is not None and earlier.until != IN_VIEW
        if earlier and (sighting.stage is Stage.NEW or (had_ended and sighting.stage != Stage.END)):
            return
        number = earlier.id if earlier else free_ids(connection, seen.since, 1)[0]
        listed = self.lists.match(sighting)
        lists = tuple(sorted({listing.list for listing in listed}))
        sighting = replace(sighting, id=number, wall_time=seen.since, listed=listed)
        hit = Hit(sighting, seen.camera, None, lists, seen.width, seen.height)
        before = earlier.announced_as if earlier else None
        announced = announcements(connection, hit, before, self._repeat_seconds)
        until = IN_VIEW if hit.wall_end is None else hit.wall_end
        columns = {"stream_key": key, "announced_as": announced}
        hit = put(connection, hit, seen.since, until, earlier, **columns)
        if not had_ended:
            for stage in _stages(hit, from_body(earlier.body) if earlier else None):
                told = replace(hit, sighting=replace(hit.sighting, stage=stage))
                outbox.append(connection, told, repeat=bool(listed) and not announced)


def _key(stream_id: str, sighting_id: int) -> str:
    return f"{stream_id}/{sighting_id}"


def _stages(hit: Hit, earlier: Hit | None) -> list[Stage]:
    """An `end` brings no other news. So whoever first cares at the last moment can still be
    told `new` and then `end`, each with a cursor of its own."""
    first = Stage.UPDATE if earlier else Stage.NEW
    if hit.sighting.stage is not Stage.END:
        return [first]
    is_as_it_was = earlier and _what_filters_see(earlier) == _what_filters_see(hit)
    return [Stage.END] if is_as_it_was else [first, Stage.END]


def _what_filters_see(hit: Hit) -> object:
    return hit.sighting.matches, hit.sighting.listed


def _open(connection: sa.Connection, stream: Opened | Watched) -> None:
    is_of_another = ~sightings.c.stream_key.startswith(f"{stream.stream_id}/")
    is_of_camera = sightings.c.camera + "" == stream.camera  # its index would be the slower way
    end_abandoned(connection, is_of_camera & is_of_another)
    upsert(connection, cameras, name=stream.camera, stream_id=stream.stream_id)


def _watch(connection: sa.Connection, watched: Watched) -> None:
    name = watched.camera
    row = connection.execute(sa.select(cameras).where(cameras.c.name == name)).first()
    if not row or row.stream_id != watched.stream_id:
        _open(connection, watched)
    times = {"watched_until": watched.until}
    if not row or row.known_since is None:
        times["known_since"] = watched.since
    elif row.watched_until > watched.until + SET_BACK_SECONDS:
        gaps.cut_off(connection, name, watched.since)
        times["known_since"] = min(row.known_since, watched.since)
    elif row.watched_until < watched.since:
        # If the stream went on unbroken, the store has been put back to an older copy.
        reason = GapReason.DISCONNECTED if watched.resumes else GapReason.MISSED
        gaps.add(connection, CameraGap(name, row.watched_until, watched.since, reason))
    upsert(connection, cameras, name=name, **times)
