"""Opens files and byte streams as containers, without letting their contents open anything else."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import IO, Protocol, cast

import av

from linetrail.errors import InputError, LimitError, OutputError
from linetrail.options import Limits
from linetrail.sources.files import open_recording
from linetrail.sources.joins import Splitter, is_transport_stream
from linetrail.sources.recording import Recording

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
# PyAV 18 refuses a tag that is not UTF-8 unless it is told otherwise. 19 has dropped that keyword.
open_with_any_tags: Callable[..., av.container.InputContainer] = (
    partial(av.open, metadata_errors="replace") if av.__version__.startswith("18.") else av.open
)
CHUNK_BYTES = 1 << 20
HEAD_BYTES = 1024  # FFmpeg waits for twice as many before it guesses the format
ASF_HEADER, ASF_PROPERTIES = bytes.fromhex("3026b2758e66cf11"), bytes.fromhex("a1dcab8c47a9cf11")
MP4_PREAMBLE = {b"ftyp", b"free", b"skip", b"wide", b"uuid", b"pnot", b"pdin", b"meta"}


class Readable(Protocol):
    def read(self, size: int, /) -> bytes:
        """At most `size` bytes, and no bytes only at the end."""


@contextmanager
def open_input(source: str | os.PathLike[str] | Readable, limits: Limits) -> Iterator[Input]:
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = stack.enter_context(open_recording(source))
        yield Input(source, limits, stack)


def stated_duration(path: str | os.PathLike[str]) -> float | None:
    """The seconds that a file seems to last, if that can be told at a glance."""
    try:
        with open_recording(path) as file, open_container(_SeekableReader(file)) as container:
            return container.duration / av.time_base if container.duration else None
    except (InputError, av.FFmpegError):
        return None


class Input:
    """The recordings in a file or stream: one, unless several were joined end to end."""

    def __init__(self, source: Readable, limits: Limits, stack: ExitStack) -> None:
        self._limits = limits
        self._splitter: Splitter | None = None
        is_seekable = isinstance(source, io.IOBase) and source.seekable()
        self._reader = _Reader(source)
        with self.own_errors_first():
            self._head, index_is_last = _read_head(self._reader)
            if index_is_last and not is_seekable:
                spool = stack.enter_context(_spooled(self._head, self._reader, limits.spool_bytes))
        if index_is_last and not is_seekable:
            self._reader = _SeekableReader(spool)
        elif not index_is_last and is_transport_stream(self._head):
            self._reader.unread(self._head)
            self._splitter = Splitter(self._reader.read)
        elif is_seekable:
            self._reader = _SeekableReader(source)
            self._reader.seek(-len(self._head), os.SEEK_CUR)
        else:
            self._reader.unread(self._head)
        self._recordings = stack.enter_context(closing(self._open_each()))
        with self.own_errors_first():
            self.first = next(self._recordings)

    def __iter__(self) -> Iterator[Recording]:
        """Read each one to its end before asking for the next."""
        yield self.first
        yield from self._recordings

    @contextmanager
    def own_errors_first(self) -> Iterator[None]:
        """Raise the stream's failure, rather than whatever FFmpeg made of the early end."""
        try:
            yield
        except InputError:
            if not self._reader.error:
                raise
        if isinstance(error := self._reader.error, OSError):
            raise InputError(f"cannot be read: {error.strerror or error}")
        if error:
            raise error

    def _open_each(self) -> Generator[Recording, None, None]:
        while True:
            try:
                container = open_container(self._splitter or self._reader)
            except av.FFmpegError:
                raise InputError(_why_unopenable(self._head)) from None
            with container:
                yield Recording(container, self._limits.frame_pixels, self._lacks_bytes)
            if not (self._splitter and self._splitter.next_recording()):
                return

    def _lacks_bytes(self) -> bool:
        return self._reader.ends_before(_stated_bytes(self._head))


def open_container(reader: Readable) -> av.container.InputContainer:
    return open_with_any_tags(reader, "r", container_options=OPEN_OPTIONS)


class _Reader:
    """Shows FFmpeg bytes and nothing else: a file name would let it guess at playlists.

    A failure looks to FFmpeg like the end, so that it hands over the frames that it holds.
    """

    def __init__(self, source: Readable) -> None:
        self.error: BaseException | None = None
        self._source = source
        # read1 does not wait to fill a buffer.
        self._read: Callable[[int], bytes] = getattr(source, "read1", source.read)
        self._head = io.BytesIO()
        self._count = 0

    def read(self, size: int) -> bytes:
        if (data := self._head.read(size)) or self.error:
            return data
        try:
            data = bytes(self._read(size))
        except BaseException as error:
            self.error = error
        self._count += len(data)
        return data

    def unread(self, head: bytes) -> None:
        self._head = io.BytesIO(head)

    def ends_before(self, size: int) -> bool:
        while self._count < size and self.read(CHUNK_BYTES):
            pass
        return self._count < size


class _SeekableReader(_Reader):
    def seek(self, offset: int, whence: int) -> int:
        try:
            return cast(IO[bytes], self._source).seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # a damaged index points outside the file

    def tell(self) -> int:
        return cast(IO[bytes], self._source).tell()

    def ends_before(self, size: int) -> bool:
        return size > 0 and self.seek(0, os.SEEK_END) < size


def _read_head(source: Readable) -> tuple[bytes, bool]:
    """The first bytes, and whether they show an MP4 whose index follows its frames."""
    head = bytearray()
    box = 0
    while box < CHUNK_BYTES:
        wanted = max(box + 8, HEAD_BYTES)
        while len(head) < wanted and (data := source.read(wanted - len(head))):
            head += data
        size, name = int.from_bytes(head[box : box + 4]), bytes(head[box + 4 : box + 8])
        if name not in MP4_PREAMBLE or size < 8:
            return bytes(head), name == b"mdat"
        box += size
    return bytes(head), True


def _stated_bytes(head: bytes) -> int:
    """Where FFmpeg quietly scales the length of an AVI or ASF file to the bytes that are there."""
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size if size < 0x7FFFFFFF else 0  # one written to a pipe has no size
    if head.startswith(ASF_HEADER) and (at := head.find(ASF_PROPERTIES)) > 0:
        is_broadcast = int.from_bytes(head[at + 88 : at + 89]) & 1
        return 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    return 0


@contextmanager
def _spooled(head: bytes, source: Readable, max_bytes: int) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        with _blaming_the_disk():  # unbuffered, or closing it would fail on a full disk too
            spool = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        data = head
        while data:
            if spool.tell() + len(data) > max_bytes:
                raise LimitError(
                    f"an MP4 with its index at the end can be at most {max_bytes:,} bytes when "
                    "streamed; move the index with `ffmpeg -i IN -c copy -movflags +faststart OUT`"
                )
            with _blaming_the_disk():
                written = spool.write(data)
            data = data[written:] or source.read(CHUNK_BYTES)
        spool.seek(0)
        yield spool


@contextmanager
def _blaming_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"the video does not fit in a temporary file: {error.strerror}") from None


def _why_unopenable(start: bytes) -> str:
    if not start:
        return "it is empty"
    if start[4:8] in MP4_PREAMBLE | {b"mdat", b"moov"}:
        return "this MP4 has no usable index: the recording or the copy did not finish"
    if start.startswith(b"#EXTM3U") and b"#EXT-X-" in start:
        return "it is a playlist, which can be read only by its path, with its segments beside it"
    return "it is not video in a format that linetrail reads"
