"""Hits and fields' values as the JSON that the tables hold."""

from __future__ import annotations

import json
from typing import Any

from linetrail.events import Direction, Kind, Listing, Sighting, Stage
from linetrail.export.rows import to_row
from linetrail.history.records import CameraValue, Hit

VALUE_BODY = '{"camera":'  # how a value's body begins, and no hit's


def to_body(news: Hit | CameraValue) -> str:
    values = vars(news).copy()
    if isinstance(news, Hit):
        values["sighting"] = to_row(news.sighting)
        del values["sighting"]["type"]
    return json.dumps(values, separators=(",", ":"))


def from_body(body: str, edits: int = 0) -> Hit:
    return _hit(json.loads(body) | {"edits": edits})


def news_from_body(body: str) -> Hit | CameraValue:
    values = json.loads(body)
    return _hit(values) if "sighting" in values else CameraValue(**values)


def _hit(values: dict[str, Any]) -> Hit:
    """What 0.2.0 did not store keeps its default."""
    row = values["sighting"]
    row |= {name: tuple(row[name]) for name in ("rows", "track_ids", "matches")}
    row |= {"stage": Stage(row["stage"]), "kind": Kind(row["kind"])}
    row |= {"direction": Direction(row["direction"]), "polygon": tuple(map(tuple, row["polygon"]))}
    row["listed"] = tuple(Listing(**listing) for listing in row.get("listed", ()))
    values |= {"sighting": Sighting(**row), "lists": tuple(values["lists"])}
    return Hit(**values)
