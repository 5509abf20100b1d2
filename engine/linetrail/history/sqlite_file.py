"""A store's SQLite file, which people copy, move and delete while it is in use."""

from __future__ import annotations

import os
import sqlite3
import stat
import threading
from contextlib import closing, suppress
from pathlib import Path, PurePath

import sqlalchemy as sa

from linetrail.errors import StoreError

WAIT_SECONDS = 30  # for another writer
READER_WAIT_SECONDS = 0.05  # writers wait while a checkpoint does, so it gives way to slow readers


class SqliteFile:
    """Hold `turn` to write or to checkpoint: before 3.51.3, SQLite can corrupt its log when one
    connection does the one while another does the other."""

    def __init__(self, name: str, create: bool) -> None:
        self.name, self.path = name, Path(name).expanduser().absolute()
        self.turn = threading.RLock()
        self._uri, self._create = uri_of(self.path), create
        self.engine = sa.create_engine("sqlite://", creator=self._connect, poolclass=sa.QueuePool)
        self._status: os.stat_result | None = None  # as this process left it
        self._logs: dict[Path, os.stat_result | None] = {}  # likewise

    @property
    def is_read_only(self) -> bool:
        return not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK))

    @property
    def has_gone(self) -> bool:
        """Whether the open connections lead to a file that is no longer at the path."""
        return self._status is not None and not _is_same(self._status, _status(self.path))

    @property
    def was_written_by_others(self) -> bool:
        now = _status(self.path)
        return bool(self._status and now and now.st_mtime_ns != self._status.st_mtime_ns)

    def make_if_absent(self) -> None:
        if self.path.is_file():
            return
        if self.path.is_dir():
            raise StoreError(f"{self.name} is a folder; a store is a file, such as history.db")
        if not self._create:
            raise StoreError(f"there is no store {self.name}")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch(0o600)  # SQLite gives its logs the same permissions
        except OSError as error:
            raise StoreError(f"cannot create {self.name}: {error.strerror}") from None

    def close_to_others(self) -> None:
        for path in (self.path, *self._log_paths()):
            with suppress(OSError):  # absent, or another user's
                path.chmod(path.stat().st_mode & ~stat.S_IRWXO)

    def note_status(self) -> None:
        self._status = _status(self.path)
        self._logs = {path: _status(path) for path in self._log_paths()}

    def checkpoint(self) -> None:
        """Empty the write-ahead log into the file, so that the file alone is the whole store."""
        with suppress(sa.exc.DBAPIError), self.engine.connect() as connection:  # on a full disk
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {READER_WAIT_SECONDS * 1000:.0f}")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

    def let_go(self) -> None:
        """Leave a file that has gone. Its logs would corrupt the next one at this path."""
        self.checkpoint()
        self.engine.dispose()
        for path, status in self._logs.items():
            if status and _is_same(status, _status(path)):
                with suppress(OSError):
                    path.unlink()
        self._status = None

    def copy_to(self, path: Path) -> None:
        with closing(self._connect()) as source, closing(sqlite3.connect(path)) as copy:
            source.backup(copy)

    def _log_paths(self) -> list[Path]:
        return [Path(f"{self.path.resolve()}-{ending}") for ending in ("wal", "shm")]

    def _connect(self) -> sqlite3.Connection:
        # Even a reader makes a write-ahead log beside the file, unless it is told of no writer.
        is_locked_in = not (self._create or os.access(self.path.parent, os.W_OK))
        is_at_rest = is_locked_in and not self._log_paths()[0].exists()
        connection = sqlite3.connect(
            f"{self._uri}?{'immutable=1' if is_at_rest else 'mode=rw'}",
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        connection.execute("PRAGMA synchronous = FULL")  # a commit outlasts a power cut
        connection.execute("PRAGMA secure_delete = ON")  # what is forgotten is overwritten
        return connection


def uri_of(path: PurePath) -> str:
    if path.drive.startswith("\\\\"):
        raise StoreError(f"{path} is on a network share; a store needs a local disk, or PostgreSQL")
    return Path(path).as_uri()


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def _is_same(known: os.stat_result, found: os.stat_result | None) -> bool:
    return found is not None and os.path.samestat(known, found)
