"""Tells whether a camera has announced a list's entry a short while ago.

A sighting's row names the listings that it announced, for as long as it matches them. So a reading
that is corrected holds back nothing afterwards.
"""

from __future__ import annotations

import json

import sqlalchemy as sa

from linetrail.events import Listing
from linetrail.history.records import Hit
from linetrail.history.schema import TICKS, sightings


def announcements(connection: sa.Connection, hit: Hit, before: str | None, seconds: float) -> str:
    """A line for each of the hit's listings that is no repeat. `before` is its earlier lines.

    Only a match that was at least as close makes a repeat, so a near miss silences no exact one.
    """
    if not (listed := hit.sighting.listed):
        return ""
    number, reach = hit.sighting.id, round(seconds * TICKS)
    columns = sightings.c
    is_recent = columns.id.between(number - reach, number + reach) & (columns.id != number)
    select = sa.select(columns.announced_as).where(
        columns.camera == hit.camera, is_recent, columns.announced_as != ""
    )
    others = {line for lines in connection.scalars(select) for line in lines.split("\n")}
    own = set((before or "").split("\n"))

    def is_news(listing: Listing) -> bool:
        as_close = {_line(listing, edits) for edits in range(listing.edits + 1)}
        return bool(as_close & own) or not as_close & others

    return "\n".join(_line(listing, listing.edits) for listing in filter(is_news, listed))


def _line(listing: Listing, edits: int) -> str:
    return json.dumps([listing.list, listing.entry, edits])
