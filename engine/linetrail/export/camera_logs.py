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

from linetrail.events import Discard, FrameResult, Sighting, Track
from linetrail.export.formats import Format
from linetrail.export.rows import Result, iso_time
from linetrail.export.subtitles import ESCAPES, ass_file, ass_place
from linetrail.export.text_writer import TextWriter
from linetrail.export.transcript import markdown_of, title_of
from linetrail.export.writers import Writer, mot_row
from linetrail.text.cues import cues_of
from linetrail.text.pages import pages_of

TURN_SECONDS = 30.0  # how often text is written, and how long it waits for the rows around it
CUE_NUMBER = re.compile(r"^(\d+)\r?\n\S+ --> ", re.MULTILINE)
CUE_END = re.compile(r"^(?:\S+ --> |Dialogue: 0,[^,]+,)(\d+):(\d\d):(\d\d)", re.MULTILINE)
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
    """Writes in turns, and holds only what it has not written."""

    def __init__(self, file: TextIO) -> None:
        super().__init__(file)
        self._clock_offset = 0.0
        self._last_turn: float | None = None

    def write(self, source: str, result: Result) -> None:
        super().write(source, result)
        if not isinstance(result, FrameResult):
            return
        self._clock_offset = (result.wall_time or 0) - result.time
        if self._last_turn is None:
            self._last_turn = result.time
        elif result.time > self._last_turn + TURN_SECONDS:
            self._take_turn(ended_by=self._last_turn)
            self._last_turn = result.time

    def _take_turn(self, ended_by: float) -> None:
        self._add([sighting for sighting in self._sightings if sighting.end <= ended_by])
        self._sightings = [sighting for sighting in self._sightings if sighting.end > ended_by]
        self._unsighted = {i: track for i, track in self._unsighted.items() if track.end > ended_by}
        self._unread.clear()

    def _write_rest(self) -> None:
        self._take_turn(ended_by=math.inf)

    def _add(self, sightings: list[Sighting]) -> None:
        raise NotImplementedError


class CueLog(_TextLog):
    """There is no video to play these with, so each cue's first row says where and when it was."""

    def __init__(self, file: TextIO, format: Format, all_cues: bool, earlier: str) -> None:
        super().__init__(file)
        self._format, self._all_cues = format, all_cues
        self._has_heading = bool(earlier)
        self._number = int(numbers[-1]) if (numbers := CUE_NUMBER.findall(earlier)) else 0
        ends = (map(int, clock) for clock in CUE_END.findall(earlier))
        self._shift = max((h * 3600 + m * 60 + s + 1 for h, m, s in ends), default=0)

    def _add(self, sightings: list[Sighting]) -> None:
        if not self._has_heading and self._format is not Format.SRT:
            self._file.write(ass_file(self._size).to_string(self._format.value))
        self._has_heading = True
        for cue in cues_of(s for s in sightings if s.subtitle or self._all_cues):
            self._number += 1
            label = f"[{self._source} {iso_time(cue.start + self._clock_offset)}]"
            rows = list(map(ESCAPES[self._format], (label, *cue.rows)))
            start, end = self._stamp(cue.start), self._stamp(cue.end)
            if self._format is Format.ASS:
                text = ass_place(cue) + r"\N".join(rows)
                self._file.write(f"Dialogue: 0,{start[:-1]},{end[:-1]},Default,,0,0,0,,{text}\n")
            else:
                self._file.write("\n".join([str(self._number), f"{start} --> {end}", *rows, "\n"]))

    def _stamp(self, time: float) -> str:
        """pysubs2 stops at 100 hours, which a camera outlasts."""
        seconds, milliseconds = divmod(int((time + self._shift) * 1000), 1000)
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{',' if self._format is Format.SRT else '.'}{milliseconds:03}"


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

    def _add(self, sightings: list[Sighting]) -> None:
        self._file.write(markdown_of(pages_of(sightings)))
