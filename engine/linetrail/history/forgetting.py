"""Removes what somebody asks to have removed: its text, its pictures and its messages."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from linetrail.errors import OptionError
from linetrail.events import GapReason
from linetrail.history import gaps, values
from linetrail.history.bodies import news_from_body
from linetrail.history.database import Database
from linetrail.history.files import matching
from linetrail.history.records import CameraGap, CameraValue, Hit, Query
from linetrail.history.schema import field_values, files, notices, sightings
from linetrail.history.scope import Scope
from linetrail.history.sightings import remove
from linetrail.history.trimming import BATCH, give_back_space


@dataclass(frozen=True)
class Forgotten:
    sightings: int
    values: int
    files: tuple[str, ...]


def forget(database: Database, query: Query) -> Forgotten:
    """Remove what a search for the query's cameras, files and times would list.

    If it is interrupted, calling it again removes the rest.
    """
    if not (query.cameras or query.sources) and query.since is None and query.until is None:
        raise OptionError("say what to forget: a source, a camera, or a time")
    with database.reading() as connection:
        conditions = Scope(connection, query).conditions
        select = sa.select(*sightings.c["id", "file_id"]).where(*conditions)
        doomed = connection.execute(select.order_by(sightings.c.id)).all()
        file_ids = {row.file_id for row in doomed} - {None}
        if query.since is None and query.until is None:  # also those that show no text
            file_ids |= matching(connection, query.sources).keys()
        known = connection.execute(files.select())
        paths = {row.id: row.path for row in known if row.id in file_ids}
    ids = [row.id for row in doomed]
    if not query.sources:
        _leave_gaps(database, query)
        _remove_messages(database, _is_about(query, set(ids)))
    with database.writing() as connection:
        count = connection.execute(field_values.delete().where(*values.within(query))).rowcount
    for first in range(0, len(ids), BATCH):
        with database.writing() as connection:
            batch = sightings.select().where(sightings.c.id.in_(ids[first : first + BATCH]))
            remove(connection, connection.execute(batch).all())
    with database.writing() as connection:
        for number in paths:
            connection.execute(files.delete().where(files.c.id == number))
        if ids and database.path:  # FTS5 keeps deleted terms until it merges its segments
            connection.exec_driver_sql("INSERT INTO text_index (text_index) VALUES ('optimize')")
    give_back_space(database)
    return Forgotten(len(ids), count, tuple(sorted(paths.values())))


def _leave_gaps(database: Database, query: Query) -> None:
    """Or a search would say that nothing passed in that time."""
    with database.writing() as connection:
        for row in gaps.known_cameras(connection):
            if row.known_since is None or (query.cameras and row.name not in query.cameras):
                continue
            since = max(query.since or 0, row.known_since)
            until = min(time.time() if query.until is None else query.until, row.watched_until)
            if since < until:
                gaps.add(connection, CameraGap(row.name, since, until, GapReason.MISSED))


def _is_about(query: Query, sighting_ids: set[int]) -> Callable[[Hit | CameraValue], bool]:
    def is_doomed(news: Hit | CameraValue) -> bool:
        if isinstance(news, Hit):
            return news.sighting.id in sighting_ids
        is_before_end = query.until is None or news.wall_time < query.until
        is_within = (query.since or 0) <= news.wall_time and is_before_end
        return is_within and (not query.cameras or news.camera in query.cameras)

    return is_doomed


def _remove_messages(database: Database, is_doomed: Callable[[Hit | CameraValue], bool]) -> None:
    cursor = 0
    while True:
        with database.reading() as connection:
            select = notices.select().where(notices.c.cursor > cursor).order_by(notices.c.cursor)
            rows = connection.execute(select.limit(4 * BATCH)).all()
        if not rows:
            return
        if doomed := [row.cursor for row in rows if is_doomed(news_from_body(row.body))]:
            with database.writing() as connection:
                connection.execute(notices.delete().where(notices.c.cursor.in_(doomed)))
        cursor = rows[-1].cursor
