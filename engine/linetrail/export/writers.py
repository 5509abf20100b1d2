"""The formats that hold a row for each result: JSON Lines, CSV and MOTChallenge."""

from __future__ import annotations

import csv
import json
import tempfile
import time
from pathlib import Path
from typing import Protocol, TextIO

from linetrail.errors import OutputError
from linetrail.events import Detection, FrameResult, Line, Track, TrackedLine
from linetrail.export.escaping import spreadsheet_cell
from linetrail.export.files import replacing
from linetrail.export.rows import Result, iso_time, to_json, to_row

LINE_COLUMNS = ("text", "text_confidence", "unread", "confidence")
SHAPE_COLUMNS = ("left", "top", "right", "bottom", "polygon")
TRACK_COLUMNS = ("track_id", "start", "end", "first_frame", "last_frame", "best_frame", "kind")
VIDEO_COLUMNS = ("source", *TRACK_COLUMNS, *LINE_COLUMNS, *SHAPE_COLUMNS)
CAMERA_COLUMNS = (*VIDEO_COLUMNS, "camera", "wall_time")


class Writer(Protocol):
    def write(self, source: str, result: Result) -> None: ...

    def close(self) -> None:
        """Write whatever was held back."""


class JsonLinesWriter(Writer):
    def __init__(self, file: TextIO, name_sources: bool, is_camera: bool) -> None:
        self._file = file
        self._is_camera = is_camera
        self._name_sources = name_sources

    def write(self, source: str, result: Result) -> None:
        row = to_row(result)
        if self._name_sources or isinstance(result, Detection):
            row = {"source": source} | row
        if self._is_camera:
            row["camera"] = source
            row.setdefault("wall_time", round(time.time(), 3))
        self._file.write(to_json(row) + "\n")

    def close(self) -> None:
        pass


class CsvWriter(Writer):
    """A row for each track, or for each line of a picture."""

    def __init__(self, file: TextIO, of_pictures: bool, is_camera: bool, has_heading: bool) -> None:
        left_out = TRACK_COLUMNS if of_pictures else ()
        columns = [c for c in (CAMERA_COLUMNS if is_camera else VIDEO_COLUMNS) if c not in left_out]
        self._csv = csv.DictWriter(file, columns, extrasaction="ignore")
        if not has_heading:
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
        if isinstance(line, Track) and line.wall_time is not None:
            row["wall_time"] = iso_time(row["wall_time"])
        self._csv.writerow(row | {"camera": row["source"]})


def first_row(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(1 << 16).rstrip("\n")


def ready_for_camera(path: Path) -> None:
    """A CSV file of tracks gains a camera's columns. Any other cannot be added to."""
    if not path.exists():
        return
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        if (heading := file.readline(1000).rstrip().replace('"', "")) in (
            "",
            ",".join(CAMERA_COLUMNS),
        ):
            return
        if heading != ",".join(VIDEO_COLUMNS):
            raise OutputError(f"{path} has other columns than a camera's: name another file")
        rows = list(csv.reader(file))
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8-sig", errors="surrogateescape", newline="") as file,
    ):
        csv.writer(file).writerows([CAMERA_COLUMNS, *([*row, row[0], ""] for row in rows if row)])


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
                self._waiting.write(mot_row(result.frame, line.track_id, line) + "\n")

    def close(self) -> None:
        with self._waiting as rows:
            rows.seek(0)
            self._file.writelines(row for row in rows if int(row.split(",")[1]) in self._kept)


def mot_row(frame: int, track_id: int, line: TrackedLine) -> str:
    left, top, right, bottom = line.box
    box = f"{left + 1:.1f},{top + 1:.1f},{right - left:.1f},{bottom - top:.1f}"
    return f"{frame + 1},{track_id},{box},{line.confidence:.3f},-1,-1,-1"
