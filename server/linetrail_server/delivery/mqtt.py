"""MQTT 3.1.1, at QoS 1. A topic is made only of the operator's names, never of what was read."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import aiomqtt

from linetrail.export.rows import to_json
from linetrail.history.records import Notice, PictureView
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.cameras.supervisor import STATES
from linetrail_server.delivery.transport import TIMEOUT_SECONDS, DeliveryError, Send, row_of
from linetrail_server.history.keeper import Keeper
from linetrail_server.settings.history import MqttSettings

KEEPALIVE_SECONDS = 15
STATUS_SECONDS = 0.5

ListCameras = Callable[[], pb.ListCamerasResponse]


class Mqtt:
    def __init__(self, settings: MqttSettings, keeper: Keeper, list_cameras: ListCameras) -> None:
        self._settings, self._keeper, self._list_cameras = settings, keeper, list_cameras
        self._tls = settings.tls_context() if settings.address.scheme == "mqtts" else None
        self._available = f"{settings.prefix}/available"

    async def connect(self, token: str, use: Callable[[Send], Awaitable[None]]) -> None:
        url = self._settings.address
        client = aiomqtt.Client(
            url.host or "",
            url.port or (8883 if self._tls else 1883),
            username=url.user,
            password=url.password,
            # With the same id, a replica that takes over ends a frozen one's session. Otherwise
            # that one's will would say "offline" later.
            identifier=f"linetrail{token}",
            will=aiomqtt.Will(self._available, "offline", qos=1, retain=True),
            keepalive=KEEPALIVE_SECONDS,
            timeout=TIMEOUT_SECONDS,
            tls_context=self._tls,
        )
        try:
            async with client:
                try:
                    await client.publish(self._available, "online", qos=1, retain=True)
                    await self._serve(client, use)
                finally:  # a broker discards the will of a client that leaves politely
                    with suppress(aiomqtt.MqttError):
                        await client.publish(self._available, "offline", 1, True, timeout=1)
        except aiomqtt.MqttError as error:
            raise DeliveryError(str(error)) from None

    async def _serve(self, client: aiomqtt.Client, use: Callable[[Send], Awaitable[None]]) -> None:
        async def notice_a_disconnection() -> None:
            with suppress(aiomqtt.MqttError):
                async for _ in client.messages:
                    pass
            raise DeliveryError("the broker closed the connection")

        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(notice_a_disconnection())
                group.create_task(self._report_states(client))
                await use(partial(self._publish, client))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _report_states(self, client: aiomqtt.Client) -> None:
        told: dict[str, str] = {}
        while True:
            cameras = (c for c in self._list_cameras().cameras if self._settings.covers(c.name))
            states = {camera.name: STATES[camera.state] for camera in cameras}
            for name, state in (dict.fromkeys(told, "") | states).items():  # "" clears the topic
                if told.get(name) != state:
                    await client.publish(self._topic(name, "status"), state, qos=1, retain=True)
            told = states
            await asyncio.sleep(STATUS_SECONDS)

    async def _publish(self, client: aiomqtt.Client, notice: Notice) -> None:
        """The pictures go first, so that whatever the message sets off finds them."""
        hit = notice.hit
        for view in PictureView if self._settings.pictures else ():
            if jpeg := await self._keeper.read(
                partial(self._keeper.store.picture, hit.sighting.id, view)
            ):
                await client.publish(self._topic(hit.camera, view), jpeg, qos=1, retain=True)
        await client.publish(self._topic(hit.camera, "sighting"), to_json(row_of(notice)), qos=1)

    def _topic(self, camera: str | None, leaf: str) -> str:
        return f"{self._settings.prefix}/{camera}/{leaf}"
