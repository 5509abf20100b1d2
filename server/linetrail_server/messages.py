"""What the front and its workers say to each other.

Each job has a socket for its input and one for its results. The kernel's buffers bound both in
bytes, which gives back-pressure, and a closed socket tells either side that the other has gone.
"""

from __future__ import annotations

import asyncio
import pickle
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from linetrail.errors import InputError
from linetrail.events import GraphCounts
from linetrail.export.formats import Format
from linetrail.options import Limits, Options
from linetrail.redaction.request import Style
from linetrail.sources.camera import Camera
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.refusal import Refusal

LENGTH = struct.Struct("!I")
COMMAND = struct.Struct("!B16s")  # a Command and a stream id, on a worker's control socket
PART_BYTES = 1 << 20
LONGEST_YUV_SIDE = 16_384  # pixels; FFmpeg cannot hold a frame of any shape
LAST_MATRIX = 255  # ITU-T H.273 numbers them in one byte
BYTES_A_PIXEL = {
    pb.PIXEL_FORMAT_GREY: 1,
    pb.PIXEL_FORMAT_YUV420: 1.5,
    pb.PIXEL_FORMAT_RGB: 3,
    pb.PIXEL_FORMAT_BGR: 3,
    pb.PIXEL_FORMAT_RGBA: 4,
}


class Command(IntEnum):
    START = 1  # comes with the job's two sockets
    STOP = 2
    SEND_PREVIEWS = 3
    SEND_NO_PREVIEWS = 4
    START_YIELDING = 5  # as START, but the job gets only the CPU time that cameras leave


@dataclass(frozen=True)
class WorkerSetup:
    models: str | None
    reader_model: str | None
    threads: int
    limits: Limits
    languages: tuple[str, ...]  # that clients may ask for


@dataclass(frozen=True)
class SelfTest:
    """A worker's first report."""

    problem: str | None


@dataclass(frozen=True)
class Pulse:
    """A worker's regular report."""

    stuck_seconds: float  # the longest that any job has been at one step
    seconds: float  # since the last pulse
    cpu_seconds: Mapping[str, float]  # that each job took in that time, by its stream id


@dataclass(frozen=True)
class Released:
    """A job's thread has ended."""

    stream_id: str


@dataclass(frozen=True)
class RawPixels:
    """A `RawPicture` whose size has been checked."""

    width: int
    height: int
    format: int
    matrix: int
    full_range: bool
    data: bytes


def picture_of(picture: pb.Picture) -> bytes | RawPixels:
    if not picture.HasField("raw"):
        return picture.encoded
    raw, data = picture.raw, picture.raw.data
    if raw.format not in BYTES_A_PIXEL:
        raise InputError("a raw picture needs a format")
    if raw.format == pb.PIXEL_FORMAT_YUV420:
        _check_yuv(raw)
    if not data or len(data) != raw.width * raw.height * BYTES_A_PIXEL[raw.format]:
        raise InputError(f"{len(data)} bytes are no raw picture of {raw.width}x{raw.height}")
    return RawPixels(raw.width, raw.height, raw.format, raw.matrix, raw.full_range, data)


def _check_yuv(raw: pb.RawPicture) -> None:
    if raw.width % 2 or raw.height % 2:
        raise InputError("a YUV420 picture needs an even width and height")
    if max(raw.width, raw.height) > LONGEST_YUV_SIDE:
        raise InputError(f"a YUV420 picture of {raw.width}x{raw.height} is too long")
    if raw.matrix > LAST_MATRIX:
        raise InputError(f"{raw.matrix} is not the number of a colour matrix")


@dataclass(frozen=True)
class DetectTask:
    """Followed by the bytes of a `DetectRequest`, which the front never parses or copies."""

    with_preview: bool


@dataclass(frozen=True)
class CameraTask:
    options: Options
    camera: Camera
    stream_id: str  # of the camera's feed, which outlasts its jobs


@dataclass(frozen=True)
class UploadTask:
    """Followed by bytes and `Outage`s, or by `SentFrame`s; by any `Gesture`s; then by `End`."""

    options: Options
    pace: bool


@dataclass(frozen=True)
class FrameTask:
    """Followed by a video's bytes and `End`. The answer is a `Preview` of its frame at `time`."""

    time: float


@dataclass(frozen=True)
class ExportTask:
    """Followed by the bytes of rows in JSON Lines, and `End`. The answer is an `Exported`."""

    format: Format
    source: str
    is_camera: bool


@dataclass(frozen=True)
class RedactTask:
    """Followed by `rows_size` bytes of JSON Lines, the bytes of the file that they are of, and
    `End`. The answer is the copy's bytes, in parts, and a `Redacted`."""

    track_ids: frozenset[int]
    style: Style
    extension: str  # of the copy
    rows_size: int


@dataclass(frozen=True)
class ExcerptTask:
    """The answer is an MP4 of part of an indexed video, in parts, and the time at which it ends."""

    video: Path
    start: float
    end: float


@dataclass(frozen=True)
class ReadTask:
    """Followed by a picture's bytes and `End`. The answer is the texts that the options select."""

    options: Options


Question = FrameTask | ExportTask | RedactTask | ExcerptTask | ReadTask


@dataclass(frozen=True)
class Exported:
    data: bytes
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class SentFrame:
    time: float
    picture: bytes | RawPixels


@dataclass(frozen=True)
class End:
    """All of the input was sent."""


@dataclass(frozen=True)
class Work:
    """What one frame cost."""

    seconds: Mapping[str, float]
    graph: GraphCounts


@dataclass(frozen=True)
class Damage:
    """More packets that could not be decoded."""

    packets: int


@dataclass(frozen=True)
class Preview:
    """A small picture of a frame, for the viewer."""

    frame: int
    jpeg: bytes


@dataclass(frozen=True)
class Done:
    """A job's last message."""

    refusal: Refusal | None


def pack(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body


def pack_in_parts(message: object) -> Iterator[memoryview]:
    """The same bytes as `pack` gives, without a copy of any large picture in the message."""
    pieces: list[bytes] = []
    pickle.dump(message, SimpleNamespace(write=pieces.append), pickle.HIGHEST_PROTOCOL)
    pieces[0] = LENGTH.pack(sum(map(len, pieces))) + pieces[0]
    for piece in pieces:
        for start in range(0, len(piece), PART_BYTES):
            yield memoryview(piece)[start : start + PART_BYTES]


def receive(file: IO[bytes]) -> Any:
    """The next message, or None once the other side has gone."""
    try:
        file.read(LENGTH.size)
        return pickle.load(file)  # reads a large picture straight into its place
    except (EOFError, pickle.UnpicklingError, OSError):
        return None


async def receive_async(reader: asyncio.StreamReader) -> Any:
    """The next message, or None once the other side has gone."""
    try:
        (size,) = LENGTH.unpack(await reader.readexactly(LENGTH.size))
        return pickle.loads(await reader.readexactly(size))
    except (asyncio.IncompleteReadError, ConnectionError):
        return None
