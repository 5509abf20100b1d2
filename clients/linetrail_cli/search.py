"""`linetrail search`"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import islice
from typing import Annotated

import typer

from linetrail.errors import OptionError
from linetrail.history.records import Page, Query, all_hits
from linetrail.history.reports import describe_gaps, write_csv, write_jsonl, write_table
from linetrail.history.times import make_query
from linetrail_api.channel import DEFAULT_ADDRESS
from linetrail_cli.arguments import ACCESS, option
from linetrail_cli.output import complain

SHOWN = 50  # hits in a table, unless more are asked for

Pages = Callable[[Query, int, str], Page]


class HitFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"


WRITERS = {HitFormat.TABLE: write_table, HitFormat.JSONL: write_jsonl, HitFormat.CSV: write_csv}


def search(
    text: Annotated[
        str, typer.Argument(metavar="QUERY", help="Words or a number. Leave it out to list all.")
    ] = "",
    store: Annotated[
        str | None, option(None, "A library or a store. Default: LINETRAIL_STORE.", "FILE_OR_URL")
    ] = None,
    server: Annotated[
        str | None, option(None, f"Ask this server. Default: this machine's. {ACCESS}", "HOST:PORT")
    ] = None,
    camera: Annotated[
        list[str] | None, option(None, "Only this camera. Repeatable.", "NAME")
    ] = None,
    since: Annotated[
        str | None, option(None, "From this time: 2h, yesterday, 14:30, 2026-03-01.", "TIME")
    ] = None,
    until: Annotated[
        str | None, option(None, "Up to this time, or through this day.", "TIME")
    ] = None,
    format: Annotated[
        HitFormat, option(None, "table (default), jsonl or csv.", "NAME")
    ] = HitFormat.TABLE,
    limit: Annotated[
        int | None, option(None, f"The most hits. Default: {SHOWN} in a table, or else all.", "N")
    ] = None,
) -> None:
    """Find text in a library of videos, or in what a server's cameras saw."""
    if store and server:
        raise OptionError("give either --store or --server, not both")
    if limit is not None and limit < 1:
        raise OptionError("--limit must be 1 or more")
    query = make_query(text, camera or (), since, until)
    pages: list[Page] = []
    with _pages(None if server else store or os.environ.get("LINETRAIL_STORE"), server) as page_of:

        def noted(query: Query, size: int, token: str) -> Page:
            page = page_of(query, size, token)
            pages[1:] = [page]  # keeps the first and the latest
            return page

        hits = all_hits(noted, query)
        shown = islice(hits, limit or (SHOWN if format is HitFormat.TABLE else None))
        WRITERS[format](sys.stdout, shown)
        sys.stdout.flush()
        if not pages[0].hits:
            complain("nothing was found")
        elif not limit and next(hits, None):
            complain(f"these are the best {SHOWN} hits; --limit shows more")
    for line in describe_gaps(pages[0].gaps) if since or until or not pages[0].hits else ():
        complain(line)


@contextmanager
def _pages(location: str | None, server: str | None) -> Iterator[Pages]:
    if location:
        from linetrail.history.store import Store

        with Store(location) as store:
            yield store.page
    else:
        from linetrail_client import Client, ServerError

        try:
            with Client(server or DEFAULT_ADDRESS) as client:
                yield client.search_page
        except ServerError as error:
            hint = "" if server else ". To search a library, give --store"
            raise ServerError(f"{error}{hint}", error.code) from None
