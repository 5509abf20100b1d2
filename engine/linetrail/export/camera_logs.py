"""A camera's rows in the formats that count from the start of a video, or are written at its end.

Each run counts on from the rows that are there, and writes as it goes.
"""

from __future__ import annotations

import math
import re
import shutil
import tempfile
from collections.abc import Iterable
from typing import IO, TextIO

from linetrail.events import Discard, FrameResult, Track
from linetrail.export.escaping import srt_text, vtt_text
from linetrail.export.formats import Format
from linetrail.export.rows import Result, iso_time
from linetrail.export.text_writer import TextWriter
from linetrail.export.transcript import markdown_of, title_of
from linetrail.export.writers import Writer, mot_row
from linetrail.text.cues import cues_of

TURN_SECONDS = 30.0  # how often text is written, and how long it waits for the rows around it
MEMORY_SECONDS = 600.0  # of earlier text, by which the new is judged
CUE_HEAD = re.compile(r"^(\d+)\r?\n\S+ --> (\d+):(\d\d):(\d\d)[,.](\d{3})", re.MULTILINE)
ROWS_IN_MEMORY = 1 << 16  # bytes, for each open track


class MotLog(Writer):
    """A track's rows are written when it ends, with the camera and the time after each."""

    def __init__(self, file: TextIO, earlier: Iterable[str]) -> None:
        self._file = file
        self._waiting: dict[int, IO[str]] = {}
        self._frames = self._ids = 0
        for row in earlier:
            if match := re.match(r"(\d+),(\d+),", row):
                self._frames = max(self._frames, int(match[1]))
                self._ids = max(self._ids, int(match[2]))

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, FrameResult) and result.lines:
            label = f",{re.sub(r'[^-.:/A-Za-z0-9_]', '_', source)},{iso_time(result.wall_time)}\n"
            for line in result.lines:
                if line.track_id not in self._waiting:
                    rows = tempfile.SpooledTemporaryFile(ROWS_IN_MEMORY, "w+")  # noqa: SIM115
                    self._waiting[line.track_id] = rows
                row = mot_row(result.frame + self._frames, line.track_id + self._ids, line)
                self._waiting[line.track_id].write(row + label)
        elif isinstance(result, Track | Discard) and result.track_id in self._waiting:
            with self._waiting.pop(result.track_id) as ended:
                if isinstance(result, Track):
                    ended.seek(0)
                    shutil.copyfileobj(ended, self._file)

    def close(self) -> None:
        for rows in self._waiting.values():
            rows.close()


class _TextLog(TextWriter):
    """Writes in turns, and holds only the last minutes."""

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._clock_offset = 0.0
        self._last_turn: float | None = None

    def write(self, source: str, result: Result) -> None:
        super().write(source, result)
        now = self._text.time
        if isinstance(result, FrameResult):
            self._clock_offset = (result.wall_time or 0) - result.time
            self._last_turn = now if self._last_turn is None else self._last_turn
        if self._last_turn is not None and now > self._last_turn + TURN_SECONDS:
            self._add(ended_by=self._last_turn)
            self._text.forget_before(self._last_turn - MEMORY_SECONDS)
            self._last_turn = now

    def _write_rest(self) -> None:
        self._add(ended_by=math.inf)

    def _add(self, ended_by: float) -> None:
        raise NotImplementedError


class CueLog(_TextLog):
    """There is no video to play these with, so each cue's first row says where and when it was."""

    def __init__(self, file: TextIO, format: Format, all_cues: bool, earlier: str) -> None:
        super().__init__(file)
        self._is_srt, self._all_cues = format is Format.SRT, all_cues
        self._written: dict[tuple[float, tuple[str, ...]], float] = {}  # when, by start and rows
        heads = [tuple(map(int, head)) for head in CUE_HEAD.findall(earlier)]
        self._number = heads[-1][0] if heads else 0
        self._shift = max((h * 3600 + m * 60 + s + 1 for _, h, m, s, _ in heads), default=0)
        if not self._is_srt and not earlier:
            file.write("WEBVTT\n\n")

    def _add(self, ended_by: float) -> None:
        escape = srt_text if self._is_srt else vtt_text
        for cue in cues_of(self._text.subtitles(self._all_cues).subtitles):
            if cue.end <= ended_by and (cue.start, cue.rows) not in self._written:
                self._written[cue.start, cue.rows] = self._text.time
                self._number += 1
                label = f"[{self._source} {iso_time(cue.start + self._clock_offset)}]"
                times = f"{self._stamp(cue.start)} --> {self._stamp(cue.end)}"
                rows = [str(self._number), times, *map(escape, (label, *cue.rows))]
                self._file.write("\n".join(rows) + "\n\n")
        forgotten = ended_by - 2 * MEMORY_SECONDS
        self._written = {cue: when for cue, when in self._written.items() if when > forgotten}

    def _stamp(self, time: float) -> str:
        """pysubs2 stops at 100 hours, which a camera outlasts."""
        seconds, milliseconds = divmod(int((time + self._shift) * 1000), 1000)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{',' if self._is_srt else '.'}{milliseconds:03}"


class TranscriptLog(_TextLog):
    """A transcript for each run, under the camera's name and the date that its times count from."""

    def __init__(self, file: TextIO, earlier: str) -> None:
        super().__init__(file)
        self._space_above = "\n" if earlier else ""
        self._has_title = False

    def write(self, source: str, result: Result) -> None:
        if not self._has_title and isinstance(result, FrameResult):
            self._has_title = True
            began = iso_time(result.wall_time and result.wall_time - result.time)
            title = title_of(f"{source.rpartition('://')[2]} from {began}")
            self._file.write(self._space_above + title)
        super().write(source, result)

    def _add(self, ended_by: float) -> None:
        self._file.write(markdown_of(self._text.take_pages(ended_by)))
