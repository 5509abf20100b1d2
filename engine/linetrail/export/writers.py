"""The formats that hold a row for each result: JSON Lines, CSV and MOTChallenge."""

from __future__ import annotations

import csv
import json
import tempfile
from typing import Protocol, TextIO

from linetrail.events import Detection, FrameResult, Line, Track
from linetrail.export.escaping import spreadsheet_cell
from linetrail.export.rows import Result, to_json, to_row

LINE_COLUMNS = ("text", "text_confidence", "unread", "confidence")
SHAPE_COLUMNS = ("left", "top", "right", "bottom", "polygon")
TRACK_COLUMNS = ("track_id", "start", "end", "first_frame", "last_frame", "best_frame", "kind")


class Writer(Protocol):
    def write(self, source: str, result: Result) -> None: ...

    def close(self) -> None:
        """Write whatever was held back."""


class JsonLinesWriter(Writer):
    def __init__(self, file: TextIO, name_sources: bool) -> None:
        self._file = file
        self._name_sources = name_sources

    def write(self, source: str, result: Result) -> None:
        row = to_row(result)
        if self._name_sources or isinstance(result, Detection):
            row = {"source": source} | row
        self._file.write(to_json(row) + "\n")

    def close(self) -> None:
        pass


class CsvWriter(Writer):
    """A row for each track, or for each line of a picture."""

    def __init__(self, file: TextIO, of_pictures: bool) -> None:
        columns = ["source", *(() if of_pictures else TRACK_COLUMNS), *LINE_COLUMNS, *SHAPE_COLUMNS]
        self._csv = csv.DictWriter(file, columns, extrasaction="ignore")
        self._csv.writeheader()

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, Track):
            self._write_line(source, result)
        elif isinstance(result, Detection):
            for line in result.lines:
                self._write_line(source, line)

    def close(self) -> None:
        pass

    def _write_line(self, source: str, line: Line | Track) -> None:
        row = to_row(line)
        row |= zip(SHAPE_COLUMNS, (round(edge, 1) for edge in line.box), strict=False)
        row["source"] = spreadsheet_cell(source)
        row["text"] = spreadsheet_cell(line.text or "")
        row["unread"] = "true" if line.unread else ""
        row["polygon"] = json.dumps(row["polygon"])
        self._csv.writerow(row)


class MotWriter(Writer):
    """Counts frames and pixels from 1. Rows wait on disk until their tracks are known to stay."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._waiting = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed by close)
        self._kept: set[int] = set()

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, Track):
            self._kept.add(result.track_id)
        elif isinstance(result, FrameResult):
            for line in result.lines:
                left, top, right, bottom = line.box
                self._waiting.write(
                    f"{result.frame + 1},{line.track_id},{left + 1:.1f},{top + 1:.1f},"
                    f"{right - left:.1f},{bottom - top:.1f},{line.confidence:.3f},-1,-1,-1\n"
                )

    def close(self) -> None:
        with self._waiting as rows:
            rows.seek(0)
            self._file.writelines(row for row in rows if int(row.split(",")[1]) in self._kept)
