"""Turns a source into the messages of an upload."""

from __future__ import annotations

import io
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from queue import Queue
from typing import IO, TYPE_CHECKING, Any

from linetrail.errors import InputError
from linetrail.options import Gesture
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from PIL.Image import Image

    from linetrail.sources.camera import Camera

    Picture = str | os.PathLike[str] | bytes | NDArray[Any] | Image

CHUNK_BYTES = 128 << 10


def open_source(source: str | os.PathLike[str] | bytes | IO[bytes], stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        return source
    if source == "-":  # unbuffered: a thread left waiting on the buffer would hold its lock at exit
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    try:
        return stack.enter_context(Path(source).open("rb", buffering=0))
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from None


def file_steps(file: IO[bytes]) -> Iterator[pb.TrackRequest]:
    read = getattr(file, "read1", file.read)  # a live pipe must not wait for a full chunk
    size = 0
    try:
        while chunk := read(CHUNK_BYTES):
            size += len(chunk)
            yield pb.TrackRequest(chunk=chunk)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from None
    yield pb.TrackRequest(end=pb.EndOfInput(byte_count=size))


def excerpt_steps(file: IO[bytes], start: float) -> Iterator[pb.TrackRequest]:
    """A seekable file, less as much as can be left out before the time `start`."""
    from linetrail.sources.excerpt import excerpt

    size = 0
    for item in excerpt(file, start, CHUNK_BYTES):
        if isinstance(item, bytes):
            size += len(item)
            yield pb.TrackRequest(chunk=item)
        else:
            yield pb.TrackRequest(excerpt=convert.to_message(item, pb.Excerpt))
    yield pb.TrackRequest(end=pb.EndOfInput(byte_count=size))


def camera_steps(camera: Camera, stop: threading.Event) -> Iterator[pb.TrackRequest]:
    from linetrail_client.relay import remux

    for item in camera.follow(remux, stop=stop):
        if isinstance(item, bytes):
            yield pb.TrackRequest(chunk=item)
        else:
            yield pb.TrackRequest(interruption=pb.Interruption())


def frame_steps(frames: Iterable[tuple[float, Picture]]) -> Iterator[pb.TrackRequest]:
    for time, picture in frames:
        request = pb.TrackRequest(frame=pb.InputFrame(time=time))
        put_picture(picture, request.frame.picture)
        yield request
    yield pb.TrackRequest(end=pb.EndOfInput())


def with_gestures(
    steps: Iterator[pb.TrackRequest], gestures: Queue[Gesture]
) -> Iterator[pb.TrackRequest]:
    for step in steps:
        while not gestures.empty():
            yield pb.TrackRequest(gesture=convert.to_message(gestures.get(), pb.Gesture))
        yield step


def put_picture(picture: Picture, message: pb.Picture) -> None:
    """In place, as each message that a picture was passed to would copy it."""
    if isinstance(picture, str | os.PathLike | bytes):
        with ExitStack() as stack:
            message.encoded = open_source(picture, stack).read()
        return
    from numpy import ndarray

    if not isinstance(picture, ndarray):
        from PIL.ImageOps import exif_transpose

        file = io.BytesIO()  # PNG keeps every sort of transparency, and TIFF every other mode
        layout_name = "PNG" if picture.mode in ("1", "L", "P", "RGB", "RGBA") else "TIFF"
        exif_transpose(picture).save(file, layout_name, compress_level=1, compression="raw")
        message.encoded = file.getvalue()
        return
    formats = {(): "GREY", (1,): "GREY", (3,): "RGB", (4,): "RGBA"}
    if picture.dtype != "uint8" or picture.ndim < 2 or picture.shape[2:] not in formats:
        raise InputError("an array for a server must be uint8, and grey, RGB or RGBA")
    height, width = picture.shape[:2]
    layout = pb.PixelFormat.Value(f"PIXEL_FORMAT_{formats[picture.shape[2:]]}")
    if layout == pb.PIXEL_FORMAT_RGB and picture.strides[2] < 0:  # a view of BGR: spare the copy
        layout, picture = pb.PIXEL_FORMAT_BGR, picture[..., ::-1]
    raw = message.raw
    raw.width, raw.height, raw.format, raw.data = width, height, layout, picture.tobytes()
