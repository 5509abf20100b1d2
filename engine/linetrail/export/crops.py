"""A folder with each line's best straightened view, and a manifest that describes them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TextIO

from linetrail.events import Detection, Line, Track
from linetrail.export.rows import Result, to_json, to_row
from linetrail.export.writers import Writer

MANIFEST = "manifest.jsonl"
CROP_NAME = re.compile(r'"file": "((?:track|line)-\d+\.jpg)"')


def remove_earlier_crops(folder: Path) -> None:
    """Crops that an earlier manifest lists would pass for results of this run."""
    if (folder / MANIFEST).is_file():
        for name in CROP_NAME.findall((folder / MANIFEST).read_text("utf-8", "replace")):
            (folder / name).unlink(missing_ok=True)


class CropWriter(Writer):
    def __init__(self, manifest: TextIO, folder: Path) -> None:
        self._manifest = manifest
        self._folder = folder

    def write(self, source: str, result: Result) -> None:
        if isinstance(result, Track):
            self._save(source, f"track-{result.track_id:05}.jpg", result)
        elif isinstance(result, Detection):
            for number, line in enumerate(result.lines, 1):
                self._save(source, f"line-{number:05}.jpg", line)

    def close(self) -> None:
        pass

    def _save(self, source: str, name: str, line: Line | Track) -> None:
        if line.crop:
            (self._folder / name).write_bytes(line.crop.jpeg)
        row = {"file": name if line.crop else None, "source": source} | to_row(line)
        self._manifest.write(to_json(row) + "\n")
