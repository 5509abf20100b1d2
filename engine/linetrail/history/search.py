"""Finds the sightings that a query asks for, rank by rank, and newest first within each."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sqlalchemy as sa

from linetrail.errors import OptionError
from linetrail.history import text_index
from linetrail.history.bodies import from_body
from linetrail.history.ranks import Rank, ranks_for
from linetrail.history.records import Hit, Query
from linetrail.history.schema import sightings
from linetrail.history.scope import LAST_ID, Scope

FIRST_FETCH, LARGEST_FETCH = 64, 4096  # candidates


@dataclass(frozen=True)
class Match:
    rank: int
    id: int
    camera: str | None
    edits: int


def find(connection: sa.Connection, query: Query, size: int, token: str) -> tuple[list[Hit], str]:
    """A page of hits, and the next page's token. New sightings do not shift the later pages."""
    seal = zlib.crc32(ascii((query.text, query.cameras, query.sources)).encode())
    found = list(islice(matches(connection, query, *_position(token, seal)), size + 1))
    shown = found[:size]
    select = sa.select(sightings.c.id, sightings.c.body)
    rows = connection.execute(select.where(sightings.c.id.in_([match.id for match in shown])))
    bodies = {row.id: row.body for row in rows}
    hits = [from_body(bodies[match.id], match.edits) for match in shown if match.id in bodies]
    return hits, f"{seal:x}-{shown[-1].rank}-{shown[-1].id:x}" if len(found) > size else ""


def matches(
    connection: sa.Connection, query: Query, first_rank: int = 0, below: int = LAST_ID
) -> Iterator[Match]:
    """All of them, from the id `below` of the rank `first_rank` on."""
    ranks, scope = ranks_for(query.text), Scope(connection, query)
    for number, rank in list(enumerate(ranks))[first_rank:]:
        for row in _candidates(connection, scope, rank, below if number == first_rank else LAST_ID):
            if rank.test(row.folded) and not any(r.test(row.folded) for r in ranks[:number]):
                yield Match(number, row.id, row.camera, rank.edits(row.folded))


def _position(token: str, seal: int) -> tuple[int, int]:
    if not token:
        return 0, LAST_ID
    if not (match := re.fullmatch(rf"{seal:x}-([0-9])-([0-9a-f]{{1,15}})", token)):
        raise OptionError("that page token belongs to another search")
    return int(match[1]), int(match[2], 16)


def _candidates(
    connection: sa.Connection, scope: Scope, rank: Rank, below: int
) -> Iterator[sa.Row[Any]]:
    select = sa.select(*sightings.c["id", "folded", "camera"]).where(*scope.conditions)
    ids: sa.ColumnElement[int] = sightings.c.id
    narrowed = select
    if rank.choices:
        choices = [*rank.choices, text_index.from_cameras(scope.cameras)]
        narrowed, ids = text_index.narrow(connection, select, choices)
    began_within = narrowed.where(ids >= scope.lowest_id)
    yield from _newest_first(connection, began_within, ids, min(below, scope.highest_id))
    if scope.lowest_id:
        yield from _newest_first(connection, select.where(scope.stayed), sightings.c.id + 0, below)


def _newest_first(
    connection: sa.Connection, select: sa.Select[Any], ids: sa.ColumnElement[int], below: int
) -> Iterator[sa.Row[Any]]:
    """Fetches a few rows, and then more and more, as most searches need only the first."""
    count = FIRST_FETCH
    while True:
        rows = connection.execute(select.where(ids < below).order_by(ids.desc()).limit(count)).all()
        yield from rows
        if len(rows) < count:
            return
        below, count = rows[-1].id, min(4 * count, LARGEST_FETCH)
