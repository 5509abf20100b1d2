"""`Search`, `GetPicture` and `WatchSightings`, for both ports."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from linetrail.history.records import Hit, Notice, Page, PictureView, Query
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.history.archive import Archive
from linetrail_server.history.health import RETRY_SECONDS
from linetrail_server.refusal import Code, Refusal


async def search(archive: Archive, request: pb.SearchRequest) -> pb.SearchResponse:
    query = convert.from_message(request.query, Query)

    def answer() -> pb.SearchResponse:
        if request.sighting_id:
            hit = archive.store.hit(request.sighting_id)
            page = Page((hit,) if hit else ())
        else:
            page = archive.store.page(query, request.page_size, request.page_token)
        return convert.to_message(page, pb.SearchResponse)

    return await archive.threads.call(answer)


async def get_picture(archive: Archive, request: pb.GetPictureRequest) -> pb.GetPictureResponse:
    view = PictureView.SCENE if request.view == pb.VIEW_SCENE else PictureView.CROP
    jpeg = await archive.threads.call(archive.store.picture, request.sighting_id, view)
    if jpeg is None:
        raise Refusal(Code.NOT_FOUND, "the store has no such picture; it may have been too old")
    return pb.GetPictureResponse(jpeg=jpeg)


async def watch_sightings(
    archive: Archive,
    request: pb.WatchSightingsRequest,
    send: Callable[[pb.WatchSightingsResponse], Awaitable[None]],
) -> None:
    """It ends only by raising."""
    outbox, call = archive.store.outbox, archive.threads.call
    head = max(await call(outbox.head), archive.head.cursor)
    cursor = request.after if request.HasField("after") else head
    if cursor > head:
        raise Refusal(
            Code.OUT_OF_RANGE,
            f"the cursor is from another store, or from before a restore: this one is at {head}",
        )
    await send(pb.WatchSightingsResponse(cursor=cursor))
    while True:
        await archive.head.passes(cursor)
        batch = await call(outbox.after, cursor)
        if batch.reached == cursor:  # the store has been put back, and is about to skip ahead
            await asyncio.sleep(RETRY_SECONDS)
        if batch.missed:
            cursor += batch.missed
            await send(pb.WatchSightingsResponse(cursor=cursor, missed=batch.missed))
        for message in batch.messages:
            hit = message.news
            if isinstance(hit, Hit) and (not request.cameras or hit.camera in request.cameras):
                cursor = message.cursor
                notice = convert.to_message(Notice(cursor, hit, message.repeat), pb.Notice)
                await send(pb.WatchSightingsResponse(cursor=cursor, notice=notice))
        if cursor < batch.reached:
            cursor = batch.reached
            await send(pb.WatchSightingsResponse(cursor=cursor))
