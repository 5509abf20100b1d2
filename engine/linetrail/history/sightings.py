"""Adds and removes sightings, and keeps their pictures and the text index in step."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from linetrail.events import Crop
from linetrail.history import text_index
from linetrail.history.bodies import to_body
from linetrail.history.database import insert_into
from linetrail.history.folding import fold
from linetrail.history.records import Hit
from linetrail.history.schema import BRIEF, TICKS, pictures, sightings

ROW_BYTES, CHARACTER_BYTES = 2500, 30  # about what its rows, notices and indexes take
EARLIEST = 86400.0  # leaves room for ids below a file that is dated 1970

Stored = sa.Row[Any]


def digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def free_ids(connection: sa.Connection, time: float, count: int) -> range:
    """Unused ids for this time, falling, which is the order in which a search gives them."""
    top = round(max(time, EARLIEST) * TICKS)
    lowest = sa.select(sa.func.min(sightings.c.id))
    while connection.scalar(lowest.where(sightings.c.id.between(top - count + 1, top))):
        top = (
            connection.scalar(lowest.where(sightings.c.id.between(top - 1000 * count, top))) or 0
        ) - 1
    return range(top, top - count, -1)


def put(
    connection: sa.Connection,
    hit: Hit,
    since: float,
    until: float,
    earlier: Stored | None = None,
    **columns: Any,
) -> Hit:
    """Store a hit under its sighting's id. If it brings no pictures, the `earlier` ones stay."""
    sighting, folded = hit.sighting, fold(hit.sighting.text)
    values = {"text": sighting.text.replace("\0", ""), "folded": folded, **columns}
    if sighting.crop or not earlier:
        values |= _put_pictures(connection, sighting.crop, sighting.scene, earlier)
        values["bytes"] += ROW_BYTES + CHARACTER_BYTES * len(folded)
    has_pictures = bool(sighting.crop or (earlier and earlier.crop_id))
    bare = replace(sighting, crop=None, scene=None, cells=(), scroll=0.0)  # those serve transcripts
    hit = replace(hit, sighting=bare, has_pictures=has_pictures)
    lasts_until = until if until > sighting.id / TICKS + BRIEF else None
    values |= {"since": since, "until": until, "lasts_until": lasts_until, "body": to_body(hit)}
    if earlier:
        connection.execute(sightings.update().where(sightings.c.id == earlier.id), values)
        _drop_unused_pictures(connection, [earlier])
    else:
        connection.execute(sightings.insert(), {"id": sighting.id, "camera": hit.camera, **values})
    if not earlier or earlier.folded != folded:
        text_index.remove(connection, [(earlier.id, earlier.folded, hit.camera)] if earlier else [])
        text_index.add(connection, [(sighting.id, folded, hit.camera)])
    return hit


def remove(connection: sa.Connection, rows: Sequence[Stored]) -> None:
    text_index.remove(connection, ((row.id, row.folded, row.camera) for row in rows))
    connection.execute(sightings.delete().where(sightings.c.id.in_([row.id for row in rows])))
    _drop_unused_pictures(connection, rows)


def _put_pictures(
    connection: sa.Connection, crop: Crop | None, scene: Crop | None, earlier: Stored | None
) -> dict[str, Any]:
    insert = insert_into(connection, pictures).on_conflict_do_nothing()
    insert = insert.execution_options(preserve_rowcount=True)  # RETURNING needs SQLite 3.35

    def added(picture: Crop | None) -> tuple[int | None, int]:
        if not picture:
            return None, 0
        number = digest(picture.jpeg)
        is_new = connection.execute(insert, {"id": number, "jpeg": picture.jpeg}).rowcount
        return number, len(picture.jpeg) if is_new else 0

    (crop_id, _), (scene_id, scene_bytes) = added(crop), added(scene)
    if earlier and earlier.scene_id == scene_id:
        scene_bytes = earlier.scene_bytes
    size = scene_bytes + (len(crop.jpeg) if crop else 0)
    return {"crop_id": crop_id, "scene_id": scene_id, "scene_bytes": scene_bytes, "bytes": size}


def _drop_unused_pictures(connection: sa.Connection, rows: Sequence[Stored]) -> None:
    ids = {number for row in rows for number in (row.crop_id, row.scene_id) if number}
    unused = (~sa.exists().where(c == pictures.c.id) for c in sightings.c["crop_id", "scene_id"])
    connection.execute(pictures.delete().where(pictures.c.id.in_(ids), *unused))
