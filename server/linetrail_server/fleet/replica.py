"""A server that shares a PostgreSQL does the duties whose locks it holds."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from linetrail.errors import StoreError
from linetrail_api import convert
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.registry import Registry, no_such_camera
from linetrail_server.duties import Duties, Send
from linetrail_server.fleet.locks import SILENT_SECONDS, Post
from linetrail_server.fleet.member import CAMERA, DESTINATION, Member, Standing
from linetrail_server.fleet.relay import Relay, Unreachable, own_address
from linetrail_server.history.archive import Archive
from linetrail_server.history.threads import in_thread
from linetrail_server.pool import Pool
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings import CameraSettings, Settings
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Metrics

TICK_SECONDS = 1.0
LOOK_SECONDS = 0.2
MOVE_SECONDS = 20.0  # how long a new watcher waits for a camera to find a replica


class Replica(Duties):
    """While the database is away, it goes on with the cameras that it had."""

    def __init__(
        self,
        registry: Registry,
        settings: Settings,
        archive: Archive,
        pool: Pool,
        relay: Relay,
        metrics: Metrics,
    ) -> None:
        super().__init__(registry)
        assert archive.replica
        self._name, self._settings, self._pool, self._relay = archive.replica, settings, pool, relay
        self._member = Member(archive.store.database)
        self._standing = Standing()
        self._confirmed_at = -math.inf
        self._doing: set[str] = set()  # from when a duty is started until it has stopped
        self._changed = asyncio.Event()
        self._applying = asyncio.Lock()
        self._is_closing = self._has_left = False
        self._gone = asyncio.Event()
        metrics.observe_fleet(lambda: self._standing.replicas, self._count_unplaced)

    async def run(self, grpc_port: int) -> None:
        """Stopping a camera takes seconds, in which the locks must not lapse."""
        address = await in_thread(partial(own_address, self._settings, grpc_port))
        await asyncio.gather(self._keep_locks(address), self._keep_applying())

    async def configure(self, cameras: Mapping[str, CameraSettings]) -> None:
        self.cameras = cameras
        self._pool.provide_for(len(cameras))  # so that a worker is ready when a camera comes
        self._changed.set()

    async def close(self) -> None:
        self._is_closing = True
        async with self._applying:
            await super().close()
        self._has_left = True
        with suppress(TimeoutError):
            await asyncio.wait_for(self._gone.wait(), 2 * TICK_SECONDS)

    def delivers_to(self, destination: str) -> bool:
        """A replica that has been frozen or cut off cannot know whether its lock still stands."""
        is_sure = time.monotonic() - self._confirmed_at < SILENT_SECONDS
        return is_sure and DESTINATION + destination in self._standing.held

    def list_cameras(self) -> pb.ListCamerasResponse:
        own = {camera.name: camera for camera in super().list_cameras().cameras}
        cameras = [own.get(name) or self._elsewhere(name) for name in sorted(self.cameras)]
        return pb.ListCamerasResponse(cameras=cameras, has_store=True)

    async def watch(self, request: pb.WatchCameraRequest, send: Send, is_relayed: bool) -> None:
        name, deadline = request.name, time.monotonic() + MOVE_SECONDS
        has_begun, cause = False, "no replica has taken it"

        async def pass_on(response: pb.WatchCameraResponse) -> None:
            nonlocal has_begun
            has_begun = True
            await send(response)

        while name not in self._registry:
            if name not in self.cameras:
                raise no_such_camera(self.cameras)
            if is_relayed or has_begun:
                raise Refusal(Code.UNAVAILABLE, "the camera is moving; watch it again")
            if time.monotonic() > deadline:
                log.warning("cannot reach a camera's replica; check `advertise`", problem=cause)
                raise Unreachable(cause)
            if (post := self._standing.posts.get(name)) and post.replica != self._name:
                try:
                    await self._relay_while_there(post, request, pass_on)
                except Unreachable as failure:
                    cause = failure.cause
            await asyncio.sleep(LOOK_SECONDS)
        if has_begun:  # a message without a bookmark may be waiting for the rest of its group
            raise Refusal(Code.UNAVAILABLE, "the camera has moved; watch it again")
        await super().watch(request, send, is_relayed)

    async def _relay_while_there(
        self, post: Post, request: pb.WatchCameraRequest, send: Send
    ) -> None:
        """A frozen replica keeps its connections open, so only the locks tell that it has gone."""
        relaying = asyncio.create_task(self._relay.watch(post.address, request, send))
        try:
            while (now := self._standing.posts.get(request.name)) and now.replica == post.replica:
                if (await asyncio.wait([relaying], timeout=LOOK_SECONDS))[0]:
                    return relaying.result()
        finally:
            relaying.cancel()
            await asyncio.gather(relaying, return_exceptions=True)

    def _elsewhere(self, name: str) -> pb.Camera:
        post = self._standing.posts.get(name)
        is_known = time.monotonic() - self._confirmed_at < SILENT_SECONDS
        if post and post.status and is_known:
            return pb.Camera.FromString(post.status)
        settings = self.cameras[name]
        return pb.Camera(
            name=name,
            state=pb.CAMERA_STATE_CONNECTING if is_known else pb.CAMERA_STATE_DOWN,
            problem="" if is_known else "this replica has not reached the fleet's database",
            on_demand=settings.on_demand,
            options=convert.to_message(settings.options, pb.Options),
        )

    def _count_unplaced(self) -> int:
        return len(self.cameras.keys() - self._standing.posts.keys())

    async def _keep_locks(self, address: str) -> None:
        while self._pool.unready and not self._has_left:  # or cameras would come, and not run
            await asyncio.sleep(LOOK_SECONDS)
        problem = None
        while not self._has_left:
            offered = {CAMERA + name for name in self.cameras}
            offered |= {DESTINATION + label for label in self.couriers}
            offered &= self._doing if self._is_closing else offered
            own = super().list_cameras().cameras
            statuses = {camera.name: camera.SerializeToString() for camera in own}
            post = Post(self._name, address, b"")
            asked_at = time.monotonic()
            try:
                self._standing = await in_thread(
                    partial(self._member.step, offered, set(self._doing), post, statuses)
                )
                self._confirmed_at, problem = asked_at, None
                self._changed.set()
            except StoreError as error:
                if not problem:
                    log.warning("out of touch with the fleet", problem=(problem := str(error)))
            await asyncio.sleep(TICK_SECONDS)
        await in_thread(self._member.leave)
        self._gone.set()

    async def _keep_applying(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            async with self._applying:
                if not self._is_closing:
                    await self._apply(self._standing.to_do)

    async def _apply(self, duties: frozenset[str]) -> None:
        for duty in sorted(duties ^ self._doing):
            log.info("duty taken" if duty in duties else "duty left", duty=duty)
        self._doing |= duties
        own = {name: camera for name, camera in self.cameras.items() if CAMERA + name in duties}
        await self._registry.configure(own, elsewhere=self.cameras)
        for label, courier in self.couriers.items():
            if DESTINATION + label in duties:
                courier.start()
            else:
                await courier.stop()
        self._doing = set(duties)
