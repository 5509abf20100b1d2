"""The part of a store that a query's cameras, files and times leave."""

from __future__ import annotations

import sqlalchemy as sa

from linetrail.history import files
from linetrail.history.gaps import SILENT_SECONDS
from linetrail.history.records import Query
from linetrail.history.schema import BRIEF, IN_VIEW, TICKS, cameras, sightings

LAST_ID = 2**62


class Scope:
    """A sighting is in scope if it meets all `conditions`.

    Ids follow time, so most of those lie in [lowest_id, highest_id). The rest came earlier and
    `stayed`, which has an index of its own.
    """

    def __init__(self, connection: sa.Connection, query: Query) -> None:
        columns = sightings.c
        self.cameras = query.cameras
        self.conditions: list[sa.ColumnElement[bool]] = []
        self.of_sources: list[sa.ColumnElement[bool]] = []  # those of them that choose files
        self.lowest_id, self.highest_id = 0, LAST_ID
        self.stayed: sa.ColumnElement[bool] = sa.false()
        if query.cameras:
            self.conditions.append(columns.camera.in_(query.cameras))
        if query.sources:
            ids = list(files.matching(connection, query.sources))
            spelt_out = sa.bindparam("files", ids, sa.BigInteger, literal_execute=True)
            self.of_sources.append(columns.file_id.in_(spelt_out))  # too many to be variables
            self.conditions += self.of_sources
        if query.until is not None:
            self.conditions.append(columns.since < query.until)
            self.highest_id = round((query.until + BRIEF) * TICKS)
        if query.since is not None:
            self.conditions += [columns.until >= query.since, ~_abandoned_before(query.since)]
            self.lowest_id = max(round((query.since - BRIEF) * TICKS), 0)
            # Asked for apart, or the planner would go through all of a camera's sightings.
            lasted = sa.select(columns.id).where(columns.lasts_until >= query.since)
            earlier = lasted.where(columns.id + 0 < self.lowest_id).correlate(None)
            self.stayed = columns.id.in_(earlier)


def _abandoned_before(time: float) -> sa.ColumnElement[bool]:
    """In view when its server was killed, and no server has ended it yet."""
    columns = sightings.c
    silent = sa.select(cameras.c.name).where(cameras.c.watched_until < time - SILENT_SECONDS)
    return (columns.until == IN_VIEW) & (columns.since < time) & columns.camera.in_(silent)
