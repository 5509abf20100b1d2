"""Reads what a rectangle that was drawn in the viewer holds."""

from __future__ import annotations

from linetrail.errors import LimitError
from linetrail.events import FieldValue
from linetrail.options import Limits
from linetrail.pipeline.engine import Engine
from linetrail.video import Frame, load_picture
from linetrail_server.messages import PART_BYTES, ReadTask
from linetrail_server.worker.link import Link
from linetrail_server.worker.upload import Upload

MOST_BYTES = 64 << 20


def read_rectangle(task: ReadTask, link: Link, engine: Engine, limits: Limits) -> list[str]:
    """The value of the options' field, if they have one, or else the text of each line."""
    upload, data = Upload(link, limits, lambda _: None), bytearray()
    while chunk := upload.read(PART_BYTES):
        data += chunk
        if len(data) > MOST_BYTES:
            raise LimitError(f"a picture to read can be at most {MOST_BYTES:,} bytes")
    picture = load_picture(bytes(data), limits)
    if not task.options.fields:
        return [line.text for line in engine.detect(picture, task.options).lines if line.text]
    events = engine.stream(task.options).run([Frame.from_bgr(picture, 0, 0.0, 1.0)], lambda: 0)
    return [event.value for event in events if isinstance(event, FieldValue) and event.value]
