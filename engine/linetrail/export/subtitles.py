"""SRT and WebVTT: the rows that show together become one cue."""

from __future__ import annotations

import logging
import math
from dataclasses import replace
from itertools import pairwise
from typing import TextIO

import pysubs2

from linetrail.events import FrameResult, Track
from linetrail.export.captions import BLINK, Caption
from linetrail.export.escaping import printable, srt_text, vtt_text
from linetrail.export.formats import Format
from linetrail.export.rows import Result
from linetrail.export.subtitle_choice import find_subtitles
from linetrail.export.writers import Writer

log = logging.getLogger("linetrail")


class SubtitleWriter(Writer):
    """Writes at the end, because only the whole video shows which text is its subtitles."""

    def __init__(self, file: TextIO, format: Format) -> None:
        self._file = file
        self._format = format
        self._tracks: list[Track] = []
        self._first: FrameResult | None = None
        self._last_time = 0.0
        self._source = ""

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, FrameResult):
            self._first, self._source = self._first or result, source
            self._last_time = result.time
        elif isinstance(result, Track):
            self._tracks.append(result)

    def close(self) -> None:
        escape = srt_text if self._format is Format.SRT else vtt_text
        subtitles = pysubs2.SSAFile()
        if self._first:
            duration = self._last_time - self._first.time
            captions = find_subtitles(self._tracks, self._first.width, duration)
            for start, end, rows in cues(captions):
                text = r"\N".join(escape(row) for row in rows)
                subtitles.append(
                    pysubs2.SSAEvent(_milliseconds(start), _milliseconds(end), text=text)
                )
        if not subtitles:
            name = printable(self._source or "the video")
            was_read = not self._tracks or any(t.text or t.unread for t in self._tracks)
            hint = "CSV lists all of its text" if was_read else "reading was not turned on"
            log.warning("%s has no subtitles that could be read; %s", name, hint)
        subtitles.to_file(self._file, self._format.value)


def cues(captions: list[Caption]) -> list[tuple[float, float, list[str]]]:
    """A cue for each stretch in which the same rows show. No two cues overlap."""
    captions = _synchronised(captions)
    times = sorted({time for caption in captions for time in (caption.start, caption.end)})
    waiting = sorted(captions, key=lambda caption: -caption.start)
    showing: list[Caption] = []
    found = []
    for start, end in pairwise(times):
        while waiting and waiting[-1].start <= start:
            showing.append(waiting.pop())
        showing = [caption for caption in showing if caption.end > start]
        is_whole = any((caption.start, caption.end) == (start, end) for caption in showing)
        if showing and (is_whole or end - start > BLINK):
            found.append((start, end, [row.text for row in sorted(showing, key=lambda c: c.y)]))
    return found


def _synchronised(captions: list[Caption]) -> list[Caption]:
    """Rows that fade in or out together may be found a frame or two apart."""
    together: list[list[Caption]] = []
    for caption in captions:
        last = together[-1][0] if together else None
        if last and last.is_in_step_with(caption) and not last.is_in_row_of(caption):
            together[-1].append(caption)
        else:
            together.append([caption])
    return [
        replace(caption, start=rows[0].start, end=max(row.end for row in rows))
        for rows in together
        for caption in rows
    ]


def _milliseconds(seconds: float) -> int:
    """Rounding down makes a player show the cue on its first frame, and not after its last."""
    return math.floor(round(seconds * 1000, 2))
