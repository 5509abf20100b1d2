"""The files that a library has indexed: how each is recognised, and how they are chosen."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import sqlalchemy as sa

from linetrail.history.contents import content_of
from linetrail.history.schema import files, sightings


def size_and_date(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def file_of(connection: sa.Connection, sighting_id: int) -> Path | None:
    """The video that a sighting is in, if what lies at its path is still what was indexed."""
    owner = sa.select(sightings.c.file_id).where(sightings.c.id == sighting_id).scalar_subquery()
    row = connection.execute(files.select().where(files.c.id == owner)).first()
    if row and os.path.isfile(row.path):
        with suppress(OSError):
            if row.content:
                is_same = content_of(row.path) == row.content
            else:  # indexed by 0.2.0
                is_same = row.fingerprint.startswith(f"{size_and_date(os.stat(row.path))} ")
            return Path(row.path) if is_same else None
    return None


def matching(connection: sa.Connection, globs: Iterable[str]) -> dict[int, str]:
    """The paths, by their files' ids, that any of the globs chooses."""
    paths = {row.id: row.path for row in connection.execute(sa.select(*files.c["id", "path"]))}
    return {number: paths[number] for glob in globs for number in _chosen(paths, glob)}


def _chosen(paths: Mapping[int, str], glob: str) -> list[int]:
    """The file or folder of exactly this name, or else all whose paths end like the glob.

    So `a.mp4` means the one here, if there is one, and `clip [1].mp4` needs no escapes.
    """
    exact = Path(os.path.realpath(os.path.expanduser(glob)))
    name, folder = str(exact), os.path.join(exact, "")
    if named := [n for n, path in paths.items() if path == name or path.startswith(folder)]:
        return named
    ending = name if glob.startswith(("./", "../", "~", "/")) else os.path.join("*", Path(glob))
    patterns = ending, os.path.join(ending, "*")
    return [
        number
        for number, path in paths.items()
        if path.endswith(os.sep + glob) or any(fnmatch(path, pattern) for pattern in patterns)
    ]
