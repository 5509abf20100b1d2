"""A store as the index of video files. A file's sightings are replaced all or none."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from linetrail.errors import InputError
from linetrail.events import FrameResult, Sighting, Stage, Summary
from linetrail.export.files import writing
from linetrail.history.database import upsert
from linetrail.history.records import Hit
from linetrail.history.retention import give_back_space
from linetrail.history.schema import files, sightings
from linetrail.history.sightings import digest, free_ids, put, remove
from linetrail.history.store import Store
from linetrail.options import Options

BATCH = 400  # with two pictures each, under the 999 variables that an old SQLite allows
_ONLY_ADD_OUTPUT = ("read", "crops", "scenes")


class Library:
    """Indexes the events of runs with `options`. Threads may share it."""

    def __init__(self, store: Store, options: Options) -> None:
        self.options = replace(options, read=True, scenes=True)
        self._database = store.database
        self._turn = threading.Lock()  # a long file may take longer than SQLite would wait
        usual = Options()
        names = (field.name for field in fields(options) if field.name not in _ONLY_ADD_OUTPUT)
        chosen = {n: getattr(options, n) for n in names if getattr(options, n) != getattr(usual, n)}
        self._choices = f"{digest(ascii(chosen).encode()):x}"

    def has(self, video: str | os.PathLike[str]) -> bool:
        """Whether the file is indexed as it is now, and with the same options."""
        path = Path(video).resolve()
        with self._database.reading() as connection:
            known = connection.scalar(sa.select(files.c.fingerprint).where(files.c.id == _id(path)))
        return path.is_file() and known == self._fingerprint(path.stat())

    @contextmanager
    def indexing(self, video: str | os.PathLike[str]) -> Iterator[Callable[[object], None]]:
        """Give it the file's events. They wait on disk until a complete summary comes."""
        path = Path(video).resolve()
        try:
            status = path.stat()  # from before it is read, in case it is still being written
        except OSError as error:
            raise InputError(error.strerror) from None
        source = os.fsencode(path).decode(errors="replace")
        places: list[tuple[float, int]] = []  # when each sighting starts, and where it is spooled
        size = 0, 0

        def see(event: object) -> None:
            nonlocal size
            match event:
                case FrameResult():
                    size = event.width, event.height
                case Sighting(stage=Stage.END):
                    places.append((event.start, spool.tell()))
                    hit = Hit(replace(event, wall_time=None), None, source, (), *size)
                    with writing(Path(tempfile.gettempdir())):
                        pickle.dump(hit, spool)
                case Summary(complete=True):
                    self._replace(path, source, status, spool, sorted(places))

        with tempfile.TemporaryFile() as spool:
            yield see

    def _replace(
        self,
        path: Path,
        source: str,
        status: os.stat_result,
        spool: IO[bytes],
        places: list[tuple[float, int]],
    ) -> None:
        """A file of this size and date that has gone from its place is this one, moved."""
        file_id, dated = _id(path), status.st_mtime
        fingerprint = self._fingerprint(status)
        with self._turn:
            with self._database.writing() as connection:
                alike = connection.execute(files.select().where(files.c.fingerprint == fingerprint))
                moved = [row.id for row in alike if _has_gone(row.path, row.id)]
                connection.execute(files.delete().where(files.c.id.in_(moved)))
                is_replaced = sightings.c.file_id.in_([file_id, *moved])
                earlier = sa.select(sightings).where(is_replaced).limit(BATCH)
                had_any = False
                while rows := connection.execute(earlier).all():
                    remove(connection, rows)
                    had_any = True
                for number, (_, offset) in zip(
                    free_ids(connection, dated, len(places)), places, strict=True
                ):
                    spool.seek(offset)
                    hit = pickle.load(spool)
                    hit = replace(hit, sighting=replace(hit.sighting, id=number))
                    put(connection, hit, dated, dated, file_id=file_id)
                upsert(connection, files, id=file_id, path=source, fingerprint=fingerprint)
            if had_any:
                give_back_space(self._database)

    def _fingerprint(self, status: os.stat_result) -> str:
        return f"{status.st_size} {status.st_mtime_ns} {self._choices}"


def _id(path: Path) -> int:
    return digest(os.fsencode(path))


def _has_gone(path: str, file_id: int) -> bool:
    """A name that was not UTF-8 is stored otherwise than it was, so it cannot be looked for."""
    return _id(Path(path)) == file_id and not os.path.exists(path)
