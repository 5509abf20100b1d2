"""Fields over time, as CSV: a column for each, and a row whenever one changes."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from itertools import groupby
from typing import TextIO

from linetrail.errors import OutputError
from linetrail.events import FieldValue, FrameResult
from linetrail.export.escaping import spreadsheet_cell
from linetrail.export.rows import Result, iso_time
from linetrail.export.writers import Writer

LATEST_CHANGE = 2.0  # seconds after which no earlier change of another field is expected
SIGNED_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*", re.ASCII)  # no formula, so it stays a number


class SeriesWriter(Writer):
    """Changes at one time share a row.

    Without `names`, the columns are known only at the end, so the rows wait until then. A camera's
    times are dates, and its rows go on under the `heading` of an earlier run.
    """

    def __init__(self, file: TextIO, names: Sequence[str], is_camera: bool, heading: str) -> None:
        self._csv = csv.writer(file)
        self._is_camera = is_camera
        self._heading = next(csv.reader([heading])) if heading else None
        self._values = dict.fromkeys(names, "")
        self._has_names = bool(names)
        self._changes: list[FieldValue] = []

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, FieldValue):
            self._values.setdefault(result.name, "")
            self._changes.append(result)
        elif isinstance(result, FrameResult) and self._changes and self._has_names:
            self._write_rows(before=result.time - LATEST_CHANGE)

    def close(self) -> None:
        self._write_rows(before=float("inf"))

    def _write_rows(self, before: float) -> None:
        due = sorted((c for c in self._changes if c.time < before), key=lambda change: change.time)
        self._changes = [change for change in self._changes if change.time >= before]
        heading = ["time", *map(spreadsheet_cell, self._values)]
        if self._heading is None:
            self._csv.writerow(heading)
            self._heading = heading
        if heading != self._heading:
            raise OutputError("the file has other columns than these fields: name another file")
        for time, changes in groupby(due, key=lambda change: change.time):
            for change in changes:
                self._values[change.name] = _cell(change.value or "")
            when = iso_time(change.wall_time) if self._is_camera else round(time, 6)
            self._csv.writerow([when, *self._values.values()])


def _cell(value: str) -> str:
    return value if SIGNED_NUMBER.fullmatch(value) else spreadsheet_cell(value)
