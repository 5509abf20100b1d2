"""How the viewer's calls travel: who may make them, and how answers and failures return."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from aiohttp import WSMsgType, web

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.access import DENIED
from linetrail_server.api.service import Service
from linetrail_server.api.viewer.queries import parse
from linetrail_server.messages import Question
from linetrail_server.refusal import Code, Refusal

Socket = web.WebSocketResponse

PROTOCOL = "linetrail"
TOKEN_PROTOCOL = "bearer."  # then the token in hex: a page cannot set a WebSocket's other headers
MAX_SOCKET_MESSAGE = 1 << 20
STEPS_AHEAD = 8  # more than the page sends before it is told that some were taken


class Calls:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def upload(
        self,
        socket: Socket,
        use: Callable[[AsyncIterator[pb.TrackRequest]], Coroutine[Any, Any, object]],
    ) -> object:
        # The socket is read ahead of the work, or its close would wait behind the video.
        arrived: asyncio.Queue[pb.TrackRequest] = asyncio.Queue(STEPS_AHEAD)

        async def read_ahead() -> None:
            async for step in _steps(socket):
                await arrived.put(step)
            raise Refusal(Code.CANCELLED, "the client has gone")

        async def steps() -> AsyncIterator[pb.TrackRequest]:
            while True:
                step = await arrived.get()
                if step.chunk:
                    await self.send(socket, {"taken": len(step.chunk)})
                yield step

        return await until_either_ends(use(steps()), read_ahead())

    async def ask(self, socket: Socket, task: Question) -> Any:
        """A worker's answer. Any file that it makes goes to the page first, in binary messages."""

        async def pass_on(part: bytes) -> None:
            await self._service.written(socket.send_bytes(part))

        accept = partial(self.send, socket, {"accepted": {}})
        return await self.upload(
            socket, lambda steps: self._service.uploads.ask(task, steps, accept, pass_on)
        )

    async def answer(
        self, request: web.Request, method: str, work: Callable[[], Awaitable[web.Response]]
    ) -> web.Response:
        self._admit(request)
        try:
            with self._service.call(method, request.remote or ""):
                return await work()
        except Refusal as refusal:
            return web.json_response(_failure(refusal), status=422)

    async def converse(
        self,
        request: web.Request,
        method: str,
        work: Callable[[Socket], Awaitable[None]],
        heartbeat: float | None = None,
    ) -> Socket:
        self._admit(request)
        socket = Socket(
            protocols=[PROTOCOL],
            compress=False,
            max_msg_size=MAX_SOCKET_MESSAGE,
            heartbeat=heartbeat,
        )
        await socket.prepare(request)
        try:
            with self._service.call(method, request.remote or ""):
                await work(socket)
        except Refusal as refusal:
            with suppress(Refusal):
                await self.send(socket, _failure(refusal))
        return socket

    def _admit(self, request: web.Request) -> None:
        origin = request.headers.get("Origin")
        is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if is_foreign or (origin is not None and urlsplit(origin).netloc != request.host):
            raise web.HTTPForbidden(text="only the viewer's own page can call this\n")
        authorization = request.headers.get("Authorization", "")
        protocols = request.headers.get("Sec-WebSocket-Protocol", "")
        if TOKEN_PROTOCOL in protocols:
            with suppress(ValueError):
                token = bytes.fromhex(protocols.partition(TOKEN_PROTOCOL)[2]).decode()
                authorization = f"Bearer {token}"
        if not self._service.access.allows(authorization):
            raise web.HTTPUnauthorized(text=f"{DENIED}\n", headers={"WWW-Authenticate": "Bearer"})

    async def send(self, socket: Socket, message: dict[str, Any]) -> None:
        await self._service.written(socket.send_json(message))


async def until_either_ends(*work: Coroutine[Any, Any, object]) -> object:
    tasks = list(map(asyncio.create_task, work))
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return next(task for task in tasks if task in ended).result()


async def _steps(socket: Socket) -> AsyncIterator[pb.TrackRequest]:
    """A binary message is a chunk. A text is any other request, in protobuf's JSON."""
    async for message in socket:
        if message.type is WSMsgType.BINARY:
            yield pb.TrackRequest(chunk=bytes(message.data))
        elif message.type is WSMsgType.TEXT:
            yield parse(message.data, pb.TrackRequest())


def _failure(refusal: Refusal) -> dict[str, Any]:
    return {"failure": {"code": refusal.code.name, "message": refusal.message}}
