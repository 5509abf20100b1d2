"""Records as the plain rows of JSON Lines."""

from __future__ import annotations

import json
from dataclasses import fields, is_dataclass
from datetime import UTC, datetime
from typing import Any

from linetrail.events import EVENT_NAMES, Detection, Event, FieldValue, Line, Sighting, Track
from linetrail.export.escaping import printable

Row = dict[str, Any]
Result = Event | Detection

_NEVER_WRITTEN = {"crop", "scene", "seconds"}
_IF_ANY = {"unread", "matches", "values", "listed", "words", "readings", "cells", "scroll"}
_DIGITS = {"confidence": 3, "text_confidence": 3, "wall_time": 3}
_TIME_DIGITS = 6


def to_row(result: Result | Line) -> Row:
    """Fields that do not apply, such as the text of a run that reads none, are left out."""
    row = _plain(result)
    if isinstance(result, Line | Track) and result.unread:
        row["text"] = None
    elif isinstance(result, Sighting):
        row |= {"matches": result.matches, "values": dict(result.values)}
        row.setdefault("listed", [])
    elif isinstance(result, FieldValue):
        row["value"] = result.value
    return (
        row if isinstance(result, Detection | Line) else {"type": EVENT_NAMES[type(result)]} | row
    )


def iso_time(wall_time: float | None) -> str:
    """Local date and time with its offset from UTC. None is now."""
    moment = datetime.now(UTC) if wall_time is None else datetime.fromtimestamp(wall_time, UTC)
    return moment.astimezone().isoformat(timespec="milliseconds")


def to_json(row: Row) -> str:
    return printable(json.dumps(row, ensure_ascii=False))


def _plain(record: Any) -> Row:
    row: Row = {}
    for field in fields(record):
        name, value = field.name, getattr(record, field.name)
        if value is None or name in _NEVER_WRITTEN or (name in _IF_ANY and not value):
            continue
        if name == "polygon":
            value = [[round(float(x), 1), round(float(y), 1)] for x, y in value]
        elif name == "lines":
            value = [to_row(line) if isinstance(line, Line) else _plain(line) for line in value]
        elif name in ("words", "listed", "cells"):
            value = [_plain(part) for part in value]
        elif is_dataclass(value):
            value = _plain(value)
        elif isinstance(value, float):
            value = round(float(value), _DIGITS.get(name, _TIME_DIGITS))
        row[name] = value
    return row
