"""A store, as those who search it see it."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from linetrail.errors import OptionError
from linetrail.history import files, gaps, values
from linetrail.history.bodies import from_body
from linetrail.history.database import Database
from linetrail.history.forgetting import Forgotten, forget
from linetrail.history.outbox import Outbox
from linetrail.history.records import (
    LARGEST_PAGE,
    PAGE_SIZE,
    CameraValue,
    Hit,
    Page,
    PictureView,
    Query,
    all_hits,
)
from linetrail.history.schema import pictures, sightings
from linetrail.history.scope import LAST_ID
from linetrail.history.search import find
from linetrail.history.timeline import Timeline, timeline
from linetrail.history.times import When, make_query


class Store:
    """A SQLite file, or a `postgresql://` URL. Threads may share it.

    It is opened at its first use, and made if it is not there and `create` is set.
    """

    def __init__(self, location: str | os.PathLike[str], create: bool = False) -> None:
        self.database = Database(location, create)
        self.outbox = Outbox(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def search(
        self,
        text: str = "",
        cameras: str | Iterable[str] = (),
        since: When = None,
        until: When = None,
        sources: str | Iterable[str] = (),
    ) -> Generator[Hit, None, None]:
        """Every hit, best first. A time is Unix seconds, a datetime, or text such as `2h`."""
        return all_hits(self.page, make_query(text, cameras, since, until, sources))

    def page(self, query: Query, size: int = PAGE_SIZE, token: str = "") -> Page:
        if size < 0:
            raise OptionError("a page's size cannot be negative")
        with self.database.reading() as connection:
            hits, next_token = find(connection, query, min(size or PAGE_SIZE, LARGEST_PAGE), token)
            unwatched, more_gaps = ([], 0) if token else gaps.longest(connection, query)
            is_empty = not hits and not connection.scalar(sa.select(sightings.c.id).limit(1))
        return Page(tuple(hits), next_token, tuple(unwatched), more_gaps, is_empty)

    def timeline(self, query: Query, steps: int) -> Timeline:
        with self.database.reading() as connection:
            return timeline(connection, query, steps)

    def field_values(
        self, cameras: str | Iterable[str] = (), since: When = None, until: When = None
    ) -> Iterator[CameraValue]:
        """Each change of the cameras' fields in that time, oldest first."""
        return values.oldest_first(self.database, make_query("", cameras, since, until))

    def forget(
        self,
        *,
        sources: str | Iterable[str] = (),
        cameras: str | Iterable[str] = (),
        since: When = None,
        until: When = None,
    ) -> Forgotten:
        """Remove for good what `search` lists for these, and the cameras' values in that time."""
        return forget(self.database, make_query("", cameras, since, until, sources))

    def video(self, sighting_id: int) -> Path | None:
        """The file that a hit is in, if that is still as it was when it was indexed."""
        with self.database.reading() as connection:
            return files.file_of(connection, min(sighting_id, LAST_ID))

    def hit(self, sighting_id: int) -> Hit | None:
        with self.database.reading() as connection:
            body = connection.scalar(sa.select(sightings.c.body).where(_is(sighting_id)))
        return from_body(body) if body else None

    def picture(self, sighting_id: int, view: PictureView | str = PictureView.CROP) -> bytes | None:
        """The bytes of a JPEG file, if there is one."""
        column = (
            sightings.c.scene_id if PictureView(view) is PictureView.SCENE else sightings.c.crop_id
        )
        wanted = sa.select(column).where(_is(sighting_id))
        with self.database.reading() as connection:
            select = sa.select(pictures.c.jpeg).where(pictures.c.id == wanted.scalar_subquery())
            jpeg: bytes | None = connection.scalar(select)
        return jpeg


def search(
    text: str,
    store: str | os.PathLike[str],
    cameras: str | Iterable[str] = (),
    since: When = None,
    until: When = None,
    sources: str | Iterable[str] = (),
) -> Generator[Hit, None, None]:
    """Find text in a library, or in a server's store. See `Store.search`."""
    with Store(store) as opened:
        yield from opened.search(text, cameras, since, until, sources)


def _is(sighting_id: int) -> sa.ColumnElement[bool]:
    return sightings.c.id == min(sighting_id, LAST_ID)
