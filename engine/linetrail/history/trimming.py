"""Removes the cameras' oldest records, and gives their space back. Indexed files stay."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from linetrail.history.bodies import VALUE_BODY
from linetrail.history.database import Database
from linetrail.history.schema import (
    BRIEF,
    IN_VIEW,
    TICKS,
    cameras,
    field_values,
    gaps,
    notices,
    sightings,
)
from linetrail.history.sightings import remove

BATCH = 200  # sightings in one transaction, so that the cameras' writer waits only briefly
PAGES = 2000  # likewise
VALUE_BYTES = 300  # about what the rows and indexes of one change of a field take
VALUES_SHARE = 0.5  # of the size limit: a field that flickers must not push out every sighting


@dataclass
class Trimmed:
    """How much went, what is left, and the time before which the record is no longer whole."""

    horizon: float
    bytes_left: int = 0
    too_old: int = 0  # sightings
    too_many: int = 0  # likewise
    values: int = 0


def stored_bytes(database: Database) -> int:
    """Of the cameras' sightings."""
    with database.reading() as connection:
        total = sa.select(sa.func.sum(sightings.c.bytes)).where(sightings.c.camera.is_not(None))
        return connection.scalar(total) or 0


def trim(
    database: Database, horizon: float, most_bytes: float, in_use: Iterable[str] = ()
) -> Trimmed:
    """Remove what ended before `horizon`, and more until the rest fits.

    A camera that is not `in_use` is itself forgotten once nothing is left of it.
    """
    trimmed, columns = Trimmed(horizon, stored_bytes(database)), sightings.c
    _trim_values(database, trimmed, most_bytes * VALUES_SHARE)
    has_camera = sa.func.length(columns.camera) > 0  # not by its index, which has another order
    ended = sa.select(sightings).where(has_camera, columns.until != IN_VIEW)
    aged = ended.where(columns.id < round(horizon * TICKS), columns.until < horizon)
    trimmed.too_old = _remove_oldest(database, aged, trimmed, -math.inf)
    trimmed.too_many = _remove_oldest(database, ended, trimmed, most_bytes)
    with database.writing() as connection:
        _remove_records(connection, trimmed.horizon, list(in_use))
    if trimmed.too_old or trimmed.too_many or trimmed.values:
        give_back_space(database)
    return trimmed


def give_back_space(database: Database) -> None:
    """SQLite's file shrinks. PostgreSQL's files shrink only at their ends, and are reused."""
    with database.tidying() as connection:
        if not database.path:
            connection.exec_driver_sql("VACUUM (SKIP_LOCKED) pictures")  # autovacuum does the rest
            return
        connection.exec_driver_sql(
            "INSERT INTO text_index (text_index, rank) VALUES ('merge', 500)"
        )
        free = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
    for _ in range(0, free, PAGES):
        with database.tidying() as connection:  # `execute` would free only one page
            driver = connection.connection.driver_connection
            driver.executescript(f"PRAGMA incremental_vacuum({PAGES})")  # type: ignore[union-attr]


def _remove_oldest(
    database: Database, select: sa.Select[Any], trimmed: Trimmed, most_bytes: float
) -> int:
    count = 0
    while trimmed.bytes_left > most_bytes:
        with database.writing() as connection:
            rows = []
            for row in connection.execute(select.order_by(sightings.c.id).limit(BATCH)).all():
                if trimmed.bytes_left > most_bytes:
                    rows.append(row)
                    trimmed.bytes_left -= row.bytes
                    trimmed.horizon = max(trimmed.horizon, min(row.until, row.since + BRIEF))
            if not rows:
                break
            remove(connection, rows)
        count += len(rows)
    return count


def _trim_values(database: Database, trimmed: Trimmed, most_bytes: float) -> None:
    time, horizon = field_values.c.time, trimmed.horizon
    with database.reading() as connection:
        count = connection.execute(sa.select(sa.func.count(time))).scalar_one()
        if count * VALUE_BYTES > most_bytes:
            first_kept = (
                sa.select(time).order_by(time).offset(count - int(most_bytes / VALUE_BYTES))
            )
            horizon = max(horizon, connection.scalar(first_kept.limit(1)) or IN_VIEW)
    if count:
        with database.writing() as connection:
            trimmed.values = connection.execute(
                field_values.delete().where(time < horizon)
            ).rowcount
            is_of_value = notices.c.body.startswith(VALUE_BODY)
            connection.execute(notices.delete().where(notices.c.made_at < horizon, is_of_value))
    trimmed.bytes_left += (count - trimmed.values) * VALUE_BYTES


def _remove_records(connection: sa.Connection, horizon: float, in_use: list[str]) -> None:
    last = sa.select(sa.func.max(notices.c.cursor + 0)).where(notices.c.made_at < horizon)
    connection.execute(notices.delete().where(notices.c.cursor <= last.scalar_subquery()))
    connection.execute(gaps.delete().where(gaps.c.until < horizon))
    known_since, watched_until = cameras.c.known_since, cameras.c.watched_until
    update, is_unknown = cameras.update(), known_since.is_(None)
    connection.execute(update.where(known_since < horizon).values(known_since=horizon))
    connection.execute(
        update.where(watched_until < horizon).values(known_since=None, watched_until=None)
    )
    connection.execute(
        update.where(is_unknown, cameras.c.name.not_in(in_use)).values(stream_id=None)
    )
