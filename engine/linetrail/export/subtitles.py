"""SRT and WebVTT."""

from __future__ import annotations

import logging
import math
from typing import TextIO

import pysubs2

from linetrail.export.escaping import printable, srt_text, vtt_text
from linetrail.export.formats import Format
from linetrail.export.text_writer import TextWriter
from linetrail.text.cue_choice import Choice
from linetrail.text.cues import cues_of

log = logging.getLogger("linetrail")


class SubtitleWriter(TextWriter):
    def __init__(self, file: TextIO, format: Format, all_cues: bool) -> None:
        super().__init__(file)
        self._format = format
        self._all_cues = all_cues

    def _write_rest(self) -> None:
        choice = self._text.subtitles(self._all_cues)
        escape = srt_text if self._format is Format.SRT else vtt_text
        subtitles = pysubs2.SSAFile()
        for cue in cues_of(choice.subtitles):
            times = _milliseconds(cue.start), _milliseconds(cue.end)
            subtitles.append(pysubs2.SSAEvent(*times, text=r"\N".join(map(escape, cue.rows))))
        subtitles.to_file(self._file, self._format.value)
        self._tell_what_is_missing(choice)

    def _tell_what_is_missing(self, choice: Choice) -> None:
        def warn(news: str) -> None:
            log.warning("%s", printable(f"{self._source or 'the video'} {news}"))

        if not choice.subtitles:
            was_read = self._text.was_read
            hint = "CSV lists all of its text" if was_read else "reading was not turned on"
            warn(f"has no subtitles that could be read; {hint}")
        elif unread := self._text.unread_among(choice.subtitles):
            first = min(track.start for track in unread)
            warn(f"has subtitle rows that could not be read ({len(unread)}, from {first:.1f} s)")
        if doubtful := choice.doubtful:
            warn(
                f'has other text that was not taken for subtitles ({len(doubtful)}, such as "'
                f'{doubtful[0].text}"); with --region, all text there is a cue'
            )


def _milliseconds(seconds: float) -> int:
    """Rounding down makes a player show the cue on its first frame, and not after its last."""
    return math.floor(round(seconds * 1000, 2))
