"""What subtitles and transcripts have in common."""

from __future__ import annotations

from typing import TextIO

from linetrail.events import Detection
from linetrail.export.rows import Result
from linetrail.export.writers import Writer
from linetrail.text.video_text import VideoText


class TextWriter(Writer):
    """Gathers a video's text, as only the whole of it shows what is a subtitle or a page."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = VideoText()
        self._source = ""

    def write(self, source: str, result: Result) -> None:
        self._source = source
        if not isinstance(result, Detection):
            self._text.see(result)

    def close(self) -> None:
        self._text.finish()
        self._write_rest()

    def _write_rest(self) -> None:
        raise NotImplementedError
