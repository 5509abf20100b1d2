"""Hits, gaps and fields' values, written out for people and for other programs."""

from __future__ import annotations

import csv
import heapq
import os
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TextIO

from linetrail.events import GapReason
from linetrail.export.escaping import printable, spreadsheet_cell
from linetrail.export.rows import Row, to_json
from linetrail.history.records import CameraGap, CameraValue, Hit, Page

COLUMNS = (
    *("id", "camera", "source", "wall_time", "start", "end"),
    *("text", "confidence", "direction", "matches", "lists"),
    *("wall_end", "edits", "values", "listed", "incomplete", "gap"),
)
VALUE_COLUMNS = "camera", "name", "wall_time", "value", "confidence"


def write_jsonl(file: TextIO, hits: Iterable[Hit]) -> None:
    file.writelines(to_json(hit.row | {"edits": hit.edits}) + "\n" for hit in hits)


def write_csv(
    file: TextIO, hits: Iterable[Hit], gaps: Iterable[CameraGap] = (), zone: tzinfo | None = None
) -> None:
    """Each gap is a row among the hits of its time. Times are local by default."""
    writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
    writer.writeheader()
    gap_rows = sorted(map(_row_of_gap, gaps), key=_age)
    for row in heapq.merge(map(_row_of_hit, hits), gap_rows, key=_age):
        row |= {name: spreadsheet_cell(cell) for name, cell in row.items() if isinstance(cell, str)}
        row |= {name: clock_time(row.get(name), zone) for name in ("wall_time", "wall_end")}
        writer.writerow(row)


def write_table(file: TextIO, hits: Iterable[Hit]) -> None:
    """Where, when and what. A near miss, of the query or of a list, is marked with a tilde."""
    rows = [(printable(hit.camera or _short(hit.source or "")), _when(hit), hit) for hit in hits]
    widths = [max((len(row[:2][i]) for row in rows), default=0) for i in (0, 1)]
    for place, when, hit in rows:
        text = printable(hit.sighting.text + "".join(f"  [{note}]" for note in _notes(hit)))
        file.write(f"{place:{widths[0]}}  {when:>{widths[1]}} {'~' if hit.edits else ' '}{text}\n")


def write_values_jsonl(file: TextIO, values: Iterable[CameraValue]) -> None:
    file.writelines(to_json(value.row) + "\n" for value in values)


def write_values_csv(file: TextIO, values: Iterable[CameraValue]) -> None:
    writer = csv.writer(file)
    writer.writerow(VALUE_COLUMNS)
    for one in values:
        text = one.value or ""
        cell = text if re.fullmatch(r"[-+]?[0-9.,]+", text) else spreadsheet_cell(text)
        row = one.camera, one.name, clock_time(one.wall_time), cell, round(one.confidence, 3)
        writer.writerow(row)


def write_values_table(file: TextIO, values: Iterable[CameraValue]) -> None:
    for one in values:
        shown = "(unreadable)" if one.value is None else one.value
        file.write(printable(f"{one.camera}  {_local(one.wall_time)}  {one.name}  {shown}") + "\n")


def describe_gaps(page: Page) -> Iterator[str]:
    """A line for each camera, with its longest gap."""
    for camera in sorted({gap.camera for gap in page.gaps}):
        own = [gap for gap in page.gaps if gap.camera == camera]
        longest = max(own, key=lambda gap: gap.until - gap.since)
        if longest.ongoing and longest.reason is GapReason.MISSED:
            yield f"the store has no record of a camera {camera}"
            continue
        until = "now" if longest.ongoing else _local(longest.until)
        count = f"at least {len(own)}" if page.more_gaps else len(own)
        others = f", the longest of {count} gaps" if len(own) > 1 else ""
        yield f"camera {camera} has no full record from {_local(longest.since)} to {until}{others}"


def clock_time(wall_time: float | None, zone: tzinfo | None = None) -> str:
    if wall_time is None:
        return ""
    moment = datetime.fromtimestamp(wall_time, UTC).astimezone(zone)
    return moment.isoformat(timespec="milliseconds")


def _age(row: Row) -> float:
    return -float(row.get("wall_time", 0))


def _row_of_hit(hit: Hit) -> Row:
    sighting = hit.sighting
    listed = (f"{one.list}={'~' * one.edits}{one.entry}" for one in sighting.listed)
    return hit.row | {
        "matches": " ".join(sighting.matches),
        "lists": " ".join(hit.lists),
        "wall_end": hit.wall_end,
        "edits": hit.edits,
        "values": "; ".join(f"{name}={value}" for name, value in sighting.values.items()),
        "listed": "; ".join(listed),
        "incomplete": "true" if hit.incomplete else "",
    }


def _row_of_gap(gap: CameraGap) -> Row:
    times = {"wall_time": gap.since, "wall_end": None if gap.ongoing else gap.until}
    return {"camera": gap.camera, "gap": gap.reason.value, **times}


def _notes(hit: Hit) -> Iterator[str]:
    for name in hit.lists:
        closest = next((one for one in hit.sighting.listed if one.list == name), None)
        yield f"{name} ~{closest.entry}" if closest and closest.edits else name
    if hit.incomplete:
        yield "incomplete file"


def _short(path: str) -> str:
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def _when(hit: Hit) -> str:
    start, wall_time = hit.sighting.start, hit.sighting.wall_time
    if wall_time is None:
        return f"{timedelta(seconds=int(start))}.{int(start * 10) % 10}"
    return _local(wall_time)


def _local(wall_time: float) -> str:
    return f"{datetime.fromtimestamp(wall_time):%Y-%m-%d %H:%M:%S}"
