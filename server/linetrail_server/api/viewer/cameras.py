"""The viewer's calls about live cameras."""

from __future__ import annotations

import asyncio

from aiohttp import web
from google.protobuf import json_format

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.api.viewer.calls import Calls, Socket, until_either_ends
from linetrail_server.api.viewer.queries import parse
from linetrail_server.api.viewer.results import message_of

BEAT_SECONDS = 1.0


class CameraCalls:
    def __init__(self, service: Service, calls: Calls) -> None:
        self._service, self._calls = service, calls

    async def describe(self, request: web.Request) -> web.Response:
        async def describe() -> web.Response:
            return web.json_response(json_format.MessageToDict(self._service.list_cameras()))

        return await self._calls.answer(request, "ListCameras", describe)

    async def watch(self, request: web.Request) -> Socket:
        async def show(socket: Socket) -> None:
            async def send(response: pb.WatchCameraResponse) -> None:
                """A frame's picture goes just before its row, so the two are drawn together."""
                if response.preview:
                    await self._service.written(socket.send_bytes(response.preview))
                await self._calls.send(socket, message_of(response))

            async def beat() -> None:
                """A page cannot see pings, and a camera that is away sends nothing."""
                while True:
                    await asyncio.sleep(BEAT_SECONDS)
                    await self._calls.send(socket, {"beat": True})

            asked = pb.WatchCameraRequest(
                name=request.query.get("name", ""),
                resume_after=parse(request.query.get("after", "{}"), pb.Bookmark()),
                replay=True,
                previews=True,
            )
            watching = self._service.watch_camera(asked, send)
            await until_either_ends(watching, beat(), socket.receive())  # the page only closes

        return await self._calls.converse(request, "WatchCamera", show, heartbeat=20)
