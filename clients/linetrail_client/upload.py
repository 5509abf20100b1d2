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
    from av import VideoFrame
    from numpy.typing import NDArray
    from PIL.Image import Image

    from linetrail.sources.camera import Camera

    Picture = str | os.PathLike[str] | bytes | NDArray[Any] | Image | VideoFrame

CHUNK_BYTES = 128 << 10
FULL_RANGE = 2  # as FFmpeg numbers it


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


def frame_steps(
    frames: Iterable[tuple[float, Picture]], takes_yuv: bool
) -> Iterator[pb.TrackRequest]:
    for time, picture in frames:
        request = pb.TrackRequest(frame=pb.InputFrame(time=time))
        put_picture(picture, request.frame.picture, takes_yuv)
        yield request
    yield pb.TrackRequest(end=pb.EndOfInput())


def with_gestures(
    steps: Iterator[pb.TrackRequest], gestures: Queue[Gesture]
) -> Iterator[pb.TrackRequest]:
    for step in steps:
        while not gestures.empty():
            yield pb.TrackRequest(gesture=convert.to_message(gestures.get(), pb.Gesture))
        yield step


def put_picture(picture: Picture, message: pb.Picture, takes_yuv: bool = False) -> None:
    """In place, as each message that a picture was passed to would copy it."""
    if isinstance(picture, str | os.PathLike | bytes):
        with ExitStack() as stack:
            message.encoded = open_source(picture, stack).read()
        return
    from numpy import ndarray

    if isinstance(picture, ndarray):
        _put_array(picture, message.raw)
        return
    from av import VideoFrame

    if not isinstance(picture, VideoFrame):
        message.encoded = _encoded(picture)
    elif takes_yuv and _is_yuv420(picture):
        _put_planes(picture, message.raw)
    else:
        _put_array(picture.to_ndarray(format="rgb24"), message.raw)


def _encoded(image: Image) -> bytes:
    from PIL.ImageOps import exif_transpose

    file = io.BytesIO()  # PNG keeps every sort of transparency, and TIFF every other mode
    layout_name = "PNG" if image.mode in ("1", "L", "P", "RGB", "RGBA") else "TIFF"
    exif_transpose(image).save(file, layout_name, compress_level=1, compression="raw")
    return file.getvalue()


def _put_array(array: NDArray[Any], raw: pb.RawPicture) -> None:
    formats = {(): "GREY", (1,): "GREY", (3,): "RGB", (4,): "RGBA"}
    if array.dtype != "uint8" or array.ndim < 2 or array.shape[2:] not in formats:
        raise InputError("an array for a server must be uint8, and grey, RGB or RGBA")
    height, width = array.shape[:2]
    layout = pb.PixelFormat.Value(f"PIXEL_FORMAT_{formats[array.shape[2:]]}")
    if layout == pb.PIXEL_FORMAT_RGB and array.strides[2] < 0:  # a view of BGR: spare the copy
        layout, array = pb.PIXEL_FORMAT_BGR, array[..., ::-1]
    raw.width, raw.height, raw.format, raw.data = width, height, layout, array.tobytes()


def _is_yuv420(frame: VideoFrame) -> bool:
    is_even = frame.width % 2 == frame.height % 2 == 0
    return is_even and frame.format.name in ("yuv420p", "yuvj420p")


def _put_planes(frame: VideoFrame, raw: pb.RawPicture) -> None:
    raw.width, raw.height, raw.format = frame.width, frame.height, pb.PIXEL_FORMAT_YUV420
    raw.matrix = frame.colorspace
    raw.full_range = frame.color_range == FULL_RANGE or frame.format.name == "yuvj420p"
    raw.data = frame.to_ndarray().tobytes()
