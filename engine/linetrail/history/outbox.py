"""What destinations are told, in the order in which it was stored, and how far each has come."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from linetrail.history.bodies import news_from_body, to_body
from linetrail.history.database import Database
from linetrail.history.records import CameraValue, Hit
from linetrail.history.schema import cursors, notices

BATCH = 200
HEAD = cursors.c.name == ""


@dataclass(frozen=True)
class Message:
    """A store that is put back to an older copy gives out its cursors again. `made_at` tells
    the messages of one cursor apart."""

    cursor: int
    made_at: float
    news: Hit | CameraValue
    repeat: bool = False


@dataclass(frozen=True)
class Batch:
    missed: int  # messages before these, which the store no longer has
    messages: list[Message]
    reached: int  # the cursor to go on from


@dataclass(frozen=True)
class Progress:
    """The last message that a destination has dealt with, and the sightings that it has heard of
    and that have not ended."""

    token: str  # random, and the destination's own
    cursor: int
    followed: frozenset[int] = frozenset()
    made_at: float | None = field(default=None, compare=False)

    def past(self, message: Message) -> Progress:
        return replace(self, cursor=message.cursor, made_at=message.made_at)


class Outbox:
    """A store's outbox, as those who read it see it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def head(self) -> int:
        with self._database.reading() as connection:
            return head(connection)

    def after(self, cursor: int) -> Batch:
        """The next messages, up to any that are missing."""
        with self._database.reading() as connection:
            newest = head(connection)
            select = sa.select(notices).where(notices.c.cursor.between(cursor + 1, newest))
            rows = connection.execute(select.order_by(notices.c.cursor).limit(BATCH)).all()
        if not rows:
            return Batch(max(newest - cursor, 0), [], max(newest, cursor))
        found = [
            Message(row.cursor, row.made_at, news_from_body(row.body), row.repeat)
            for expected, row in enumerate(rows, rows[0].cursor)
            if row.cursor == expected
        ]
        return Batch(found[0].cursor - cursor - 1, found, found[-1].cursor)

    def progress(self, destination: str, known: Progress | None = None) -> Progress | None:
        """Where to go on from. What the caller knows may be ahead of what could be saved, but it
        counts only if the store still has that message."""
        with self._database.reading() as connection:
            row = connection.execute(cursors.select().where(cursors.c.name == destination)).first()
            if not row:
                return None
            if known and known.token == row.token:
                is_ahead = known.cursor > row.cursor and connection.scalar(sa.select(_has(known)))
                if is_ahead or known.cursor == row.cursor:
                    return known
        return Progress(row.token, row.cursor, frozenset(json.loads(row.followed or "[]")))

    def save(self, destination: str, progress: Progress) -> None:
        """It has no effect if the store has been put back since that message was read."""
        is_behind = (cursors.c.name == destination) & (cursors.c.cursor < progress.cursor)
        values = {"cursor": progress.cursor, "followed": json.dumps(sorted(progress.followed))}
        with self._database.writing() as connection:
            if progress.cursor <= head(connection):
                is_ours = _has(progress) if progress.made_at else sa.true()
                connection.execute(cursors.update().where(is_behind, is_ours), values)


def head(connection: sa.Connection) -> int:
    """The newest message's cursor."""
    return int(connection.execute(sa.select(cursors.c.cursor).where(HEAD)).scalar_one())


def skip_to(connection: sa.Connection, cursor: int) -> bool:
    """Keep a store that was put back from using cursors again. Says whether it was put back."""
    behind = cursors.update().where(HEAD, cursors.c.cursor < cursor)
    return connection.execute(behind.values(cursor=cursor)).rowcount > 0


def append(connection: sa.Connection, news: Hit | CameraValue, repeat: bool = False) -> None:
    cursor = head(connection) + 1
    connection.execute(cursors.update().where(HEAD).values(cursor=cursor))
    values = {"cursor": cursor, "made_at": time.time(), "repeat": repeat, "body": to_body(news)}
    connection.execute(notices.insert(), values)


def subscribe(connection: sa.Connection, destinations: Iterable[str]) -> None:
    """A new destination is owed what comes from now on."""
    for name in set(destinations) - set(connection.scalars(sa.select(cursors.c.name))):
        values = {"name": name, "cursor": head(connection), "token": secrets.token_hex(6)}
        connection.execute(cursors.insert(), values)


def _has(progress: Progress) -> sa.Exists:
    return sa.exists().where(
        notices.c.cursor == progress.cursor, notices.c.made_at == progress.made_at
    )
