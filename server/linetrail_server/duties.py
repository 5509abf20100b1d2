"""The cameras that a server runs and the destinations that it serves: on its own, all of them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.registry import Registry
from linetrail_server.cameras.watch import watch
from linetrail_server.delivery.courier import Courier
from linetrail_server.settings import CameraSettings

Send = Callable[[pb.WatchCameraResponse], Awaitable[None]]


class Duties:
    """The operator's cameras and destinations."""

    def __init__(self, registry: Registry) -> None:
        self.cameras: Mapping[str, CameraSettings] = {}
        self.couriers: Mapping[str, Courier] = {}
        self._registry = registry

    async def run(self, grpc_port: int) -> None:
        for courier in self.couriers.values():
            courier.start()

    async def configure(self, cameras: Mapping[str, CameraSettings]) -> None:
        self.cameras = cameras
        await self._registry.configure(cameras)

    async def close(self) -> None:
        await self._registry.close()
        await asyncio.gather(*(courier.stop() for courier in self.couriers.values()))

    def delivers_to(self, destination: str) -> bool:
        return True

    def list_cameras(self) -> pb.ListCamerasResponse:
        return self._registry.describe()

    async def watch(self, request: pb.WatchCameraRequest, send: Send, is_relayed: bool) -> None:
        """It ends only by raising."""
        await watch(self._registry.to_watch(request.name), request, send)
