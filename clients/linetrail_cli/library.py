"""`-o LIBRARY.db`, which is an output of another kind: it is added to, file by file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from linetrail.errors import OptionError
from linetrail.history.locations import is_url
from linetrail.options import Options
from linetrail_cli.sources import Source

if TYPE_CHECKING:
    from linetrail.history.library import Library

EXTENSIONS = (".db", ".sqlite", ".sqlite3")


def split_off_library(outputs: list[str] | None) -> tuple[str | None, list[str]]:
    """The library, and the other outputs."""
    names = outputs or []
    found = [name for name in names if is_url(name) or Path(name).suffix.lower() in EXTENSIONS]
    if len(found) > 1:
        raise OptionError("name only one library")
    return next(iter(found), None), [name for name in names if name not in found]


@contextmanager
def open_library(
    location: str | None,
    sources: list[Source],
    options: Options,
    models: Path | None,
    reader_model: str | None,
) -> Iterator[Library | None]:
    if not location:
        yield None
        return
    if any(source.is_camera for source in sources):
        raise OptionError("to store what a camera sees, use `linetrail serve --store`")
    if options.live or any(source.is_stream for source in sources):
        raise OptionError("a library holds whole files, so it takes neither a pipe nor --live")
    from linetrail.history.library import Library
    from linetrail.history.store import Store

    with Store(location, create=True) as store:
        store.database.open()
        yield Library(store, options, models, reader_model)
