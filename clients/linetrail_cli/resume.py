"""Notes which input each output was made from, since names alone would mislead `--resume`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from linetrail.errors import OptionError
from linetrail.history.contents import content_of
from linetrail_cli.sources import Source

ATTRIBUTE = "user.linetrail.source"


def is_made_from(source: Source, output: Path) -> bool:
    """For a finished output. One without a note is taken at its name.

    False if the input has changed since. Another input's output is never written over.
    """
    if not (note := _read_note(output)) or not (own := _note_for(source)):
        return True
    content, _, path = note.partition(b" ")
    own_content, _, own_path = own.partition(b" ")
    if content != own_content and path != own_path:
        raise OptionError(
            f"{output} was made from {os.fsdecode(path)}, and not from {source.name}; "
            "name another output, or leave out --resume to replace it"
        )
    return content == own_content


@contextmanager
def noting(source: Source, outputs: Sequence[Path], resume: bool) -> Iterator[None]:
    """Put a note on each of the outputs that is replaced meanwhile."""
    note = _note_for(source) if outputs else None
    before = list(map(_identity, outputs))
    try:
        yield
    finally:
        for output, earlier in zip(outputs, before, strict=True):
            if note and _identity(output) != earlier:
                _write_note(output, note, resume)


def _note_for(source: Source) -> bytes | None:
    if os.path.isfile(source.location):
        with suppress(OSError):  # reading the video will say why
            path = os.fsencode(os.path.realpath(source.location))
            return content_of(source.location).encode() + b" " + path
    return None


def _identity(output: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = output.stat()
        return status.st_ino, status.st_mtime_ns
    return None


def _write_note(output: Path, note: bytes, resume: bool) -> None:
    """An extended attribute leaves no clutter. Where there are none, `resume` is worth a file."""
    try:
        os.setxattr(output, ATTRIBUTE, note)
    except (AttributeError, OSError):
        if resume or _note_file(output).exists():
            with suppress(OSError):
                _note_file(output).write_bytes(note)


def _read_note(output: Path) -> bytes | None:
    with suppress(AttributeError, OSError):
        return os.getxattr(output, ATTRIBUTE)
    with suppress(OSError):
        return _note_file(output).read_bytes()
    return None


def _note_file(output: Path) -> Path:
    return output.with_name(f".{output.name}.source")
