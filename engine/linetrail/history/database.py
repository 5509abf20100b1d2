"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

from __future__ import annotations

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from linetrail.errors import OptionError, StoreError, StoreUnavailableError
from linetrail.history.locations import is_url
from linetrail.history.schema import VERSION_TABLE, VERSIONS
from linetrail.history.sqlite_file import SqliteFile

LOCK_SPACE = 0x6C74  # "lt": the first half of the key of each of our advisory locks
POSTGRESQL_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "prepare_threshold": None,  # a search's plan must depend on how common its words are
}
# SQLSTATE classes: bad data, a broken constraint, a value past a limit, and a trigger's objection.
REFUSAL_CLASSES = ("22", "23", "54", "P0")


class RefusedError(StoreError):
    """The database works, but will not take these values."""


class Database:
    """Nothing is opened until it is used. Only `create` lets it make a store that is not there.

    If its file is moved, replaced or deleted, it calls `on_loss` and goes on with the same path.
    """

    def __init__(self, location: str | os.PathLike[str], create: bool) -> None:
        location = os.fspath(location)
        self.on_loss: Callable[[], None] = lambda: None
        self._create = create
        self._is_current = self._is_a_copy = False
        self._resources = ExitStack()
        self._file = None if is_url(location) else SqliteFile(location, create)
        self.path = self._file.path if self._file else None
        self.engine = self._file.engine if self._file else _postgresql_engine(location)
        database = self.engine.url.database or ""
        self.name = location if self._file else f"the database {database}".strip()

    def close(self) -> None:
        self.engine.dispose()
        self._resources.close()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        self.open()
        with self.plain_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction at a time, among all processes, so cursors rise in commit order."""
        with self._turn(), self.plain_errors(), self._alone() as connection:
            yield connection

    @contextmanager
    def tidying(self) -> Iterator[sa.Connection]:
        """For statements that cannot run in a transaction."""
        with self._turn(), self.plain_errors(), self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    def open(self) -> None:
        """Check the store's version, and bring an older one up to date."""
        if self._file and (self._file.has_gone or not self._is_current):
            with self._file.turn, self.plain_errors():
                self._open_file(self._file)
        elif not self._is_current:
            with self.plain_errors():
                self._bring_up_to_date(self._version())
        self._is_current = True

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """The driver's own first line, without the statement and its values."""
        try:
            yield
        except DBAPIError as error:
            self._is_current = False  # an older copy may have been put in its place
            reason = " ".join(str(error.orig).partition("\n")[0].split())
            raise _kind_of(error)(f"cannot use {self.name}: {reason}") from None
        except sqlite3.Error as error:
            raise StoreUnavailableError(f"cannot use {self.name}: {error}") from None
        except sa.exc.TimeoutError:
            raise StoreUnavailableError(f"cannot use {self.name}: it is too busy") from None

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not (file := self._file):
            self.open()
            yield
            return
        with file.turn:
            if file.was_written_by_others and not file.has_gone:
                self.engine.dispose()  # if a copy was written over it, SQLite's caches are wrong
                self._is_current = False
            self.open()
            if self._is_a_copy:
                raise StoreError(f"{self.name} cannot be written")
            yield
            file.checkpoint()
            if file.has_gone:
                raise StoreUnavailableError(f"{self.name} went away while it was being written")
            file.note_status()

    @contextmanager
    def _alone(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:  # a writer that freezes must not keep the lock
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5s'")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(LOCK_SPACE, 0)))
            yield connection

    def _open_file(self, file: SqliteFile) -> None:
        if file.has_gone:
            self._is_current = False
            file.let_go()
            self.on_loss()
        file.make_if_absent()
        version = self._version()
        if version != VERSIONS[-1] and file.is_read_only and not self._create:
            file = self._use_a_copy(file)
        if self._create:
            with self.engine.connect() as connection:  # neither can be set inside a transaction
                if not version:
                    connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if version != VERSIONS[-1]:
            file.close_to_others()
            self._bring_up_to_date(version)
            file.checkpoint()
        file.note_status()

    def _use_a_copy(self, file: SqliteFile) -> SqliteFile:
        """An older store on read-only media can be brought up to date only elsewhere."""
        path = Path(self._resources.enter_context(tempfile.TemporaryDirectory()), "copy.db")
        file.copy_to(path)
        self.engine.dispose()
        self._file, self._is_a_copy = SqliteFile(str(path), create=False), True
        self.engine = self._file.engine
        return self._file

    def _bring_up_to_date(self, version: str | None) -> None:
        if version != VERSIONS[-1]:
            with self._alone() as connection:
                _migrate(connection)

    def _version(self) -> str | None:
        with self.engine.connect() as connection:
            tables = sa.inspect(connection).get_table_names()
            if VERSION_TABLE not in tables:
                if not self._create or (self._file and tables):
                    raise StoreError(f"{self.name} is not a linetrail store")
                if not self._file and connection.scalar(sa.text("SHOW server_encoding")) != "UTF8":
                    raise StoreError(f"{self.name} must be created with ENCODING 'UTF8'")
                return None
            version: str = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
        if version not in VERSIONS:
            raise StoreError(
                f"{self.name} was written by a newer linetrail (its schema is {version}, and this "
                f"one knows up to {VERSIONS[-1]}); upgrade linetrail to use it"
            )
        return version


def upsert(connection: sa.Connection, table: sa.Table, **values: Any) -> None:
    """Insert a row, or set these columns of the row with the same key."""
    statement = insert_into(connection, table).values(values)
    connection.execute(
        statement.on_conflict_do_update(index_elements=table.primary_key, set_=values)
    )


def insert_into(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that has the `on_conflict` clauses."""
    return sqlite.insert(table) if is_sqlite(connection) else postgresql.insert(table)


def is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def _kind_of(error: DBAPIError) -> type[StoreError]:
    state = getattr(error.orig, "sqlstate", None) or ""
    if isinstance(error, sa.exc.IntegrityError | sa.exc.DataError) or state[:2] in REFUSAL_CLASSES:
        return RefusedError
    is_passing = isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
    return StoreUnavailableError if is_passing else StoreError


def _postgresql_engine(location: str) -> sa.Engine:
    try:
        url = sa.make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or "@" in str(url.host):
        raise OptionError(
            "a store is a file, or postgresql://USER:PASSWORD@HOST/DATABASE, "
            "with %40 for an @ in the password"
        )
    options = {key: value for key, value in POSTGRESQL_OPTIONS.items() if key not in url.query}
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"), connect_args=options, pool_pre_ping=True
        )
    except ImportError:
        raise StoreError("PostgreSQL needs: pip install 'linetrail[postgresql]'") from None


def _migrate(connection: sa.Connection) -> None:
    from alembic import command  # slow to import, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    scripts = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", scripts.replace("%", "%%"))
    command.upgrade(config, "head")
