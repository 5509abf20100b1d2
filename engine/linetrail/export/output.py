"""One output. A finished one is replaced only by a finished one, and a camera's only grows."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TextIO

from linetrail.errors import OptionError
from linetrail.events import Detection, Summary
from linetrail.export.crops import MANIFEST, CropsDraft, CropWriter
from linetrail.export.escaping import printable
from linetrail.export.files import Draft, Log, is_stream, writing
from linetrail.export.formats import Format
from linetrail.export.rows import Result
from linetrail.export.series import SeriesWriter
from linetrail.export.table import TableWriter
from linetrail.export.writers import (
    CsvWriter,
    JsonLinesWriter,
    MotWriter,
    Writer,
    first_row,
    ready_for_camera,
)

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a CSV file as if it were not Unicode

log = logging.getLogger("linetrail")


class Export:
    """Writes results to a path, or to standard output if that is None. Use it in a `with`.

    Rows go to PATH.partial, which becomes PATH unless an exception or an incomplete summary came.
    With `camera`, they are added to PATH. Nothing is touched before the first result. With
    `all_cues`, subtitles hold all of the text: its regions were chosen for that. `fields` names
    the columns of a series, which can then be written as it comes.
    """

    def __init__(
        self,
        path: Path | None,
        format: Format,
        *,
        live: bool = False,
        camera: bool = False,
        name_sources: bool = False,
        all_cues: bool = False,
        fields: Sequence[str] = (),
    ) -> None:
        if format is Format.CROPS and path is None:
            raise OptionError("crops need a folder to go in: name one with -o")
        self._path = path
        self._format = format
        self._live = live or camera
        self._camera = camera
        self._name_sources = name_sources
        self._all_cues = all_cues
        self._fields = fields
        self._resources = ExitStack()
        self._open: tuple[Writer, TextIO] | None = None
        self._draft: Draft | None = None
        self._lacks_something = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with writing(self._path), ExitStack() as stack:
            if self._draft:
                stack.callback(self._draft.abandon)
            self._resources.close()
            if not (self._path and self._draft) or self._draft.is_direct:
                return
            # One bad input among many does not deny the others their output, if that costs nothing.
            is_enough = self._name_sources and not is_finished(self._path, self._format)
            if failure or (self._lacks_something and not is_enough):
                report_partial(self._path, self._draft)
            else:
                self._draft.finish()

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, Summary) and not result.complete:
            self._lacks_something = True
            if not result.frames and self._open is None:
                return
        with writing(self._path):
            self._open = self._open or self._begin(isinstance(result, Detection))
            writer, file = self._open
            writer.write(source, result)
            file.flush()

    def note_failure(self) -> None:
        """An input has given less than it should, or nothing."""
        self._lacks_something = True

    def _begin(self, of_pictures: bool) -> tuple[Writer, TextIO]:
        file, path = sys.stdout, None
        if self._path:
            file, path = self._open_file(self._path)
            self._resources.enter_context(file)
        self._resources.callback(file.flush)
        writer = self._writer(file, path, of_pictures)
        self._resources.callback(writer.close)
        return writer, file

    def _open_file(self, path: Path) -> tuple[TextIO, Path]:
        is_crops = self._format is Format.CROPS
        if self._camera and (is_crops or not is_stream(path)):
            path = path / MANIFEST if is_crops else path
            if self._format is Format.CSV:
                ready_for_camera(path)
            return Log(path), path
        self._draft = CropsDraft(path) if is_crops else Draft(path)
        return self._draft.path.open("w", encoding="utf-8", newline=""), self._draft.path

    def _writer(self, file: TextIO, path: Path | None, of_pictures: bool) -> Writer:
        earlier = file.tail if isinstance(file, Log) else ""
        match self._format:
            case Format.TABLE:
                return TableWriter(file, self._live, self._camera)
            case Format.JSONL:
                return JsonLinesWriter(file, self._name_sources, self._camera)
            case Format.CSV:
                file.write(BYTE_ORDER_MARK if path and not earlier else "")
                return CsvWriter(file, of_pictures, self._camera, has_heading=bool(earlier))
            case Format.SERIES:
                file.write(BYTE_ORDER_MARK if path and not earlier else "")
                heading = first_row(path) if path and earlier else ""
                return SeriesWriter(file, self._fields, self._camera, heading)
            case Format.CROPS:
                return CropWriter(file, path.parent if path else Path(), self._camera)
        if self._camera:
            return self._camera_writer(file, path, earlier)
        if self._format is Format.MOT:
            return MotWriter(file)
        if self._format is Format.MD:
            from linetrail.export.transcript import TranscriptWriter  # slow to import

            return TranscriptWriter(file)
        from linetrail.export.subtitles import SubtitleWriter

        return SubtitleWriter(file, self._format, self._all_cues)

    def _camera_writer(self, file: TextIO, path: Path | None, earlier: str) -> Writer:
        from linetrail.export import camera_logs

        if self._format is Format.MD:
            return camera_logs.TranscriptLog(file, earlier)
        if self._format is not Format.MOT:
            return camera_logs.CueLog(file, self._format, self._all_cues, earlier)
        if not (path and earlier):
            return camera_logs.MotLog(file, ())
        with path.open(encoding="utf-8", errors="replace") as rows:
            return camera_logs.MotLog(file, rows)


def is_finished(path: Path, format: Format | None = None) -> bool:
    """Whether a run has finished this output. Until then, it has another name."""
    return (path / MANIFEST if format is Format.CROPS else path).is_file()


def report_partial(path: Path, draft: Draft) -> None:
    log.warning("%s", printable(f"{path} was not finished; what there is lies in {draft.path}"))


def save(
    results: Iterable[Result],
    path: str | os.PathLike[str],
    format: Format | str | None = None,
    source: str = "",
    *,
    all_cues: bool = False,
    camera: str | None = None,
) -> None:
    """Write events or detections to a file, in the format of its extension unless one is given.

    With the name of a `camera`, its events are added to the file.
    """
    chosen = Format(format) if format else Format.of(Path(path))
    if chosen is None:
        raise OptionError(f"the extension of {path} names no format")
    with Export(Path(path), chosen, all_cues=all_cues, camera=camera is not None) as export:
        for result in results:
            export.write(camera or source, result)
