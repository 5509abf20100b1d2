"""Writes what cameras saw. A batch that is written twice, after a lost commit, counts once."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sqlalchemy as sa

from linetrail.events import GapReason, Sighting, Stage
from linetrail.history import gaps, outbox
from linetrail.history.bodies import from_body
from linetrail.history.database import upsert
from linetrail.history.lists import Lists
from linetrail.history.records import CameraGap, Hit
from linetrail.history.schema import IN_VIEW, TICKS, cameras, sightings
from linetrail.history.sightings import Stored, free_ids, put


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


Entry = Seen | Watched | CameraGap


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
            is_superseded = entry.camera in taken and entry.since >= taken[entry.camera]
            match entry:
                case Seen() if not is_superseded:
                    self._see(connection, entry)
                case Watched() if entry.camera not in taken:
                    self._watch(connection, entry)
                case CameraGap() if entry.camera not in taken:
                    gaps.add(connection, entry)

    def _taken_by_others(self, connection: sa.Connection) -> dict[str, float]:
        if not self._replica:
            return {}
        rows = connection.execute(sa.select(cameras).where(cameras.c.replica != self._replica))
        return {row.name: row.taken_at for row in rows}

    def _watch(self, connection: sa.Connection, watched: Watched) -> None:
        name = watched.camera
        row = connection.execute(sa.select(cameras).where(cameras.c.name == name)).first()
        values = {"stream_id": watched.stream_id, "watched_until": watched.until}
        if not row or row.known_since is None:
            values["known_since"] = watched.since
        else:
            if row.stream_id != watched.stream_id:
                self._end_orphans(connection, watched, row.watched_until)
            if watched.resumes and row.watched_until < watched.since:
                away = CameraGap(name, row.watched_until, watched.since, GapReason.DISCONNECTED)
                gaps.add(connection, away)
        upsert(connection, cameras, name=name, **values)

    def _end_orphans(self, connection: sa.Connection, watched: Watched, last_seen: float) -> None:
        """A server that was killed could not end what was in view."""
        in_view = sa.select(sightings).where(sightings.c.lasts_until == IN_VIEW)
        for row in connection.execute(in_view).all():
            if row.camera == watched.camera and not row.stream_key.startswith(watched.stream_id):
                hit = from_body(row.body)
                end = max(hit.sighting.end, hit.sighting.start + last_seen - row.since)
                hit = replace(hit, sighting=replace(hit.sighting, stage=Stage.END, end=end))
                hit = put(connection, hit, row.since, _until(row.since, hit.sighting), row)
                outbox.append(connection, hit, repeat=row.announced_as is None)

    def _see(self, connection: sa.Connection, seen: Seen) -> None:
        key, sighting = f"{seen.stream_id}/{seen.sighting.id}", seen.sighting
        earlier = connection.execute(
            sightings.select().where(sightings.c.stream_key == key)
        ).first()
        had_ended = earlier is not None and earlier.until != IN_VIEW
        if earlier and (sighting.stage is Stage.NEW or (had_ended and sighting.stage != Stage.END)):
            return
        number = earlier.id if earlier else free_ids(connection, seen.since, 1)[0]
        entries, lists = self.lists.match(sighting.rows)
        announced_as = self._announced_as(connection, seen, " ".join(entries), earlier)
        sighting = replace(sighting, id=number, wall_time=seen.since)
        hit = Hit(sighting, seen.camera, None, lists, seen.width, seen.height)
        columns = {"stream_key": key, "announced_as": announced_as}
        hit = put(connection, hit, seen.since, _until(seen.since, sighting), earlier, **columns)
        if not had_ended:
            outbox.append(connection, hit, repeat=announced_as is None)

    def _announced_as(
        self, connection: sa.Connection, seen: Seen, entries: str, earlier: Stored | None
    ) -> str | None:
        """None for a repeat. What has been announced is followed to its end."""
        if not entries or (earlier and earlier.announced_as is not None):
            return entries
        columns, now = sightings.c, round(seen.since * TICKS)
        recent = columns.id.between(now - round(self._repeat_seconds * TICKS), now)
        same = sa.exists().where(
            columns.camera == seen.camera, recent, columns.announced_as == entries
        )
        return None if self._repeat_seconds and connection.scalar(sa.select(same)) else entries


def _until(since: float, sighting: Sighting) -> float:
    return since + sighting.end - sighting.start if sighting.stage is Stage.END else IN_VIEW
