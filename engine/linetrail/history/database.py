"""Connections, transactions and migrations, on SQLite or PostgreSQL."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from linetrail.errors import OptionError, StoreError, StoreUnavailableError
from linetrail.history.schema import VERSION_TABLE, VERSIONS

LOCK_SPACE = 0x6C74  # "lt": the first half of the key of each of our advisory locks
WAIT_SECONDS = 30  # for another writer
POSTGRESQL_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "prepare_threshold": None,  # a search's plan must depend on how common its words are
}


def is_url(location: str) -> bool:
    return "://" in location


class Database:
    """Nothing is opened until it is used. Only `create` lets it make a store that is not there."""

    def __init__(self, location: str | os.PathLike[str], create: bool) -> None:
        location = os.fspath(location)
        self._create = create
        self._is_current = False
        self.path = None if is_url(location) else Path(location).expanduser().absolute()
        if self.path:
            self.name, self.engine = location, _sqlite_engine(self.path, create)
        else:
            self.engine = _postgresql_engine(location)
            self.name = f"the database {self.engine.url.database or ''}".strip()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        self.open()
        with self.plain_errors(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction at a time, among all processes, so cursors rise in commit order."""
        self.open()
        with self.plain_errors(), self._alone() as connection:
            yield connection

    def open(self) -> None:
        """Check the store's version, and bring an older one up to date."""
        if self._is_current:
            return
        if self.path and not self.path.is_file():
            self._make_file(self.path)
        with self.plain_errors():
            with self.engine.connect() as connection:
                version = self._version(connection)
                if self.path and not version:  # neither can be set inside a transaction
                    connection.exec_driver_sql("PRAGMA auto_vacuum = INCREMENTAL")
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            if version != VERSIONS[-1]:
                with self._alone() as connection:
                    _migrate(connection)
        self._is_current = True

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """The driver's own first line, without the statement and its values."""
        try:
            yield
        except DBAPIError as error:
            reason = " ".join(str(error.orig).partition("\n")[0].split())
            is_passing = isinstance(error, sa.exc.OperationalError) or error.connection_invalidated
            kind = StoreUnavailableError if is_passing else StoreError
            raise kind(f"cannot use {self.name}: {reason}") from None
        except sqlite3.Error as error:
            raise StoreUnavailableError(f"cannot use {self.name}: {error}") from None
        except sa.exc.TimeoutError:
            raise StoreUnavailableError(f"cannot use {self.name}: it is too busy") from None

    @contextmanager
    def _alone(self) -> Iterator[sa.Connection]:
        with self.engine.begin() as connection:
            if self.path:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:  # a writer that freezes must not keep the lock
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5s'")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(LOCK_SPACE, 0)))
            yield connection

    def _make_file(self, path: Path) -> None:
        if path.is_dir():
            raise StoreError(f"{self.name} is a folder; a store is a file, such as history.db")
        if not self._create:
            raise StoreError(f"there is no store {self.name}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        except OSError as error:
            raise StoreError(f"cannot create {self.name}: {error.strerror}") from None

    def _version(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if VERSION_TABLE not in tables:
            if not self._create or (self.path and tables):
                raise StoreError(f"{self.name} is not a linetrail store")
            if not self.path and connection.scalar(sa.text("SHOW server_encoding")) != "UTF8":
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


def _sqlite_engine(path: Path, create: bool) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        # Even a reader makes a write-ahead log beside the file, unless it is told of no writer.
        is_locked_in = not (create or os.access(path.parent, os.W_OK))
        is_at_rest = is_locked_in and not os.path.exists(f"{path}-wal")
        connection = sqlite3.connect(
            f"{path.as_uri()}?{'immutable=1' if is_at_rest else 'mode=rw'}",
            WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        connection.execute("PRAGMA synchronous = FULL")  # a commit outlasts a power cut
        connection.execute(f"PRAGMA journal_size_limit = {8 << 20}")
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool)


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
