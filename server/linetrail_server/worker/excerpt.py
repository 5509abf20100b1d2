"""Cuts a few seconds out of an indexed video, in a form that every browser plays."""

from __future__ import annotations

import tempfile
from pathlib import Path

from linetrail.export.files import writing
from linetrail.export.video_copy import copying
from linetrail.options import Limits
from linetrail_server.messages import PART_BYTES, ExcerptTask
from linetrail_server.worker.link import Link, stopped


def send_excerpt(task: ExcerptTask, link: Link, limits: Limits) -> float:
    """Returns the time at which its last frame ends."""
    end = task.start
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "excerpt.mp4")
        with copying(task.video, path, task.start, task.end, limits) as (frames, copy):
            for frame in frames:
                if link.stopping.is_set():
                    raise stopped()
                link.note_progress()
                copy.add(copy.picture_of(frame), frame)
                end = frame.time + frame.duration
        with path.open("rb") as excerpt:
            while part := excerpt.read(PART_BYTES):
                link.send(part)
    return end
