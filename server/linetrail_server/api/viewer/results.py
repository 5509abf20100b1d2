"""Results as the page takes them."""

from __future__ import annotations

import base64
from typing import Any

from google.protobuf import json_format

from linetrail.events import Event, Line, Track
from linetrail.export.rows import to_row
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb


def message_of(response: pb.TrackResponse | pb.WatchCameraResponse) -> dict[str, Any]:
    """Events go as the rows of `--format jsonl`, so the page can save them as they are."""
    event = convert.from_event(response.event)
    if not event:
        return json_format.MessageToDict(response)
    message: dict[str, Any] = {"row": to_row(event), "crop": crop_of(event)}
    if isinstance(response, pb.WatchCameraResponse) and response.HasField("bookmark"):
        message["bookmark"] = json_format.MessageToDict(response.bookmark)
    return message


def crop_of(result: Event | Line) -> str | None:
    return as_text(result.crop.jpeg) if isinstance(result, Track | Line) and result.crop else None


def as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
