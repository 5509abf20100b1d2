"""Passes a watcher's call on to the replica that runs its camera."""

from __future__ import annotations

import grpc

from linetrail_api.channel import keepalive
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1.text_tracking_pb2_grpc import TextTrackingServiceStub
from linetrail_server.duties import Send
from linetrail_server.refusal import Code, Refusal
from linetrail_server.settings import Settings, reachable_host

RELAYED_KEY = "linetrail-relayed"  # metadata: such a call is never passed on again
OPTIONS = [*keepalive(), ("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]


def own_address(settings: Settings, port: int) -> str:
    """Where the other replicas can reach this one."""
    return settings.advertise or f"{reachable_host(settings.listen)}:{port}"


class Relay:
    """It shows the other replica this one's own token and certificate."""

    def __init__(self, authorization: str, credentials: grpc.ChannelCredentials | None) -> None:
        self._metadata = (("authorization", authorization), (RELAYED_KEY, "1"))
        self._credentials = credentials

    async def watch(self, address: str, request: pb.WatchCameraRequest, send: Send) -> None:
        """It ends only by raising."""
        if self._credentials:
            channel = grpc.aio.secure_channel(address, self._credentials, OPTIONS)
        else:
            channel = grpc.aio.insecure_channel(address, OPTIONS)
        async with channel:
            try:
                call = TextTrackingServiceStub(channel).WatchCamera(
                    request, metadata=self._metadata
                )
                async for response in call:
                    await send(response)
            except grpc.aio.AioRpcError as error:
                if error.code() in (Code.RESOURCE_EXHAUSTED, Code.INVALID_ARGUMENT):
                    raise Refusal(error.code(), error.details() or "") from None
                raise Unreachable(f"{error.code().name}: {error.details()}") from None
        raise Unreachable("the call ended")


class Unreachable(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(Code.UNAVAILABLE, "the camera's replica is away; watch it again")
        self.cause = cause
