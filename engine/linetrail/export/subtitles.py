"""SRT, WebVTT and ASS."""

from __future__ import annotations

import logging
import math
from typing import TextIO

import pysubs2

from linetrail.events import Kind, Sighting, Track
from linetrail.export.escaping import ass_text, printable, srt_text, vtt_text
from linetrail.export.formats import Format
from linetrail.export.text_writer import TextWriter
from linetrail.text.cues import Cue, cues_of
from linetrail.text.grouping import IN_STEP

ESCAPES = {Format.SRT: srt_text, Format.VTT: vtt_text, Format.ASS: ass_text}
LOGO_SECONDS = 30.0  # an overlay that stays longer is nothing to warn about
FONT_SIZE = 1.35  # thicknesses: ASS measures a font with the space between its rows

log = logging.getLogger("linetrail")


class SubtitleWriter(TextWriter):
    def __init__(self, file: TextIO, format: Format, all_cues: bool) -> None:
        super().__init__(file)
        self._format = format
        self._all_cues = all_cues

    def _write_rest(self) -> None:
        cues = cues_of(s for s in self._sightings if s.subtitle or self._all_cues)
        subtitles = ass_file(self._size)
        for cue in cues:
            text = r"\N".join(map(ESCAPES[self._format], cue.rows))
            place = ass_place(cue) if self._format is Format.ASS else ""
            times = self._milliseconds(cue.start), self._milliseconds(cue.end)
            subtitles.append(pysubs2.SSAEvent(*times, text=place + text))
        subtitles.to_file(self._file, self._format.value)
        self._tell_what_is_missing(cues)

    def _milliseconds(self, seconds: float) -> int:
        """Rounding down makes a player show the cue on its first frame, and not after its last.

        ASS has only hundredths, so times that are to survive a conversion are rounded to those.
        """
        step = 10 if self._frame_seconds >= 0.01 or self._format is Format.ASS else 1
        return math.floor(round(seconds * 1000, 2) / step) * step

    def _tell_what_is_missing(self, cues: list[Cue]) -> None:
        def warn(news: str) -> None:
            log.warning("%s", printable(f"{self._source or 'the video'} {news}"))

        lanes = {(round(cue.box[1]), round(cue.box[3]), round(cue.size)) for cue in cues}
        if not cues:
            hint = "CSV lists all of its text" if self._was_read else "reading was not turned on"
            warn(f"has no subtitles that could be read; {hint}")
        elif unread := [t for t in self._unread if any(_is_in_lane(t, *lane) for lane in lanes)]:
            first = min(track.start for track in unread)
            warn(f"has subtitle rows that could not be read ({len(unread)}, from {first:.1f} s)")
        if not self._all_cues and (doubtful := list(filter(_may_be_a_cue, self._sightings))):
            warn(
                f'has other text that was not taken for subtitles ({len(doubtful)}, such as "'
                f'{doubtful[0].text}"); with --region, all text there is a cue'
            )


def ass_file(size: tuple[int, int]) -> pysubs2.SSAFile:
    """An empty one, whose positions are the picture's pixels and whose rows never wrap."""
    subtitles = pysubs2.SSAFile()
    subtitles.info |= {"PlayResX": str(size[0]), "PlayResY": str(size[1]), "WrapStyle": "2"}
    return subtitles


def ass_place(cue: Cue) -> str:
    left, top, right, bottom = cue.box
    middle = f"{(left + right) / 2:.0f},{(top + bottom) / 2:.0f}"
    return rf"{{\an5\pos({middle})\fs{FONT_SIZE * cue.size:.0f}}}"


def _is_in_lane(track: Track, top: int, bottom: int, size: int) -> bool:
    is_there = top < (track.box[1] + track.box[3]) / 2 < bottom and track.thickness > size / 2
    return is_there and track.end - track.start > IN_STEP


def _may_be_a_cue(sighting: Sighting) -> bool:
    is_left_out = sighting.kind is Kind.FIXED and not sighting.subtitle
    has_words = sum(map(str.isalpha, sighting.text)) > sum(map(str.isdigit, sighting.text))
    return is_left_out and has_words and IN_STEP < sighting.end - sighting.start < LOGO_SECONDS
