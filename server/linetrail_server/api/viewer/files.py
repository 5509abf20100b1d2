"""The viewer's calls that bring a picture, a video or rows of results with them."""

from __future__ import annotations

import re
from dataclasses import asdict

from aiohttp import web

from linetrail.events import Detection
from linetrail.export.formats import Format
from linetrail.export.rows import to_row
from linetrail.options import Options
from linetrail.redaction.request import Redacted
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.api.viewer.calls import Calls, Socket
from linetrail_server.api.viewer.queries import chosen_format, parse, redact_task, seconds
from linetrail_server.api.viewer.results import as_text, crop_of, message_of
from linetrail_server.messages import Exported, ExportTask, FrameTask, Preview, ReadTask
from linetrail_server.refusal import Code, Refusal

EXPORTS = Format.CSV, Format.SRT, Format.VTT, Format.ASS, Format.MD
ADVICE_ON_FLAGS = re.compile(r"; with --[^;\"]*$")  # the page has none


class FileCalls:
    def __init__(self, service: Service, calls: Calls) -> None:
        self._service, self._calls = service, calls

    async def detect(self, request: web.Request) -> web.Response:
        async def read() -> bytes:
            asked = pb.DetectRequest(options=_options(request))
            asked.picture.encoded = await self._body(request)
            return asked.SerializeToString()

        async def detect() -> web.Response:
            previews: list[Preview] = []
            response = await self._service.uploads.detect(read, previews.append)
            detection = convert.from_message(response, Detection)
            answer = {
                "row": to_row(detection),
                "crops": [crop_of(line) for line in detection.lines],
                "picture": as_text(previews[0].jpeg),
            }
            return web.json_response(answer)

        return await self._calls.answer(request, "Detect", detect)

    async def track(self, request: web.Request) -> Socket:
        async def track(socket: Socket) -> None:
            async def send(response: pb.TrackResponse) -> None:
                await self._calls.send(socket, message_of(response))

            await self._calls.upload(socket, lambda steps: self._service.uploads.track(steps, send))

        return await self._calls.converse(request, "Track", track)

    async def frame(self, request: web.Request) -> Socket:
        async def show(socket: Socket) -> None:
            preview: Preview = await self._calls.ask(socket, FrameTask(seconds(request, "time")))
            await self._calls.send(socket, {"answer": {"data": as_text(preview.jpeg)}})

        return await self._calls.converse(request, "GetFrame", show)

    async def read(self, request: web.Request) -> Socket:
        async def read(socket: Socket) -> None:
            task = ReadTask(convert.from_message(_options(request), Options))
            texts: list[str] = await self._calls.ask(socket, task)
            await self._calls.send(socket, {"answer": {"texts": texts}})

        return await self._calls.converse(request, "Read", read)

    async def export(self, request: web.Request) -> Socket:
        async def export(socket: Socket) -> None:
            format = chosen_format(request, EXPORTS)
            task = ExportTask(format, request.query.get("source", ""), "camera" in request.query)
            exported: Exported = await self._calls.ask(socket, task)
            warnings = [ADVICE_ON_FLAGS.sub("; CSV lists it", text) for text in exported.warnings]
            answer = {"data": as_text(exported.data), "warnings": warnings}
            await self._calls.send(socket, {"answer": answer})

        return await self._calls.converse(request, "Export", export)

    async def redact(self, request: web.Request) -> Socket:
        """The page sends its rows and then the file. The copy comes back in binary messages."""

        async def redact(socket: Socket) -> None:
            done: Redacted = await self._calls.ask(socket, redact_task(request))
            await self._calls.send(socket, {"answer": asdict(done)})

        return await self._calls.converse(request, "Redact", redact)

    async def _body(self, request: web.Request) -> bytes:
        limits = self._service.settings.limits
        try:
            return await request.read()
        except web.HTTPRequestEntityTooLarge:
            problem = f"a picture can be at most {limits.message_bytes:,} bytes; scale it down"
            raise Refusal(Code.OUT_OF_RANGE, problem) from None
        except ConnectionError:
            raise Refusal(Code.DATA_LOSS, "the picture did not arrive") from None


def _options(request: web.Request) -> pb.Options:
    return parse(request.query.get("options", "{}"), pb.Options())
