"""The viewer's calls about what the store holds."""

from __future__ import annotations

import asyncio
import io
from dataclasses import asdict
from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from aiohttp import web

from linetrail.export.formats import Format
from linetrail.export.output import BYTE_ORDER_MARK
from linetrail.history.records import LARGEST_PAGE, Page, Query
from linetrail.history.reports import write_csv, write_jsonl
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.api.viewer.calls import Calls, Socket
from linetrail_server.api.viewer.queries import chosen_format, parse, seconds, whole_number
from linetrail_server.messages import ExcerptTask
from linetrail_server.refusal import Code, Refusal

WRITERS = Format.CSV, Format.JSONL
SHOWN = "width", "height", "has_pictures", "edits", "wall_end"
MOST_HITS = 50_000  # in a download, which is made in memory
EXCERPT_SECONDS = 4  # short, as playing waits for the first to be encoded


class HistoryCalls:
    def __init__(self, service: Service, calls: Calls) -> None:
        self._service, self._calls = service, calls

    async def search(self, request: web.Request) -> web.Response:
        async def search() -> web.Response:
            asked = parse(request.query.get("request", "{}"), pb.SearchRequest())
            return web.json_response(_describe(await self._service.search(asked)))

        return await self._calls.answer(request, "Search", search)

    async def timeline(self, request: web.Request) -> web.Response:
        """A camera's lane also says whether the camera is still among the server's."""

        async def count() -> web.Response:
            query = convert.from_message(_query(request), Query)
            timeline = asdict(await self._service.timeline(query, whole_number(request, "steps")))
            for lane in timeline["lanes"]:
                lane["is_removed"] = lane["camera"] not in (None, *self._service.duties.cameras)
            return web.json_response(timeline)

        return await self._calls.answer(request, "Timeline", count)

    async def download(self, request: web.Request) -> web.Response:
        async def download() -> web.Response:
            format, zone = chosen_format(request, WRITERS), request.query.get("zone", "")
            written = await _all_written(self._service, _query(request), format, zone)
            return web.Response(body=written)

        return await self._calls.answer(request, "Search", download)

    async def picture(self, request: web.Request) -> web.Response:
        async def fetch() -> web.Response:
            asked = parse(request.query.get("request", "{}"), pb.GetPictureRequest())
            picture = await self._service.get_picture(asked)
            return web.Response(body=picture.jpeg, content_type="image/jpeg")

        return await self._calls.answer(request, "GetPicture", fetch)

    async def excerpt(self, request: web.Request) -> Socket:
        """Part of the video that a hit is in. The page names the hit, and never a path."""

        async def cut(socket: Socket) -> None:
            start = seconds(request, "start")
            video = await self._service.video_of(whole_number(request, "hit"))
            end = await self._calls.ask(socket, ExcerptTask(video, start, start + EXCERPT_SECONDS))
            await self._calls.send(socket, {"answer": {"end": end}})

        return await self._calls.converse(request, "GetExcerpt", cut)


def _query(request: web.Request) -> pb.Query:
    return parse(request.query.get("query", "{}"), pb.Query())


def _describe(response: pb.SearchResponse) -> dict[str, Any]:
    page = convert.from_message(response, Page)
    hits = [hit.row | {name: getattr(hit, name) for name in SHOWN} for hit in page.hits]
    return {
        "hits": hits,
        "gaps": list(map(asdict, page.gaps)),
        "more_gaps": page.more_gaps,
        "store_is_empty": page.store_is_empty,
        "next": page.next_page_token,
    }


async def _all_written(service: Service, query: pb.Query, format: Format, zone: str) -> bytes:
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
