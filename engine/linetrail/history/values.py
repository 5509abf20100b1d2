"""The values of the cameras' fields: a row for each change."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from linetrail.history.database import Database, insert_into
from linetrail.history.records import CameraValue, Query
from linetrail.history.schema import field_values

BATCH = 5000
ORDER = field_values.c["time", "camera", "name"]


def add(connection: sa.Connection, value: CameraValue) -> bool:
    """Whether it is new to the store."""
    insert = insert_into(connection, field_values).on_conflict_do_nothing()
    row = {"camera": value.camera, "name": value.name, "time": value.wall_time}
    row |= {"value": value.value, "confidence": value.confidence}
    return connection.execute(insert.execution_options(preserve_rowcount=True), row).rowcount > 0


def within(query: Query) -> list[sa.ColumnElement[bool]]:
    """The conditions for a change to be of the query's cameras and time."""
    conditions: list[sa.ColumnElement[bool]] = []
    if query.cameras or query.sources:
        conditions.append(field_values.c.camera.in_(query.cameras))
    if query.since is not None:
        conditions.append(field_values.c.time >= query.since)
    if query.until is not None:
        conditions.append(field_values.c.time < query.until)
    return conditions


def oldest_first(database: Database, query: Query) -> Iterator[CameraValue]:
    """It holds no connection between batches, so a slow caller keeps no writer waiting."""
    first = select = sa.select(field_values).where(*within(query)).order_by(*ORDER).limit(BATCH)
    while True:
        with database.reading() as connection:
            rows = connection.execute(select).all()
        yield from map(_value, rows)
        if len(rows) < BATCH:
            return
        last = rows[-1]
        is_later = sa.tuple_(*ORDER) > (last.time, last.camera, last.name)
        select = first.where(field_values.c.time >= last.time, is_later)


def _value(row: sa.Row[Any]) -> CameraValue:
    return CameraValue(row.camera, row.name, row.time, row.value, row.confidence)
