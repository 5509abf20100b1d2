"""The viewer's files, and its calls: those of the gRPC port, as JSON over HTTP and WebSockets."""

from __future__ import annotations

from pathlib import Path

from aiohttp import web

from linetrail_server.api.service import Service
from linetrail_server.api.viewer.calls import Calls
from linetrail_server.api.viewer.cameras import CameraCalls
from linetrail_server.api.viewer.files import FileCalls
from linetrail_server.api.viewer.history import HistoryCalls

STATIC = Path(__file__).with_name("static")


class Viewer:
    def __init__(self, service: Service) -> None:
        self._service = service

    def routes(self) -> list[web.AbstractRouteDef]:
        calls = Calls(self._service)
        cameras = CameraCalls(self._service, calls)
        files = FileCalls(self._service, calls)
        history = HistoryCalls(self._service, calls)
        return [
            web.get("/", _page),
            web.static("/static", STATIC),
            web.get("/viewer/cameras", cameras.describe),
            web.get("/viewer/watch", cameras.watch),
            web.post("/viewer/detect", files.detect),
            web.get("/viewer/track", files.track),
            web.get("/viewer/frame", files.frame),
            web.get("/viewer/read", files.read),
            web.get("/viewer/export", files.export),
            web.get("/viewer/redact", files.redact),
            web.get("/viewer/search", history.search),
            web.get("/viewer/timeline", history.timeline),
            web.get("/viewer/hits", history.download),
            web.get("/viewer/picture", history.picture),
            web.get("/viewer/excerpt", history.excerpt),
        ]


async def _page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")
