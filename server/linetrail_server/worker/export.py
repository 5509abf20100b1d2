"""Writes the rows that the viewer holds in another format, with the command's own exporters."""

from __future__ import annotations

import logging
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from linetrail.continuity.open_tracks import OpenTracks
from linetrail.events import Detection, Summary, TrackStart
from linetrail.export.files import writing
from linetrail.export.output import Export
from linetrail.export.rows import Result
from linetrail.options import Limits
from linetrail_server.messages import Exported, ExportTask
from linetrail_server.worker.link import Link
from linetrail_server.worker.rows import read_rows
from linetrail_server.worker.upload import Upload


def export(task: ExportTask, link: Link, limits: Limits) -> Exported:
    rows = read_rows(Upload(link, limits, lambda _: None))
    with (
        writing(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory() as folder,
        _own_warnings() as warnings,
    ):
        path = Path(folder, "export")
        with Export(path, task.format, camera=task.is_camera) as output:
            for result in _with_every_track_ended(rows):
                output.write(task.source, result)
        return Exported(path.read_bytes() if path.exists() else b"", tuple(warnings))


def _with_every_track_ended(results: Iterable[Result]) -> Iterator[Result]:
    """Summaries are left out, as an incomplete one would keep the output from being finished."""
    tracks = OpenTracks()
    wall_times: dict[int, float | None] = {}
    for result in results:
        if isinstance(result, TrackStart):
            wall_times[result.track_id] = result.wall_time
        if not isinstance(result, Detection):
            tracks.see(result)
        if not isinstance(result, Summary):
            yield result
    for track in tracks.as_last_seen():
        yield replace(track, wall_time=wall_times[track.track_id])


@contextmanager
def _own_warnings() -> Iterator[list[str]]:
    """They quote the video's text, and are for whoever asked rather than for the server's log."""
    thread = threading.get_ident()
    warnings: list[str] = []

    def is_anothers(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            warnings.append(record.getMessage())
        return record.thread != thread

    log = logging.getLogger("linetrail")
    log.addFilter(is_anothers)
    try:
        yield warnings
    finally:
        log.removeFilter(is_anothers)
