"""What both ports serve, and the account that is kept of every call."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from linetrail.history.records import Query
from linetrail.history.timeline import Timeline
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.access import Access
from linetrail_server.api.uploads import Uploads
from linetrail_server.cameras.registry import Registry
from linetrail_server.delivery.couriers import make_couriers
from linetrail_server.delivery.links import PictureLinks
from linetrail_server.duties import Duties
from linetrail_server.fleet.relay import Relay
from linetrail_server.fleet.replica import Replica
from linetrail_server.history import calls
from linetrail_server.history.archive import Archive
from linetrail_server.pool import Pool
from linetrail_server.refusal import Code, Refusal, shutting_down
from linetrail_server.settings import Settings
from linetrail_server.telemetry.logs import log
from linetrail_server.telemetry.metrics import Metrics

T = TypeVar("T")
Send = Callable[[T], Awaitable[None]]

PARTING_SECONDS = 2.0
UNLOGGED = "ListCameras", "GetPicture"  # the viewer makes many of these


class Service:
    def __init__(self, settings: Settings, on_readiness_change: Callable[[], None]) -> None:
        self.settings = settings
        self.access = Access(settings)
        self.metrics = Metrics()
        self.pool = Pool(settings, self.metrics, on_readiness_change)
        self.uploads = Uploads(self.pool, self.metrics, settings.limits.idle_seconds)
        store = settings.store
        self.archive = Archive(store.get_secret_value(), settings, self.metrics) if store else None
        self.links = PictureLinks(settings)
        self.duties = self._make_duties()
        self._followers: set[asyncio.Timeout] = set()

    def list_cameras(self) -> pb.ListCamerasResponse:
        return self.duties.list_cameras()

    async def watch_camera(
        self,
        request: pb.WatchCameraRequest,
        send: Send[pb.WatchCameraResponse],
        is_relayed: bool = False,
    ) -> None:
        """It ends only by raising."""
        await self._follow(partial(self.duties.watch, request, send, is_relayed))

    async def search(self, request: pb.SearchRequest) -> pb.SearchResponse:
        return await calls.search(self._history(), request)

    async def get_picture(self, request: pb.GetPictureRequest) -> pb.GetPictureResponse:
        return await calls.get_picture(self._history(), request)

    async def timeline(self, query: Query, steps: int) -> Timeline:
        archive = self._history()
        return await archive.threads.call(archive.store.timeline, query, steps)

    async def video_of(self, sighting_id: int) -> Path:
        """The indexed file that a hit is in. No other path on this machine can be named."""
        archive = self._history()
        if not (path := await archive.threads.call(archive.store.video, sighting_id)):
            raise Refusal(Code.NOT_FOUND, "the hit's file is not on the server as it was indexed")
        return path

    async def watch_sightings(
        self, request: pb.WatchSightingsRequest, send: Send[pb.WatchSightingsResponse]
    ) -> None:
        """It ends only by raising."""
        await self._follow(partial(calls.watch_sightings, self._history(), request, send))

    async def close(self) -> None:
        """Stop the cameras, and then end the calls that their last events have not ended."""
        await self.duties.close()
        for follower in self._followers:
            follower.reschedule(asyncio.get_running_loop().time() + PARTING_SECONDS)

    @contextmanager
    def call(self, method: str, peer: str) -> Iterator[None]:
        """Log and count a call. Only a `Refusal` or a cancellation gets out."""
        started = time.monotonic()
        code, problem = Code.CANCELLED, None
        try:
            yield
            code = Code.OK
        except Exception as error:
            refusal = Refusal.of(error)
            code, problem = refusal.code, refusal.message
            raise refusal from None
        finally:
            seconds = time.monotonic() - started
            self.metrics.calls.labels(method, code.name).inc()
            self.metrics.call_seconds.labels(method).observe(seconds)
            if method not in UNLOGGED or problem:
                details = {"code": code.name, "problem": problem, "seconds": round(seconds, 3)}
                log.info("call ended", method=method, peer=peer, **details)

    async def written(self, write: Awaitable[None]) -> None:
        """Wait for a write to a client, but not for ever."""
        patience = self.settings.limits.idle_seconds
        try:
            async with asyncio.timeout(patience):
                await write
        except TimeoutError:
            raise Refusal(
                Code.DEADLINE_EXCEEDED,
                f"no results were read for {patience:g} s; receive while you send",
            ) from None
        except Exception:
            raise Refusal(Code.CANCELLED, "the client has gone") from None

    def _make_duties(self) -> Duties:
        settings, archive, access = self.settings, self.archive, self.access
        keeper = archive.keeper if archive else None
        registry = Registry(settings.limits, self.pool, self.metrics, keeper)
        duties = Duties(registry)
        if archive and archive.replica:
            relay = Relay(access.own_authorization, access.peer_credentials)
            duties = Replica(registry, settings, archive, self.pool, relay, self.metrics)
        if archive:
            duties.couriers = make_couriers(
                settings, archive, self.metrics, self.links, duties.list_cameras, duties.delivers_to
            )
        return duties

    def _history(self) -> Archive:
        if not self.archive:
            raise Refusal(
                Code.FAILED_PRECONDITION,
                "the server keeps no history; its operator can start it with --store history.db",
            )
        return self.archive

    async def _follow(self, follow: Callable[[], Awaitable[None]]) -> None:
        if len(self._followers) >= (limit := self.settings.limits.watchers):
            raise Refusal(
                Code.RESOURCE_EXHAUSTED,
                f"the server is at its limit of {limit} watchers; try again later",
            )
        if not self.pool.is_draining:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as follower:
                    self._followers.add(follower)
                    try:
                        await follow()
                    finally:
                        self._followers.discard(follower)
        raise shutting_down()
