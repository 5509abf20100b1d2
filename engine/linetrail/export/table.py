"""Results for people to read."""

from __future__ import annotations

from datetime import datetime
from typing import TextIO

from linetrail.events import Detection, Gap, Line, Summary, TextReading, Track
from linetrail.export.escaping import printable
from linetrail.export.rows import Result, iso_time
from linetrail.export.writers import Writer

TRACK_ROW = "{:>5}  {:>12}  {:>12}  {:<9}  {}"
CAMERA_ROW = "{:>5}  {:<29}  {:<29}  {:<9}  {}"
LINE_ROW = "{:>5}  {:<21}  {}"
LINE_HEADING = LINE_ROW.format("conf", "left,top,right,bottom", "text")


class TableWriter(Writer):
    """A file's tracks are listed at its end, in order of appearance. Live rows come at once."""

    def __init__(self, file: TextIO, live: bool, is_camera: bool) -> None:
        self._file = file
        self._live = live
        self._is_camera = is_camera
        self._camera = ""
        self._held: list[Track] = []
        self._tracks = 0
        self._has_heading = False

    def write(self, source: str, result: Result) -> None:
        self._camera = source
        match result:
            case Detection(width, height, lines):
                self._print(f"{source}: {width}x{height}, {_count(len(lines), 'line')}")
                if lines:
                    self._print(LINE_HEADING)
                for line in lines:
                    self._print(_describe(line))
            case Track() if self._live:
                self._print_track(result)
            case Track():
                self._held.append(result)
            case TextReading() if self._live:
                self._print_row(
                    result.track_id, self._when(result.time, result.wall_time), "", "", result
                )
            case Gap():
                start = self._when(result.start, result.wall_time)
                span = f"{start} for {result.end - result.start:.2f} s"
                self._print_under(source, f"{'gap':>5}  {span}: {result.reason}")
            case Summary():
                self.close()
                ended = f", until {iso_time(None)}" if self._is_camera else ""
                is_whole = result.complete or self._is_camera
                self._print(f"{source}: {_summarise(result, self._tracks, is_whole)}{ended}")
                self._tracks, self._has_heading = 0, False

    def close(self) -> None:
        held, self._held = self._held, []
        for track in sorted(held, key=lambda track: (track.first_frame, track.box[1])):
            self._print_track(track)

    def _print_track(self, track: Track) -> None:
        ended = track.wall_time and track.wall_time + track.end - track.start
        start, end = self._when(track.start, track.wall_time), self._when(track.end, ended)
        self._print_row(track.track_id, start, end, track.kind, track)
        self._tracks += 1

    def _print_row(
        self, track_id: int, start: str, end: str, kind: str, line: Track | TextReading
    ) -> None:
        layout = CAMERA_ROW if self._is_camera else TRACK_ROW
        if not self._has_heading:
            self._print_under(
                "camera", layout.format("track", "start", "end", "kind", LINE_HEADING)
            )
        self._print_under(self._camera, layout.format(track_id, start, end, kind, _describe(line)))
        self._has_heading = True

    def _print_under(self, camera: str, row: str) -> None:
        width = max(len(self._camera), len("camera"))
        self._print(f"{camera:<{width}}  {row}" if self._is_camera else row)

    def _when(self, seconds: float, wall_time: float | None) -> str:
        if self._is_camera:
            return iso_time(wall_time)
        if wall_time is not None:
            return datetime.fromtimestamp(wall_time).time().isoformat("milliseconds")
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"

    def _print(self, row: str) -> None:
        self._file.write(printable(row).rstrip() + "\n")


def _describe(line: Line | Track | TextReading) -> str:
    is_unread = not isinstance(line, TextReading) and line.unread
    box = ",".join(f"{edge:.0f}" for edge in line.box)
    return LINE_ROW.format(
        f"{line.confidence:.2f}", box, "(unread)" if is_unread else line.text or ""
    )


def _summarise(summary: Summary, tracks: int, is_whole: bool) -> str:
    parts = [f"{_count(tracks, 'track')} in {_count(summary.frames, 'frame')}"]
    if summary.dropped_frames:
        parts.append(_count(summary.dropped_frames, "dropped frame"))
    if summary.damaged_packets:
        parts.append(_count(summary.damaged_packets, "damaged packet"))
    return ", ".join(parts if is_whole else [*parts, "stopped early"])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
