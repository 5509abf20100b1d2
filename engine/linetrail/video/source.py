"""Opens files and byte streams as video, without letting their contents open anything else."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Protocol, cast

import av

from linetrail.errors import InputError, LimitError
from linetrail.options import Limits
from linetrail.video.decoder import Video
from linetrail.video.frame import Frame

VIDEO_FORMATS = (
    "mov,matroska,mpegts,mpeg,flv,live_flv,avi,asf,mxf,ogg,nut,rm,dv,dhav,wtv,ivf,yuv4mpegpipe,"
    "h264,hevc,obu,av1,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe,png_pipe,apng,gif"
)
SOUND_FORMATS = "mp3,wav,flac,aac"  # opened only to be able to say what they are
OPEN_OPTIONS = {
    # Playlists and concat scripts are not listed, and no protocol is: nothing nested can open.
    "format_whitelist": f"{VIDEO_FORMATS},{SOUND_FORMATS}",
    "protocol_whitelist": "none",
    "codec_whitelist": "none",  # probing must not decode, as it would ignore the pixel limit
    "analyzeduration": "100000",  # microseconds; the default holds a live stream back for 5 s
    "fpsprobesize": "0",
    "formatprobesize": "32768",
}
CHUNK_BYTES = 1 << 20
MP4_PREAMBLE = {b"ftyp", b"free", b"skip", b"wide", b"uuid", b"pnot", b"pdin", b"meta"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes:
        """At most `size` bytes, and no bytes only at the end."""


@contextmanager
def open_video(
    source: str | os.PathLike[str] | Readable, limits: Limits | None = None
) -> Iterator[Video]:
    """Open a path or a binary stream. An exception from the stream's `read` reaches the caller
    once the frames before it have been delivered."""
    limits = limits or Limits()
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(open_file(source))
        if isinstance(source, io.IOBase) and source.seekable():
            reader: _Reader = _SeekableReader(source)
        else:
            head, index_is_last = _read_head(source)
            reader = _Reader(source, head)
            if index_is_last:
                spool = stack.enter_context(tempfile.TemporaryFile())
                _spool(head, source, spool, limits.spool_bytes)
                reader = _SeekableReader(spool)
        with reader.own_errors_first():
            try:
                container = av.open(
                    reader, "r", metadata_errors="replace", container_options=OPEN_OPTIONS
                )
            except av.FFmpegError:
                raise InputError(_why_unopenable(reader.start)) from None
            stack.enter_context(container)
            video = _StreamedVideo(container, limits)
        video.reader = reader
        yield video


def open_file(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from None


class _Reader:
    """Shows FFmpeg bytes and nothing else: a file name would let it guess at playlists.

    A failure looks to FFmpeg like the end, so that it hands over the frames that it holds.
    """

    def __init__(self, source: Readable, head: bytes = b"") -> None:
        self.start = b""
        self._source = source
        self._read = getattr(source, "read1", source.read)  # do not wait to fill a buffer
        self._head = io.BytesIO(head)
        self._error: BaseException | None = None

    def read(self, size: int) -> bytes:
        if self._error:
            return b""
        try:
            data = self._head.read(size) or bytes(self._read(size))
        except BaseException as error:
            self._error = error
            return b""
        self.start = self.start or data[:16]
        return data

    @contextmanager
    def own_errors_first(self) -> Iterator[None]:
        """Raise the stream's failure, rather than whatever FFmpeg made of the early end."""
        try:
            yield
        except InputError:
            if not self._error:
                raise
        if isinstance(self._error, OSError):
            raise InputError(f"cannot be read: {self._error.strerror or self._error}")
        if self._error:
            raise self._error


class _SeekableReader(_Reader):
    def seek(self, offset: int, whence: int) -> int:
        try:
            return cast(IO[bytes], self._source).seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # a damaged index points outside the file

    def tell(self) -> int:
        return cast(IO[bytes], self._source).tell()


class _StreamedVideo(Video):
    reader: _Reader

    def __iter__(self) -> Generator[Frame, None, None]:
        with self.reader.own_errors_first():
            yield from super().__iter__()


def _read_head(source: Readable) -> tuple[bytes, bool]:
    """Read past an MP4's first boxes, to learn whether its index follows its frames."""
    head = bytearray()
    box = 0
    while box < CHUNK_BYTES:
        while len(head) < box + 8:
            if not (data := source.read(box + 8 - len(head))):
                return bytes(head), False
            head += data
        size, name = int.from_bytes(head[box : box + 4]), bytes(head[box + 4 : box + 8])
        if name not in MP4_PREAMBLE or size < 8:
            return bytes(head), name == b"mdat"
        box += size
    return bytes(head), True


def _spool(head: bytes, source: Readable, spool: IO[bytes], max_bytes: int) -> None:
    data = head
    while data:
        if spool.tell() + len(data) > max_bytes:
            raise LimitError(
                f"an MP4 with its index at the end can be at most {max_bytes:,} bytes when "
                "streamed; move the index with `ffmpeg -i IN -c copy -movflags +faststart OUT`"
            )
        try:
            spool.write(data)
            spool.flush()
        except OSError as error:
            raise LimitError(
                f"the video does not fit in a temporary file: {error.strerror}"
            ) from None
        data = source.read(CHUNK_BYTES)
    spool.seek(0)


def _why_unopenable(start: bytes) -> str:
    if not start:
        return "it is empty"
    if start[4:8] in MP4_PREAMBLE | {b"mdat", b"moov"}:
        return "this MP4 has no usable index: the recording or the copy did not finish"
    return "it is not video in a format that linetrail reads"
