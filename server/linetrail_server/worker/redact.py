"""Makes a copy of the viewer's file, with the lines that its user chose hidden."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from linetrail.errors import InputError, LimitError
from linetrail.events import Detection, Event
from linetrail.export.files import writing
from linetrail.export.formats import MUXERS
from linetrail.options import Limits, Selection
from linetrail.redaction.lives import Lives
from linetrail.redaction.request import Redacted, Redaction
from linetrail.redaction.writing import Files, write_picture, write_video
from linetrail.sources.files import is_playlist_file
from linetrail_server.messages import PART_BYTES, RedactTask
from linetrail_server.worker.link import Link, stopped
from linetrail_server.worker.rows import read_rows
from linetrail_server.worker.upload import Upload


def redact_upload(task: RedactTask, link: Link, limits: Limits) -> Redacted:
    def note_progress(_: float) -> None:
        if link.stopping.is_set():
            raise stopped()
        link.note_progress()

    upload = Upload(link, limits, lambda _: None)
    redaction = Redaction(track_ids=task.track_ids, style=task.style)
    is_video = task.extension in MUXERS
    lives = _lives(read_rows(upload, task.rows_size), is_video)
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder, "upload"), Path(folder, f"copy{task.extension}"), limits=limits)
        _store(upload, files.source, limits)
        if is_video:
            done = write_video(files, lives, redaction, Selection(), note_progress)
        else:
            done = write_picture(files, lives, redaction)
        with files.output.open("rb") as copy:
            while not link.stopping.is_set() and (part := copy.read(PART_BYTES)):
                link.send(part)
    return done


def _lives(rows: Iterable[Event | Detection], is_video: bool) -> Lives:
    if is_video:
        return Lives.of_video(cast("Iterable[Event]", rows))
    match list(rows):
        case [Detection() as detection]:
            return Lives.of_picture(detection)
    raise InputError("a picture needs its one row of lines")


def _store(upload: Upload, path: Path, limits: Limits) -> None:
    with path.open("wb") as file:
        while chunk := upload.read(PART_BYTES):
            if file.write(chunk) and file.tell() > limits.spool_bytes:
                raise LimitError("the file is too large for the server; use `linetrail redact`")
    if is_playlist_file(path):  # which could name any of the server's own videos
        raise InputError("a playlist cannot be redacted here; use `linetrail redact`")
