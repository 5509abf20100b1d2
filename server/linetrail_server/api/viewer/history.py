"""A search's hits, as the page shows them and as it downloads them."""

from __future__ import annotations

import asyncio
import io
from dataclasses import asdict
from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from linetrail.export.formats import Format
from linetrail.export.output import BYTE_ORDER_MARK
from linetrail.history.records import LARGEST_PAGE, Page, Query
from linetrail.history.reports import write_csv, write_jsonl
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.refusal import Code, Refusal

WRITERS = Format.CSV, Format.JSONL
SHOWN = "width", "height", "has_pictures", "edits", "wall_end"
MOST_HITS = 50_000  # in a download, which is made in memory


def describe(response: pb.SearchResponse) -> dict[str, Any]:
    page = convert.from_message(response, Page)
    hits = [hit.row | {name: getattr(hit, name) for name in SHOWN} for hit in page.hits]
    return {
        "hits": hits,
        "gaps": list(map(asdict, page.gaps)),
        "more_gaps": page.more_gaps,
        "store_is_empty": page.store_is_empty,
        "next": page.next_page_token,
    }


async def describe_timeline(service: Service, query: pb.Query, steps: int) -> dict[str, Any]:
    """A camera's lane also says whether the camera is still among the server's."""
    timeline = asdict(await service.timeline(convert.from_message(query, Query), steps))
    for lane in timeline["lanes"]:
        lane["is_removed"] = lane["camera"] not in (None, *service.duties.cameras)
    return timeline


async def all_written(service: Service, query: pb.Query, format: Format, zone: str = "") -> bytes:
    """Every hit, as `linetrail search --gaps` writes them. `zone` is a name such as Asia/Tokyo."""
    time_zone = _zone_named(zone) if zone else None
    request = pb.SearchRequest(query=query, page_size=LARGEST_PAGE)
    responses = [await service.search(request)]
    while token := responses[-1].next_page_token:
        if len(responses) * LARGEST_PAGE >= MOST_HITS:
            raise Refusal(
                Code.OUT_OF_RANGE,
                f"there are over {MOST_HITS:,} hits; narrow the search, or use `linetrail search`",
            )
        request.page_token = token
        responses.append(await service.search(request))

    def write() -> bytes:
        file = io.StringIO()
        pages = [convert.from_message(response, Page) for response in responses]
        hits = (hit for page in pages for hit in page.hits)
        if format is Format.CSV:
            file.write(BYTE_ORDER_MARK)
            write_csv(file, hits, pages[0].gaps, time_zone)
        else:
            write_jsonl(file, hits)
        return file.getvalue().encode()

    return await asyncio.to_thread(write)


def _zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise Refusal(Code.INVALID_ARGUMENT, "the server does not know that time zone") from None
