"""What is asked of a store, and what it answers. Times here are Unix seconds."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum

from linetrail.errors import OptionError
from linetrail.events import GapReason, Sighting
from linetrail.export.rows import Row, to_row

LONGEST_QUERY = 200  # characters
PAGE_SIZE, LARGEST_PAGE = 50, 1000
MOST_CAMERAS = 100


class PictureView(StrEnum):
    """The pictures that are kept of a sighting."""

    CROP = "crop"
    SCENE = "scene"


@dataclass(frozen=True)
class Query:
    """Without `text`, everything matches. A hit was in view at some time in [since, until)."""

    text: str = ""
    cameras: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None

    def __post_init__(self) -> None:
        if len(self.text) > LONGEST_QUERY:
            raise OptionError(f"a query can be at most {LONGEST_QUERY} characters long")
        if len(self.cameras) > MOST_CAMERAS:
            raise OptionError(f"a query can name at most {MOST_CAMERAS} cameras")
        if not all(name.isprintable() for name in self.cameras):
            raise OptionError("that is not a camera's name")
        times = [time for time in (self.since, self.until) if time is not None]
        if not all(math.isfinite(time) and abs(time) < 1e12 for time in times):
            raise OptionError("since and until are in Unix seconds")
        if times != sorted(times):
            raise OptionError("until must come after since")


@dataclass(frozen=True)
class Hit:
    """A stored sighting, from a `camera` or from the file `source`. Its id is the store's own.

    `width` and `height` are those of the frame that its polygon lies on.
    """

    sighting: Sighting
    camera: str | None = None
    source: str | None = None
    lists: tuple[str, ...] = ()
    width: int = 0
    height: int = 0
    has_pictures: bool = False
    edits: int = 0  # the characters in which it differs from the query

    @property
    def row(self) -> Row:
        """As `search --format jsonl` and notifications give it."""
        origin: Row = {"camera": self.camera, "lists": self.lists} if self.camera else {}
        return to_row(self.sighting) | (origin or {"source": self.source})


@dataclass(frozen=True)
class CameraGap:
    """A time for which a store cannot say what passed a camera."""

    camera: str
    since: float
    until: float
    reason: GapReason
    frames: int = 0
    ongoing: bool = False


@dataclass(frozen=True)
class Page:
    """Hits, best first and then newest first. Only the first page has the gaps, newest first."""

    hits: tuple[Hit, ...] = ()
    next_page_token: str = ""
    gaps: tuple[CameraGap, ...] = ()


@dataclass(frozen=True)
class Notice:
    """A step in the life of a camera's sighting. Cursors count the store's notices from 1."""

    cursor: int
    hit: Hit
    repeat: bool = False  # of a listed text that was announced a short while ago


def all_hits(
    page_of: Callable[[Query, int, str], Page], query: Query
) -> Generator[Hit, None, None]:
    """Fetches pages as they are needed: a small one first, and then the largest."""
    page = page_of(query, PAGE_SIZE, "")
    yield from page.hits
    while page.next_page_token:
        page = page_of(query, LARGEST_PAGE, page.next_page_token)
        yield from page.hits
