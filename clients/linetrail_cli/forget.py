"""`linetrail forget`"""

from __future__ import annotations

import os

from linetrail.errors import InputError, OptionError
from linetrail.export.escaping import printable
from linetrail_cli.search import CameraOption, SinceOption, SourceOption, StoreOption, UntilOption


def forget(
    store: StoreOption = None,
    source: SourceOption = None,
    camera: CameraOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
) -> None:
    """Remove text and pictures from a store for good. `search` lists what would go."""
    from linetrail.history.store import Store

    if not (location := store or os.environ.get("LINETRAIL_STORE")):
        raise OptionError("name the library or the store with --store")
    with Store(location) as opened:
        gone = opened.forget(sources=source or (), cameras=camera or (), since=since, until=until)
    if not (gone.sightings or gone.values or gone.files):
        raise InputError("nothing in the store matches that, so nothing was removed")
    for path in gone.files:
        print(f"forgot {printable(path)}")
    values = f" and {_count(gone.values, 'field value')}" if gone.values else ""
    print(f"removed {_count(gone.sightings, 'sighting')}{values}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
