"""What is asked of a store, and what it answers. Times here are Unix seconds."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from dataclasses import asdict, dataclass
from enum import StrEnum

from linetrail.errors import OptionError
from linetrail.events import GapReason, Sighting, Stage
from linetrail.export.rows import Row, to_row

LONGEST_QUERY = 200  # characters
PAGE_SIZE, LARGEST_PAGE = 50, 1000
MOST_CAMERAS = MOST_SOURCES = 100
LONGEST_SOURCE = 4096  # characters


class PictureView(StrEnum):
    """The pictures that are kept of a sighting."""

    CROP = "crop"
    SCENE = "scene"


@dataclass(frozen=True)
class Query:
    """Without `text`, everything matches. A hit was in view at some time in [since, until).

    `sources` are globs, which choose among the indexed files.
    """

    text: str = ""
    cameras: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    sources: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.text) > LONGEST_QUERY:
            raise OptionError(f"a query can be at most {LONGEST_QUERY} characters long")
        if len(self.cameras) > MOST_CAMERAS:
            raise OptionError(f"a query can name at most {MOST_CAMERAS} cameras")
        if not all(name.isprintable() for name in self.cameras):
            raise OptionError("that is not a camera's name")
        if len(self.sources) > MOST_SOURCES:
            raise OptionError(f"a query can have at most {MOST_SOURCES} sources")
        if not all(0 < len(glob) <= LONGEST_SOURCE and "\0" not in glob for glob in self.sources):
            raise OptionError("a source is a path, or a glob such as 'holiday/*.mp4'")
        if self.cameras and self.sources:
            raise OptionError("give either cameras or sources, not both")
        times = [time for time in (self.since, self.until) if time is not None]
        if not all(math.isfinite(time) and abs(time) < 1e12 for time in times):
            raise OptionError("since and until are in Unix seconds")
        if times != sorted(set(times)):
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
    incomplete: bool = False  # its file is cut short or damaged, so only part of that was indexed

    @property
    def row(self) -> Row:
        """As `search --format jsonl` and notifications give it."""
        row = to_row(self.sighting)
        if self.camera:
            listed = list(map(asdict, self.sighting.listed))
            return row | {"camera": self.camera, "lists": self.lists, "listed": listed}
        return row | {"source": self.source} | ({"incomplete": True} if self.incomplete else {})

    @property
    def wall_end(self) -> float | None:
        """When a camera's sighting went, if it has."""
        sighting = self.sighting
        if sighting.wall_time is None or sighting.stage is not Stage.END:
            return None
        return sighting.wall_time + sighting.end - sighting.start


@dataclass(frozen=True)
class CameraValue:
    """What one of a camera's fields shows from `wall_time` on. None cannot be read."""

    camera: str
    name: str
    wall_time: float
    value: str | None
    confidence: float

    @property
    def row(self) -> Row:
        rounded = {"wall_time": round(self.wall_time, 3), "confidence": round(self.confidence, 3)}
        return {"type": "field", **asdict(self), **rounded}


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
    """Hits, best first and then newest first.

    Only the first page has the gaps: the longest, newest first. `more_gaps` counts the others.
    """

    hits: tuple[Hit, ...] = ()
    next_page_token: str = ""
    gaps: tuple[CameraGap, ...] = ()
    more_gaps: int = 0
    store_is_empty: bool = False


@dataclass(frozen=True)
class Notice:
    """A step in the life of a camera's sighting. Cursors count the store's notices from 1."""

    cursor: int
    hit: Hit
    repeat: bool = False  # all of its listings were announced a short while ago


def all_hits(
    page_of: Callable[[Query, int, str], Page], query: Query, first: Page | None = None
) -> Generator[Hit, None, None]:
    """Fetches pages as they are needed: a small one first, and then the largest."""
    page = first or page_of(query, PAGE_SIZE, "")
    yield from page.hits
    while page.next_page_token:
        page = page_of(query, LARGEST_PAGE, page.next_page_token)
        yield from page.hits
