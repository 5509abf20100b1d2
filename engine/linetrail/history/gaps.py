"""When each camera was not watched, so that "nothing passed" differs from "nobody was looking"."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from linetrail.events import GapReason
from linetrail.history.database import upsert
from linetrail.history.records import CameraGap, Query
from linetrail.history.schema import IN_VIEW, cameras, gaps

JOIN_SECONDS = 1.0  # an overloaded camera drops frames twice a second, which is kept as one gap
SILENT_SECONDS = 10.0  # without a report, a camera counts as unwatched
MOST_GAPS = 500


def add(connection: sa.Connection, gap: CameraGap) -> None:
    same = gaps.c.camera == gap.camera, gaps.c.reason == gap.reason.value
    latest = sa.select(gaps).where(*same, gaps.c.since <= gap.since).order_by(gaps.c.since.desc())
    last = connection.execute(latest.limit(1)).first()
    since, frames = gap.since, gap.frames
    if last and gap.until <= last.until:
        return
    if last and gap.since <= last.until + JOIN_SECONDS * (gap.reason is GapReason.DROPPED):
        since, frames = last.since, last.frames + frames
    values = {"since": since, "until": gap.until, "frames": frames}
    upsert(connection, gaps, camera=gap.camera, reason=gap.reason.value, **values)


def cut_off(connection: sa.Connection, camera: str, now: float) -> None:
    """For a clock that was ahead and has been put right. Its gaps would hide all that follow."""
    is_own = gaps.c.camera == camera
    connection.execute(gaps.delete().where(is_own, gaps.c.since >= now))
    connection.execute(gaps.update().where(is_own, gaps.c.until > now).values(until=now))


def longest(connection: sa.Connection, query: Query) -> tuple[list[CameraGap], int]:
    """The longest gaps that reach into the query's time, newest first, and how many are left."""
    select = stored(query)
    rows = connection.execute(select.order_by(gaps.c.since - gaps.c.until).limit(MOST_GAPS))
    found = [CameraGap(r.camera, r.since, r.until, GapReason(r.reason), r.frames) for r in rows]
    left_out = 0
    if len(found) == MOST_GAPS:
        count = select.with_only_columns(sa.func.count(), maintain_column_froms=True)
        left_out = max(connection.execute(count).scalar_one() - MOST_GAPS, 0)
    found += edges(connection, query)
    return sorted(found, key=lambda gap: gap.until, reverse=True), left_out


def stored(query: Query) -> sa.Select[Any]:
    since, until = _span(query)
    select = sa.select(gaps).where(gaps.c.until > since, gaps.c.since < until)
    if query.cameras or query.sources:
        select = select.where(gaps.c.camera.in_(query.cameras))
    return select


def edges(connection: sa.Connection, query: Query) -> list[CameraGap]:
    """The time before what is kept of each camera, and since it was last heard from."""
    if query.sources:
        return []
    now, found = time.time(), []
    since, until = _span(query)
    rows = {row.name: row for row in known_cameras(connection)}
    for name in sorted(set(query.cameras) or rows):
        row = rows.get(name)
        if not row or row.known_since is None:
            found.append(CameraGap(name, since, now, GapReason.MISSED, ongoing=True))
            continue
        if query.since is not None and since < row.known_since:
            found.append(CameraGap(name, since, row.known_since, GapReason.MISSED))
        if now - row.watched_until > SILENT_SECONDS:
            away = CameraGap(name, row.watched_until, now, GapReason.DISCONNECTED, ongoing=True)
            found.append(away)
    return [gap for gap in found if since < gap.until and gap.since < until]


def known_cameras(connection: sa.Connection) -> Sequence[sa.Row[Any]]:
    """Those that a server has tried to record, even if it never reached them."""
    return connection.execute(sa.select(cameras).where(cameras.c.stream_id.is_not(None))).all()


def _span(query: Query) -> tuple[float, float]:
    return query.since or 0.0, IN_VIEW if query.until is None else query.until
