"""The user's own files: a video, or a recorded HLS playlist as the one video that it lists."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import IO, Any, cast
from urllib.parse import unquote

from linetrail.errors import InputError

PLAYLIST_BYTES = 16 << 20  # a week of two-second segments
# A playlist may have been downloaded. It must not get just any file sent to a server.
SEGMENT_EXTENSIONS = {".ts", ".m2ts", ".mts", ".mp4", ".m4s", ".m4v", ".mov", ".fmp4", ".cmfv"}


@dataclass(frozen=True)
class Segment:
    """A segment, or the header that some segments share. `size` is None for all of it."""

    uri: str
    offset: int = 0
    size: int | None = None


def open_file(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb")
    except OSError as error:
        raise InputError(f"cannot be opened: {error.strerror}") from None


def open_recording(path: str | os.PathLike[str]) -> IO[bytes]:
    """A video's bytes. Only here, for a path that the user gave, is a playlist followed."""
    path = Path(path)
    playlist = _playlist_at(path)
    if playlist and playlist.is_variant:
        path = _beside(path, best_variant(playlist))
        if not (playlist := _playlist_at(path)):
            raise InputError(f"the playlist that it names, {path.name}, is missing")
    if not playlist:
        return open_file(path)
    parts: list[Segment | None] = []
    header = None
    for _, needed, segment in segments(playlist):
        if header and needed != header:
            raise InputError("its segments have several MP4 headers; join them with ffmpeg first")
        parts += [needed, segment] if needed != header else [segment]
        header = needed
    return cast(IO[bytes], _Joined([_located(path, part) for part in parts if part]))


def is_playlist_file(path: Path) -> bool:
    return _playlist_at(path) is not None


def listed_files(path: Path) -> set[Path]:
    """The playlists and segments that a playlist names, resolved. Other files name none."""
    try:
        if not (playlist := _playlist_at(path)):
            return set()
        entries = [*playlist.playlists, *playlist.iframe_playlists, *playlist.media]
        entries += [*playlist.segment_map, *playlist.segments]
        return {_beside(path, entry.uri).resolve() for entry in entries if entry.uri}
    except InputError:
        return set()


def parse_playlist(data: bytes) -> Any:
    import m3u8  # slow to import

    try:
        return m3u8.loads(data.decode("utf-8-sig", "replace"))
    except Exception:  # its parser lets all sorts through
        raise InputError("the playlist is damaged") from None


def best_variant(playlist: Any) -> str:
    def quality(variant: Any) -> tuple[tuple[int, int], int]:
        return variant.stream_info.resolution or (0, 0), variant.stream_info.bandwidth or 0

    if not playlist.playlists:
        raise InputError("the playlist lists no video")
    return str(max(playlist.playlists, key=quality).uri)


def segments(playlist: Any) -> list[tuple[int, Segment | None, Segment]]:
    """Each whole segment's number, the header that it needs, and itself."""
    if any(key and key.method != "NONE" for key in playlist.keys):
        raise InputError("the playlist's video is encrypted")
    found, end = [], 0
    for number, segment in enumerate(playlist.segments, playlist.media_sequence or 0):
        if segment.uri and not segment.gap_tag:
            part, header = _segment(segment, end), segment.init_section
            end = part.offset + (part.size or 0)
            found.append((number, _segment(header, 0) if header else None, part))
    return found


def _segment(entry: Any, follows: int) -> Segment:
    if not entry.byterange:
        return Segment(entry.uri)
    size, _, offset = entry.byterange.partition("@")
    if not (size + offset).isdecimal() or not size:
        raise InputError("the playlist is damaged")
    return Segment(entry.uri, int(offset or follows), int(size))


def _playlist_at(path: Path) -> Any:
    if not os.path.isfile(path):  # reading from a pipe would use it up
        return None
    with open_file(path) as file:
        head = file.read(16)
        if not head.removeprefix(b"\xef\xbb\xbf").startswith(b"#EXTM3U"):
            return None
        data = head + file.read(PLAYLIST_BYTES)
        if file.read(1):
            raise InputError(f"a playlist can be at most {PLAYLIST_BYTES:,} bytes")
    return parse_playlist(data) if b"#EXT-X-" in data else None


def _beside(playlist: Path, uri: str) -> Path:
    if "://" in uri:
        raise InputError("the playlist names video on the network; download that beside it")
    literal = playlist.parent / uri  # recorders write file names as they are, and not as URIs
    return literal if os.path.exists(literal) else playlist.parent / unquote(uri.partition("?")[0])


def _located(playlist: Path, part: Segment) -> tuple[Path, int, int]:
    path = _beside(playlist, part.uri)
    if path.suffix.lower() not in SEGMENT_EXTENSIONS:
        raise InputError(f"the playlist names {path.name}, which is no segment of video")
    if not os.path.isfile(path):
        raise InputError(f"its segment {path.name} is missing")
    size = path.stat().st_size - part.offset
    if size < (part.size or 0):
        raise InputError(f"its segment {path.name} is cut short")
    return path, part.offset, size if part.size is None else part.size


class _Joined(io.RawIOBase):
    """Stretches of files, each a (path, offset, size), as one file."""

    def __init__(self, stretches: list[tuple[Path, int, int]]) -> None:
        self._stretches = stretches
        self._starts = list(accumulate((size for *_, size in stretches), initial=0))
        self._position = 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._starts[-1])[whence]
        if position < 0:
            raise ValueError("a position cannot be negative")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        number = bisect_right(self._starts, self._position) - 1
        if number == len(self._stretches):
            return b""
        path, offset, _ = self._stretches[number]
        left = self._starts[number + 1] - self._position
        with path.open("rb", buffering=0) as file:
            file.seek(offset + self._position - self._starts[number])
            data = file.read(left if size < 0 else min(size, left))
        self._position += len(data)
        return data
