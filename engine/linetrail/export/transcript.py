"""Markdown: each slide, page or card once, under its time."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import PurePath

from linetrail.export.escaping import markdown_text, printable
from linetrail.export.text_writer import TextWriter
from linetrail.text.pages import Page, Table, pages_of

log = logging.getLogger("linetrail")


class TranscriptWriter(TextWriter):
    def _write_rest(self) -> None:
        pages = pages_of(self._sightings)
        self._file.write(title_of(PurePath(self._source).name) + markdown_of(pages))
        if not pages:
            hint = "" if self._was_read else "; reading was not turned on"
            name = printable(self._source or "the video")
            log.warning("%s has no text that could be read%s", name, hint)


def title_of(name: str) -> str:
    return f"# {markdown_text(name) or 'Transcript'}\n"


def markdown_of(pages: Iterable[Page]) -> str:
    parts = []
    for page in pages:
        minutes, seconds = divmod(int(page.time), 60)
        time = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        paragraphs = [markdown_text(p) if isinstance(p, str) else _table(p) for p in page.parts]
        if page.is_cue:
            parts.append(f"> {time} {' '.join(paragraphs)}")
        else:
            parts += [f"## {time}", *paragraphs]
    return "".join(f"\n{part}\n" for part in parts)


def _table(table: Table) -> str:
    """A Markdown table must have a heading, so its first row is that."""
    first, *rest = ([markdown_text(text) for text in row] for row in table)
    return "\n".join(f"| {' | '.join(row)} |" for row in (first, ["---"] * len(first), *rest))
