"""The output formats, and what each needs from a run."""

from __future__ import annotations

from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from linetrail.errors import OptionError
from linetrail.options import Options

MUXERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}  # of the videos that can be written


def muxer_for(path: Path) -> str:
    return MUXERS[path.suffix.lower()]


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    SRT = "srt"
    VTT = "vtt"
    ASS = "ass"
    MD = "md"
    SERIES = "series"
    MOT = "mot"
    CROPS = "crops"

    @classmethod
    def of(cls, path: Path) -> Format | None:
        """The format that a file's extension stands for."""
        return _BY_EXTENSION.get(path.suffix.lower())

    @property
    def extension(self) -> str:
        odd = {
            Format.TABLE: ".txt",
            Format.MOT: ".txt",
            Format.SERIES: ".series.csv",
            Format.CROPS: "",
        }
        return odd.get(self, f".{self}")

    @property
    def is_made_of_sightings(self) -> bool:
        return self in (Format.SRT, Format.VTT, Format.ASS, Format.MD)

    @property
    def holds_several_sources(self) -> bool:
        return self in (Format.TABLE, Format.JSONL, Format.CSV)

    @property
    def holds_pictures(self) -> bool:
        return self.holds_several_sources or self is Format.CROPS

    def needs(self, options: Options) -> Options:
        """The options, with whatever this format cannot do without turned on."""
        if self is Format.SERIES and not options.fields:
            raise OptionError("a series has a column for each field: name one with --field")
        read = options.read or self.is_made_of_sightings
        return replace(options, read=read, crops=options.crops or self is Format.CROPS)


_BY_EXTENSION = {
    ".txt": Format.TABLE,
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".csv": Format.CSV,
    ".srt": Format.SRT,
    ".vtt": Format.VTT,
    ".ass": Format.ASS,
    ".md": Format.MD,
    ".mot": Format.MOT,
}
