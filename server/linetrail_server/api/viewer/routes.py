"""The viewer's files, and its calls: those of the gRPC port, as JSON over HTTP and WebSockets."""

from __future__ import annotations

import asyncio
import base64
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from google.protobuf import json_format

from linetrail.events import Detection, Event, Line, Track
from linetrail.export.formats import Format
from linetrail.export.rows import to_row
from linetrail.redaction.request import Redacted
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.api.viewer import history
from linetrail_server.api.viewer.calls import Calls, Socket, until_either_ends
from linetrail_server.api.viewer.queries import chosen_format, parse, redact_task, seconds
from linetrail_server.messages import Exported, ExportTask, FrameTask, Preview, Question
from linetrail_server.refusal import Code, Refusal

STATIC = Path(__file__).with_name("static")
BEAT_SECONDS = 1.0
EXPORTS = Format.CSV, Format.SRT, Format.VTT, Format.MD


class Viewer:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._calls = Calls(service)

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._page),
            web.static("/static", STATIC),
            web.get("/viewer/cameras", self._cameras),
            web.get("/viewer/watch", self._watch),
            web.get("/viewer/track", self._track),
            web.get("/viewer/frame", self._frame),
            web.get("/viewer/export", self._export),
            web.get("/viewer/redact", self._redact),
            web.get("/viewer/search", self._search),
            web.get("/viewer/hits", self._hits),
            web.get("/viewer/picture", self._picture),
            web.post("/viewer/detect", self._detect),
        ]

    async def _page(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _cameras(self, request: web.Request) -> web.Response:
        async def describe() -> web.Response:
            return web.json_response(json_format.MessageToDict(self._service.list_cameras()))

        return await self._calls.answer(request, "ListCameras", describe)

    async def _detect(self, request: web.Request) -> web.Response:
        async def read() -> bytes:
            options = parse(request.query.get("options", "{}"), pb.Options())
            asked = pb.DetectRequest(options=options)
            asked.picture.encoded = await self._body(request)
            return asked.SerializeToString()

        async def detect() -> web.Response:
            previews: list[Preview] = []
            response = await self._service.uploads.detect(read, previews.append)
            detection = convert.from_message(response, Detection)
            answer = {
                "row": to_row(detection),
                "crops": [_crop(line) for line in detection.lines],
                "picture": _text(previews[0].jpeg),
            }
            return web.json_response(answer)

        return await self._calls.answer(request, "Detect", detect)

    async def _track(self, request: web.Request) -> Socket:
        async def track(socket: Socket) -> None:
            send = partial(self._send_result, socket)
            await self._calls.upload(socket, lambda steps: self._service.uploads.track(steps, send))

        return await self._calls.converse(request, "Track", track)

    async def _frame(self, request: web.Request) -> Socket:
        async def show(socket: Socket) -> None:
            preview: Preview = await self._ask(socket, FrameTask(seconds(request, "time")))
            await self._calls.send(socket, {"answer": {"data": _text(preview.jpeg)}})

        return await self._calls.converse(request, "GetFrame", show)

    async def _export(self, request: web.Request) -> Socket:
        async def export(socket: Socket) -> None:
            format = chosen_format(request, EXPORTS)
            task = ExportTask(format, request.query.get("source", ""), "camera" in request.query)
            exported: Exported = await self._ask(socket, task)
            answer = {"data": _text(exported.data), "warnings": exported.warnings}
            await self._calls.send(socket, {"answer": answer})

        return await self._calls.converse(request, "Export", export)

    async def _redact(self, request: web.Request) -> Socket:
        """The page sends its rows and then the file. The copy comes back in binary messages."""

        async def redact(socket: Socket) -> None:
            done: Redacted = await self._ask(socket, redact_task(request))
            await self._calls.send(socket, {"answer": asdict(done)})

        return await self._calls.converse(request, "Redact", redact)

    async def _watch(self, request: web.Request) -> Socket:
        async def show(socket: Socket) -> None:
            async def send(response: pb.WatchCameraResponse) -> None:
                """A frame's picture goes just before its row, so the two are drawn together."""
                if response.preview:
                    await self._service.written(socket.send_bytes(response.preview))
                await self._send_result(socket, response)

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

    async def _search(self, request: web.Request) -> web.Response:
        async def search() -> web.Response:
            asked = parse(request.query.get("request", "{}"), pb.SearchRequest())
            return web.json_response(history.describe(await self._service.search(asked)))

        return await self._calls.answer(request, "Search", search)

    async def _hits(self, request: web.Request) -> web.Response:
        async def download() -> web.Response:
            query = parse(request.query.get("query", "{}"), pb.Query())
            format = chosen_format(request, history.WRITERS)
            return web.Response(body=await history.all_written(self._service, query, format))

        return await self._calls.answer(request, "Search", download)

    async def _picture(self, request: web.Request) -> web.Response:
        async def fetch() -> web.Response:
            asked = parse(request.query.get("request", "{}"), pb.GetPictureRequest())
            picture = await self._service.get_picture(asked)
            return web.Response(body=picture.jpeg, content_type="image/jpeg")

        return await self._calls.answer(request, "GetPicture", fetch)

    async def _ask(self, socket: Socket, task: Question) -> Any:
        async def pass_on(part: bytes) -> None:
            await self._service.written(socket.send_bytes(part))

        accept = partial(self._calls.send, socket, {"accepted": {}})
        return await self._calls.upload(
            socket, lambda steps: self._service.uploads.ask(task, steps, accept, pass_on)
        )

    async def _body(self, request: web.Request) -> bytes:
        limits = self._service.settings.limits
        try:
            return await request.read()
        except web.HTTPRequestEntityTooLarge:
            problem = f"a picture can be at most {limits.message_bytes:,} bytes; scale it down"
            raise Refusal(Code.OUT_OF_RANGE, problem) from None
        except ConnectionError:
            raise Refusal(Code.DATA_LOSS, "the picture did not arrive") from None

    async def _send_result(
        self, socket: Socket, response: pb.TrackResponse | pb.WatchCameraResponse
    ) -> None:
        """Events go as the rows of `--format jsonl`, so the page can save them as they are."""
        message: dict[str, Any]
        if event := convert.from_event(response.event):
            message = {"row": to_row(event), "crop": _crop(event)}
            if isinstance(response, pb.WatchCameraResponse) and response.HasField("bookmark"):
                message["bookmark"] = json_format.MessageToDict(response.bookmark)
        else:
            message = json_format.MessageToDict(response)
        await self._calls.send(socket, message)


def _crop(result: Event | Line) -> str | None:
    return _text(result.crop.jpeg) if isinstance(result, Track | Line) and result.crop else None


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
