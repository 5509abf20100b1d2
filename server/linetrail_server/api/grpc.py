"""The gRPC port: the service itself, health and reflection."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from linetrail.errors import LinetrailError
from linetrail_api.channel import PING_SECONDS, SERVER_PING_INTERVAL, SERVICE_NAME, keepalive
from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_api.v1 import text_tracking_pb2_grpc as rpc
from linetrail_server.api.access import DENIED
from linetrail_server.api.service import Service
from linetrail_server.fleet.relay import RELAYED_KEY
from linetrail_server.refusal import Code, Refusal, WorkerLost

T = TypeVar("T")
Context = grpc.aio.ServicerContext[Any, Any]

METHODS = pb.DESCRIPTOR.services_by_name["TextTrackingService"].methods_by_name
NO_RETRY = (("grpc-retry-pushback-ms", "-1"),)  # overrides a gRPC client's own retry policy


def open_grpc_port(service: Service, health_servicer: Any) -> tuple[grpc.aio.Server, int]:
    """A server that is bound but not started, and its port."""
    settings = service.settings
    server = grpc.aio.server(
        interceptors=[_TokenCheck(service), _DetectUnread()],
        options=[
            # Behind nginx, a client that pauses in its reading holds up the answers to pings too.
            *keepalive(settings.limits.idle_seconds + PING_SECONDS, SERVER_PING_INTERVAL),
            ("grpc.http2.min_ping_interval_without_data_ms", 5000),
            ("grpc.keepalive_permit_without_calls", 1),
            ("grpc.max_receive_message_length", settings.limits.message_bytes),
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port
        ],
    )
    rpc.add_TextTrackingServiceServicer_to_server(_Servicer(service), server)
    health_pb2_grpc.add_HealthServicer_to_server(health_servicer, server)
    reflection.enable_server_reflection([SERVICE_NAME, health.SERVICE_NAME], server)
    try:
        if credentials := service.access.grpc_credentials:
            return server, server.add_secure_port(settings.listen, credentials)
        return server, server.add_insecure_port(settings.listen)
    except RuntimeError:
        raise LinetrailError(
            f"cannot listen on {settings.listen}: the port is in use, or the address is not "
            "this machine's; choose another with --listen"
        ) from None


class _TokenCheck(grpc.aio.ServerInterceptor):
    """Turns a stranger away before any of its messages is read. Health needs no token."""

    def __init__(self, service: Service) -> None:
        self._service = service

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        path = handler_call_details.method
        authorization = dict(handler_call_details.invocation_metadata).get("authorization", "")
        if path.startswith(f"/{health.SERVICE_NAME}/") or self._service.access.allows(
            authorization
        ):
            return await continuation(handler_call_details)
        name = path.rpartition("/")[2]

        async def deny(_: object, context: Context) -> None:
            method = name if name in METHODS else "other"
            with suppress(Refusal), self._service.call(method, context.peer()):
                raise Refusal(Code.UNAUTHENTICATED, DENIED)
            await context.abort(Code.UNAUTHENTICATED, DENIED)

        return grpc.stream_stream_rpc_method_handler(deny)


class _DetectUnread(grpc.aio.ServerInterceptor):
    """gRPC reads and parses a unary request before its handler may refuse it. As a stream of one
    message, which is the same on the wire, the handler decides."""

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler_call_details.method != f"/{SERVICE_NAME}/Detect":
            return handler
        return grpc.stream_unary_rpc_method_handler(
            handler.unary_unary, response_serializer=handler.response_serializer
        )


class _Servicer(rpc.TextTrackingServiceServicer):
    def __init__(self, service: Service) -> None:
        self._service = service

    async def Track(self, requests: AsyncIterator[pb.TrackRequest], context: Context) -> None:  # type: ignore[override]
        writable = False

        async def send(response: pb.TrackResponse) -> None:
            nonlocal writable
            writable = False  # a write that fails leaves the call unfit for another
            await self._service.written(context.write(response))
            writable = True

        try:
            with self._service.call("Track", context.peer()):
                await self._service.uploads.track(requests, send)
        except Refusal as refusal:
            if writable:  # never before `accepted`: gRPC retries only calls that got no response
                failure = pb.Failure(code=refusal.code.value[0], message=refusal.message)
                with suppress(Refusal):
                    await send(pb.TrackResponse(failure=failure))
            await context.abort(refusal.code, refusal.message)

    async def Detect(self, _: object, context: Context) -> pb.DetectResponse:
        async def read() -> bytes:
            if not isinstance(request := await context.read(), bytes):
                raise Refusal(Code.DATA_LOSS, "the picture did not arrive")
            return request

        try:
            with self._service.call("Detect", context.peer()):
                return await self._service.uploads.detect(read)
        except WorkerLost as refusal:
            await context.abort(refusal.code, refusal.message, NO_RETRY)
        except Refusal as refusal:
            await context.abort(refusal.code, refusal.message)

    async def ListCameras(self, _: object, context: Context) -> pb.ListCamerasResponse:
        with self._service.call("ListCameras", context.peer()):
            return self._service.list_cameras()

    async def WatchCamera(self, request: pb.WatchCameraRequest, context: Context) -> None:  # type: ignore[override]
        is_relayed = any(key == RELAYED_KEY for key, _ in context.invocation_metadata() or ())
        watching = partial(self._service.watch_camera, request, self._sender(context), is_relayed)
        await self._answer("WatchCamera", context, watching)

    async def Search(self, request: pb.SearchRequest, context: Context) -> pb.SearchResponse:
        return await self._answer("Search", context, partial(self._service.search, request))

    async def GetPicture(
        self, request: pb.GetPictureRequest, context: Context
    ) -> pb.GetPictureResponse:
        return await self._answer(
            "GetPicture", context, partial(self._service.get_picture, request)
        )

    async def WatchSightings(self, request: pb.WatchSightingsRequest, context: Context) -> None:  # type: ignore[override]
        watching = partial(self._service.watch_sightings, request, self._sender(context))
        await self._answer("WatchSightings", context, watching)

    def _sender(self, context: Context) -> Callable[[object], Awaitable[None]]:
        return lambda response: self._service.written(context.write(response))

    async def _answer(self, method: str, context: Context, work: Callable[[], Awaitable[T]]) -> T:
        try:
            with self._service.call(method, context.peer()):
                return await work()
        except Refusal as refusal:
            await context.abort(refusal.code, refusal.message)
