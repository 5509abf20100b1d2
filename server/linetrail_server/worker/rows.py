"""Reads back the rows of results that the viewer holds."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from linetrail.errors import InputError, LimitError
from linetrail.events import Detection
from linetrail.export.rows import Result
from linetrail_api.convert import EVENT_TYPES
from linetrail_server.messages import PART_BYTES
from linetrail_server.worker.upload import Upload

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MOST_BYTES = 1 << 30
LONGEST_ROW = 4 << 20


def read_rows(upload: Upload, size: int | None = None) -> Iterator[Result]:
    """Those in the upload's next `size` bytes, or in all of it."""
    return map(_from_row, _lines(upload, MOST_BYTES + 1 if size is None else size))


def _lines(upload: Upload, most: int) -> Iterator[bytes]:
    size, rest = 0, b""
    while size < most and (chunk := upload.read(min(most - size, PART_BYTES))):
        *rows, rest = (rest + chunk).split(b"\n")
        if (size := size + len(chunk)) > MOST_BYTES or len(rest) > LONGEST_ROW:
            raise LimitError("the results are too large; use `linetrail track`")
        yield from rows
    if rest:
        yield rest


def _from_row(line: bytes) -> Result:
    try:
        row = json.loads(line)
        return _adapter(row.get("type")).validate_python(row)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("those are not rows of results") from None


@cache
def _adapter(name: str | None) -> TypeAdapter[Result]:
    from pydantic import TypeAdapter  # slow to import, and most workers never need it

    return TypeAdapter(EVENT_TYPES[name] if name else Detection)
