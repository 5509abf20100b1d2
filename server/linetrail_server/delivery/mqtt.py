"""MQTT 3.1.1, at QoS 1."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import aiomqtt
from prometheus_client import Counter

from linetrail.export.rows import to_json
from linetrail.history.outbox import Message
from linetrail.history.records import CameraValue, PictureView
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.delivery.topics import Topics
from linetrail_server.delivery.transport import (
    TIMEOUT_SECONDS,
    DeliveryError,
    MessageRefused,
    Send,
    row_of,
)
from linetrail_server.history.archive import Archive
from linetrail_server.settings.history import MqttSettings
from linetrail_server.telemetry.logs import log

KEEPALIVE_SECONDS = 15
STATUS_SECONDS = 0.5
SIZE_LIMIT_SECONDS = 3600.0  # after this a large picture is tried again: the guess may be wrong

ListCameras = Callable[[], pb.ListCamerasResponse]


class PictureLimit:
    """A broker does not say how large a packet may be. It hangs up on one that is too large."""

    def __init__(self) -> None:
        self._suspect = 0  # the size of the picture at which it last hung up
        self._too_large, self._until = math.inf, 0.0

    def allows(self, size: int) -> bool:
        return size < self._too_large or time.monotonic() > self._until

    def note_hang_up(self, size: int) -> None:
        if size == self._suspect:
            self._too_large, self._until = size, time.monotonic() + SIZE_LIMIT_SECONDS
            log.warning("the broker refuses a picture; those as large are left out", bytes=size)
        self._suspect = size


class Mqtt:
    def __init__(
        self,
        settings: MqttSettings,
        archive: Archive,
        list_cameras: ListCameras,
        pictures_left_out: Counter,
    ) -> None:
        self._settings, self._archive, self._list_cameras = settings, archive, list_cameras
        self._pictures_left_out = pictures_left_out
        self._tls = settings.tls_context() if settings.address.scheme == "mqtts" else None
        self._topics, self._limit = Topics(settings), PictureLimit()
        self._on_its_way: bytes | str | None = None  # a picture or a row

    async def connect(self, token: str, use: Callable[[Send], Awaitable[None]]) -> None:
        url, available = self._settings.address, self._topics.available
        client = aiomqtt.Client(
            url.host or "",
            url.port or (8883 if self._tls else 1883),
            username=url.user,
            password=url.password,
            # With the same id, a replica that takes over ends a frozen one's session. Otherwise
            # that one's will would say "offline" later.
            identifier=f"linetrail{token}",
            will=aiomqtt.Will(available, "offline", qos=1, retain=True),
            keepalive=KEEPALIVE_SECONDS,
            timeout=TIMEOUT_SECONDS,
            tls_context=self._tls,
        )
        self._on_its_way = None
        try:
            async with client:
                try:
                    await client.publish(available, "online", qos=1, retain=True)
                    await self._serve(client, use)
                finally:  # a broker discards the will of a client that leaves politely
                    with suppress(aiomqtt.MqttError):
                        await client.publish(available, "offline", 1, True, timeout=1)
        except aiomqtt.MqttError as error:
            raise DeliveryError(str(error)) from None

    async def _serve(self, client: aiomqtt.Client, use: Callable[[Send], Awaitable[None]]) -> None:
        for topic in self._topics.possibly_stale:  # a broker sends what it retains at once
            await client.subscribe(topic)
            await client.unsubscribe(topic)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._listen(client))
                group.create_task(self._keep_retained(client))
                await use(partial(self._publish, client))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _listen(self, client: aiomqtt.Client) -> None:
        """Clear what should not be retained, and raise when the broker hangs up."""
        with suppress(aiomqtt.MqttError):
            async for message in client.messages:
                if message.retain and message.topic.value not in self._retained():
                    await client.publish(message.topic.value, "", retain=True)
        if isinstance(self._on_its_way, bytes):
            self._limit.note_hang_up(len(self._on_its_way))
        failure = MessageRefused if isinstance(self._on_its_way, str) else DeliveryError
        raise failure("the broker closed the connection")

    async def _keep_retained(self, client: aiomqtt.Client) -> None:
        told: dict[str, str | None] = {}
        while True:
            wanted = self._retained()
            for topic, payload in (dict.fromkeys(told, "") | wanted).items():  # "" clears a topic
                if payload is not None and told.get(topic) != payload:
                    await client.publish(topic, payload, qos=1, retain=True)
            told = wanted
            await asyncio.sleep(STATUS_SECONDS)

    def _retained(self) -> dict[str, str | None]:
        return self._topics.retained(self._list_cameras().cameras)

    async def _publish(self, client: aiomqtt.Client, message: Message) -> None:
        """The pictures go first, so that whatever the row sets off finds them."""
        news, row = message.news, to_json(row_of(message))
        if isinstance(news, CameraValue):
            topic = self._topics.of_field(news.camera, news.name)
            await self._send(client, topic, row, retain=topic in self._retained())
            return
        left_out, store = 0, self._archive.store
        for view in PictureView:
            if not (self._settings.pictures and news.has_pictures):
                break
            jpeg = await self._archive.threads.call(store.picture, news.sighting.id, view)
            if jpeg and self._limit.allows(len(jpeg)):
                await self._send(client, self._topics.of_camera(news.camera, view), jpeg)
            elif jpeg:
                left_out += 1
        await self._send(client, self._topics.of_camera(news.camera, "sighting"), row)
        self._pictures_left_out.inc(left_out)

    async def _send(
        self, client: aiomqtt.Client, topic: str, payload: bytes | str, retain: bool = False
    ) -> None:
        self._on_its_way = payload
        await client.publish(topic, payload, qos=1, retain=retain)
        self._on_its_way = None
