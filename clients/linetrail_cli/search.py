"""`linetrail search`"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from linetrail.errors import OptionError
from linetrail.history import reports
from linetrail.history.records import LARGEST_PAGE, PAGE_SIZE, Hit, Page, Query, all_hits
from linetrail.history.times import make_query
from linetrail_api.channel import DEFAULT_ADDRESS
from linetrail_cli.arguments import ACCESS, flag, option
from linetrail_cli.output import complain

SHOWN = PAGE_SIZE  # hits in a table, unless more are asked for

StoreOption = Annotated[
    str | None, option(None, "A library or a store. Default: LINETRAIL_STORE.", "FILE_OR_URL")
]
SourceOption = Annotated[
    list[str] | None, option(None, "Only this file or folder, or 'day*.mp4'. Repeatable.", "GLOB")
]
CameraOption = Annotated[list[str] | None, option(None, "Only this camera. Repeatable.", "NAME")]
SinceOption = Annotated[
    str | None, option(None, "From this time: 2h, yesterday, 14:30, 2026-03-01.", "TIME")
]
UntilOption = Annotated[str | None, option(None, "Up to this time, or through this day.", "TIME")]


class HitFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


VALUE_WRITERS = {
    HitFormat.TABLE: reports.write_values_table,
    HitFormat.JSONL: reports.write_values_jsonl,
    HitFormat.CSV: reports.write_values_csv,
}


@dataclass(frozen=True)
class Searchable:
    """A store, or a server."""

    page: Callable[[Query, int, str], Page]
    video_of: Callable[[Hit], Path | None]


def search(
    text: Annotated[
        str,
        typer.Argument(
            metavar="QUERY", help='Words in any order, or "a phrase". Leave it out to list all.'
        ),
    ] = "",
    store: StoreOption = None,
    server: Annotated[
        str | None, option(None, f"Ask this server. Default: this machine's. {ACCESS}", "HOST:PORT")
    ] = None,
    source: SourceOption = None,
    camera: CameraOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    format: Annotated[
        HitFormat, option(None, "table (default), jsonl or csv.", "NAME")
    ] = HitFormat.TABLE,
    limit: Annotated[
        int | None, option(None, f"The most hits. Default: {SHOWN} in a table, or else all.", "N")
    ] = None,
    clips: Annotated[
        Path | None, option(None, "Cut each hit out of its file, into this folder.", "FOLDER")
    ] = None,
    gaps: Annotated[bool, flag(None, "In a CSV, give each gap a row too.", "--gaps")] = False,
    fields: Annotated[
        bool, flag(None, "List the values of the cameras' fields instead.", "--fields")
    ] = False,
) -> None:
    """Find text in a library of videos, or in what a server's cameras saw."""
    if store and server:
        raise OptionError("give either --store or --server, not both")
    if limit is not None and limit < 1:
        raise OptionError("--limit must be 1 or more")
    if gaps and format is not HitFormat.CSV:
        raise OptionError("--gaps needs --format csv")
    query = make_query(text, camera or (), since, until, source or ())
    location = None if server else store or os.environ.get("LINETRAIL_STORE")
    if fields:
        if not location or text or source or clips or gaps:
            raise OptionError("--fields needs --store, and takes only cameras and times")
        _list_values(location, query, format, limit)
        return
    with _opened(location, server) as searchable:
        first = searchable.page(query, min(limit or PAGE_SIZE, LARGEST_PAGE), "")
        hits = all_hits(searchable.page, query, first)
        shown: Iterable[Hit] = islice(hits, limit or (SHOWN if format is HitFormat.TABLE else None))
        shown = list(shown) if clips else shown
        _write(shown, format, first if gaps else Page())
        _explain(first, query, is_cut_off=format is HitFormat.TABLE and not limit)
        if clips:
            from linetrail_cli.clips import cut_clips

            raise typer.Exit(int(not cut_clips(list(shown), clips, searchable.video_of)))


def _write(hits: Iterable[Hit], format: HitFormat, gaps_of: Page) -> None:
    match format:
        case HitFormat.TABLE:
            reports.write_table(sys.stdout, hits)
        case HitFormat.JSONL:
            reports.write_jsonl(sys.stdout, hits)
        case HitFormat.CSV:
            reports.write_csv(sys.stdout, hits, gaps_of.gaps)
    sys.stdout.flush()


def _explain(first: Page, query: Query, is_cut_off: bool) -> None:
    """Say why there are no more hits than these."""
    if first.store_is_empty:
        complain("nothing was found, because the store is empty")
    elif not first.hits and query.sources:
        complain("nothing was found in files that match --source")
    elif not first.hits:
        complain("nothing was found")
    elif is_cut_off and first.next_page_token:
        complain(f"these are the best {SHOWN} hits; --limit shows more")
    if query.since is not None or query.until is not None or not first.hits:
        for line in reports.describe_gaps(first):
            complain(line)


def _list_values(location: str, query: Query, format: HitFormat, limit: int | None) -> None:
    from linetrail.history.store import Store

    with Store(location) as store:
        values = store.field_values(query.cameras, query.since, query.until)
        VALUE_WRITERS[format](sys.stdout, islice(values, limit))


@contextmanager
def _opened(location: str | None, server: str | None) -> Iterator[Searchable]:
    if location:
        from linetrail.history.store import Store

        with Store(location) as store:
            yield Searchable(store.page, lambda hit: store.video(hit.sighting.id))
    else:
        from linetrail_client import Client, ServerError

        try:
            with Client(server or DEFAULT_ADDRESS) as client:
                yield Searchable(client.search_page, _same_path_here)
        except ServerError as error:
            hint = "" if server else ". To search a library, give --store"
            raise ServerError(f"{error}{hint}", error.code) from None


def _same_path_here(hit: Hit) -> Path | None:
    return Path(hit.source) if hit.source and os.path.isfile(hit.source) else None
