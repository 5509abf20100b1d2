"""Ends the sightings that were in view when their server was killed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from linetrail.events import Stage
from linetrail.history import outbox
from linetrail.history.bodies import from_body
from linetrail.history.schema import IN_VIEW, cameras, sightings
from linetrail.history.sightings import put


def end_abandoned(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    """Each ends when its camera was last watched."""
    in_view = (
        sa.select(sightings, cameras.c.watched_until)
        .outerjoin(cameras, cameras.c.name == sightings.c.camera)
        .where(sightings.c.lasts_until == IN_VIEW, which)
    )
    for row in connection.execute(in_view).all():
        hit = from_body(row.body)
        start = hit.sighting.start
        end = max(hit.sighting.end, start + (row.watched_until or 0) - row.since)
        hit = replace(hit, sighting=replace(hit.sighting, stage=Stage.END, end=end))
        hit = put(connection, hit, row.since, row.since + end - start, row)
        outbox.append(connection, hit, repeat=bool(hit.lists) and not row.announced_as)


def end_on_silent_cameras(connection: sa.Connection, since: float, but: Iterable[str]) -> None:
    """For the cameras that no server will take up again, and that nobody has watched `since`."""
    last_heard = sa.func.coalesce(cameras.c.watched_until, sightings.c.since)
    end_abandoned(connection, (last_heard < since) & sightings.c.camera.not_in(list(but)))
