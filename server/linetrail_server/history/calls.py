"""`Search`, `GetPicture` and `WatchSightings`, for both ports."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial

from linetrail.history import outbox
from linetrail.history.records import Page, PictureView, Query
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.history.keeper import Keeper
from linetrail_server.refusal import Code, Refusal


async def search(keeper: Keeper, request: pb.SearchRequest) -> pb.SearchResponse:
    query = convert.from_message(request.query, Query)

    def answer() -> pb.SearchResponse:
        if request.sighting_id:
            hit = keeper.store.hit(request.sighting_id)
            page = Page((hit,) if hit else ())
        else:
            page = keeper.store.page(query, request.page_size, request.page_token)
        return convert.to_message(page, pb.SearchResponse)

    return await keeper.read(answer)


async def get_picture(keeper: Keeper, request: pb.GetPictureRequest) -> pb.GetPictureResponse:
    view = PictureView.SCENE if request.view == pb.VIEW_SCENE else PictureView.CROP
    jpeg = await keeper.read(partial(keeper.store.picture, request.sighting_id, view))
    if jpeg is None:
        raise Refusal(Code.NOT_FOUND, "the store has no such picture; it may have been too old")
    return pb.GetPictureResponse(jpeg=jpeg)


async def watch_sightings(
    keeper: Keeper,
    request: pb.WatchSightingsRequest,
    send: Callable[[pb.WatchSightingsResponse], Awaitable[None]],
) -> None:
    """It ends only by raising."""
    head = await keeper.read(keeper.read_head)
    cursor = request.after if request.HasField("after") else head
    if cursor > head:
        raise Refusal(
            Code.OUT_OF_RANGE, f"the cursor is from another store: this one has come to {head}"
        )
    await send(pb.WatchSightingsResponse(cursor=cursor))
    while True:
        await keeper.news_after(cursor)
        batch = await notices_after(keeper, cursor)
        if batch.missed:
            cursor += batch.missed
            await send(pb.WatchSightingsResponse(cursor=cursor, missed=batch.missed))
        for notice in batch.notices:
            if not request.cameras or notice.hit.camera in request.cameras:
                cursor, message = notice.cursor, convert.to_message(notice, pb.Notice)
                await send(pb.WatchSightingsResponse(cursor=cursor, notice=message))
        if cursor < batch.reached:
            cursor = batch.reached
            await send(pb.WatchSightingsResponse(cursor=cursor))


async def notices_after(keeper: Keeper, cursor: int) -> outbox.Batch:
    def read() -> outbox.Batch:
        with keeper.store.database.reading() as connection:
            return outbox.after(connection, cursor)

    return await keeper.read(read)
