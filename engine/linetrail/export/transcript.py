"""Markdown: each slide, page or card once, under its time."""

from __future__ import annotations

import logging
from pathlib import PurePath
from typing import TextIO

from linetrail.events import Detection
from linetrail.export.escaping import markdown_text, printable
from linetrail.export.rows import Result
from linetrail.export.writers import Writer
from linetrail.text.video_text import VideoText

log = logging.getLogger("linetrail")


class TranscriptWriter(Writer):
    """Writes at the end, because a page is only complete once it has gone."""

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
        pages = self._text.pages()
        parts = [f"# {markdown_text(PurePath(self._source).name) or 'Transcript'}"]
        for page in pages:
            minutes, seconds = divmod(int(page.time), 60)
            time = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
            paragraphs = [markdown_text(paragraph) for paragraph in page.paragraphs]
            if page.is_cue:
                parts.append(f"> {time} {' '.join(paragraphs)}")
            else:
                parts += [f"## {time}", *paragraphs]
        self._file.write("\n\n".join(parts) + "\n")
        if not pages:
            hint = "" if self._text.was_read else "; reading was not turned on"
            name = printable(self._source or "the video")
            log.warning("%s has no text that could be read%s", name, hint)
