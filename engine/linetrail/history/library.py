"""A store as the index of video files. A file's sightings are replaced all or none."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from linetrail.errors import InputError
from linetrail.events import FrameResult, Sighting, Stage, Summary
from linetrail.export.files import writing
from linetrail.history.contents import content_of
from linetrail.history.database import upsert
from linetrail.history.files import size_and_date
from linetrail.history.recipes import ModelPath, recipe_of
from linetrail.history.records import Hit
from linetrail.history.schema import files, sightings
from linetrail.history.sightings import digest, free_ids, put, remove
from linetrail.history.store import Store
from linetrail.history.trimming import give_back_space
from linetrail.options import Options

BATCH = 400  # with two pictures each, under the 999 variables that an old SQLite allows


@dataclass(frozen=True)
class _Video:
    """A file as it is at one moment."""

    id: int
    source: str
    content: str
    fingerprint: str
    dated: float


class _Spool:
    """One file's sightings, which wait on disk until it has been read."""

    def __init__(self, file: IO[bytes], source: str) -> None:
        self.places: list[tuple[float, int]] = []  # when each starts, and where it is spooled
        self._file, self._source = file, source
        self._size = 0, 0

    def see(self, event: object) -> None:
        match event:
            case FrameResult():
                self._size = event.width, event.height
            case Sighting(stage=Stage.END):
                self.places.append((event.start, self._file.tell()))
                hit = Hit(replace(event, wall_time=None), None, self._source, (), *self._size)
                with writing(Path(tempfile.gettempdir())):
                    pickle.dump(hit, self._file)

    def hits(self) -> Iterator[Hit]:
        for _, offset in sorted(self.places):
            self._file.seek(offset)
            yield pickle.load(self._file)


class Library:
    """Indexes the events of runs with `options`. Threads may share it.

    `models` and `reader_model` are those of the `Engine`, if it does not use the defaults.
    """

    def __init__(
        self,
        store: Store,
        options: Options,
        models: ModelPath = None,
        reader_model: ModelPath = None,
    ) -> None:
        self.options = replace(options, read=True, scenes=True)
        self._database = store.database
        self._recipe = recipe_of(options, models, reader_model)

    def has(self, video: str | os.PathLike[str]) -> bool:
        """Whether the file is indexed as it is now, and reading it again would give the same."""
        try:
            found = self._look_at(video)
        except InputError:
            return False
        same = files.c.content == found.content, files.c.fingerprint == found.fingerprint
        with self._database.reading() as connection:
            return bool(
                connection.scalar(sa.select(sa.exists().where(files.c.id == found.id, *same)))
            )

    @contextmanager
    def indexing(self, video: str | os.PathLike[str]) -> Iterator[Callable[[object], None]]:
        """Give it the file's events. They are stored when a complete summary comes.

        If the file turns out to be cut short or damaged, what was read is stored as incomplete.
        """
        found = self._look_at(video)  # before it is read, in case it is still being written
        was_broken_off = False

        def see(event: object) -> None:
            nonlocal was_broken_off
            spool.see(event)
            if isinstance(event, Summary):
                was_broken_off = event.frames > 0 and not event.complete
                if event.complete:
                    self._replace(found, spool, incomplete=False)

        with tempfile.TemporaryFile() as file:
            spool = _Spool(file, found.source)
            try:
                yield see
            except InputError:
                if was_broken_off and os.path.isfile(video):  # and not its disk unplugged
                    self._replace(found, spool, incomplete=True)
                raise

    def _look_at(self, video: str | os.PathLike[str]) -> _Video:
        path = Path(video).resolve()
        try:
            status, content = path.stat(), content_of(path)
        except OSError as error:
            raise InputError(error.strerror) from None
        source = os.fsencode(path).decode(errors="replace")
        fingerprint = f"{size_and_date(status)} {self._recipe}"
        return _Video(_id(path), source, content, fingerprint, status.st_mtime)

    def _replace(self, video: _Video, spool: _Spool, incomplete: bool) -> None:
        """A file with this content that has gone from its place is this one, moved."""
        with self._database.writing() as connection:
            alike = connection.execute(files.select().where(files.c.content == video.content))
            moved = [row.id for row in alike if _has_gone(row.path, row.id)]
            connection.execute(files.delete().where(files.c.id.in_(moved)))
            is_replaced = sightings.c.file_id.in_([video.id, *moved])
            earlier = sa.select(sightings).where(is_replaced).limit(BATCH)
            had_any = False
            while rows := connection.execute(earlier).all():
                remove(connection, rows)
                had_any = True
            numbers = free_ids(connection, video.dated, len(spool.places))
            for number, hit in zip(numbers, spool.hits(), strict=True):
                hit = replace(hit, sighting=replace(hit.sighting, id=number), incomplete=incomplete)
                put(connection, hit, video.dated, video.dated, file_id=video.id)
            columns = {"fingerprint": video.fingerprint, "content": video.content}
            upsert(connection, files, id=video.id, path=video.source, **columns)
        if had_any:
            give_back_space(self._database)


def _id(path: Path) -> int:
    return digest(os.fsencode(path))


def _has_gone(path: str, file_id: int) -> bool:
    """A name that was not UTF-8 is stored otherwise than it was, so it cannot be looked for."""
    return _id(Path(path)) == file_id and not os.path.exists(path)
