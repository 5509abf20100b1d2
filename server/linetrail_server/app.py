"""The server's life: start, reload on SIGHUP, and drain on SIGTERM."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Callable
from contextlib import AsyncExitStack

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from linetrail.errors import OptionError
from linetrail_api.channel import SERVICE_NAME
from linetrail_server.api.grpc import open_grpc_port
from linetrail_server.api.http import open_http_port
from linetrail_server.api.service import Service
from linetrail_server.memory import share_one_heap
from linetrail_server.settings import Settings
from linetrail_server.telemetry.logs import configure_logging, log

FLUSH_SECONDS = 5  # for stopped streams to send their last tracks


async def serve(load_settings: Callable[..., Settings]) -> None:
    """Run until SIGTERM or SIGINT. A second one cuts the drain short."""
    settings = load_settings()
    configure_logging()
    share_one_heap()
    stopping, impatient, reload, readiness_changed = (asyncio.Event() for _ in range(4))
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGHUP, reload.set)
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(
            number, lambda: (impatient if stopping.is_set() else stopping).set()
        )

    service = Service(settings, readiness_changed.set)
    if service.archive:
        await service.archive.open()
    health_servicer = health.aio.HealthServicer()
    grpc_server, grpc_port = open_grpc_port(service, health_servicer)
    http_server, http_port = await open_http_port(service)
    service.links.serve_on(http_port)

    async def report_health() -> None:
        while True:
            readiness_changed.clear()
            status = (
                HealthCheckResponse.NOT_SERVING
                if service.pool.unready
                else HealthCheckResponse.SERVING
            )
            for name in ("", SERVICE_NAME):
                await health_servicer.set(name, status)
            await readiness_changed.wait()

    async def reload_cameras() -> None:
        while await reload.wait():
            reload.clear()
            await _reload(service, load_settings)

    # A task of the group that fails ends the server, rather than leaving it half alive.
    async with asyncio.TaskGroup() as group, AsyncExitStack() as stack:
        for chore in (service.pool.run, report_health):
            stack.callback(group.create_task(chore()).cancel)
        if service.archive:
            stack.callback(group.create_task(service.archive.run()).cancel)
            stack.push_async_callback(service.archive.close)
        stack.push_async_callback(http_server.cleanup)
        stack.push_async_callback(grpc_server.stop, FLUSH_SECONDS)
        await service.duties.configure(settings.cameras)
        await grpc_server.start()
        stack.callback(group.create_task(service.duties.run(grpc_port)).cancel)
        reloading = group.create_task(reload_cameras())
        scheme = "https" if settings.tls_cert else "http"
        log.info(
            "listening",
            grpc=f"{settings.listen.rpartition(':')[0]}:{grpc_port}",
            http=f"{scheme}://{settings.http.rpartition(':')[0]}:{http_port}",
        )
        await stopping.wait()
        log.info("draining", streams=service.pool.active)
        reloading.cancel()
        # Closing the port at once sends a proxy's new calls to another replica.
        group.create_task(grpc_server.stop(settings.limits.drain_seconds + FLUSH_SECONDS))
        draining = group.create_task(service.pool.drain(impatient))
        await service.close()
        await draining
    log.info("stopped")


async def _reload(service: Service, load_settings: Callable[..., Settings]) -> None:
    try:
        settings = load_settings(has_cameras=bool(service.duties.cameras))
    except OptionError as error:
        service.metrics.config_is_valid.set(0)
        log.error("reload refused; nothing changed", problem=str(error))
        return
    service.metrics.config_is_valid.set(1)
    await service.duties.configure(settings.cameras)
    if service.archive:
        service.archive.configure(settings)
    log.info("reloaded", cameras=sorted(settings.cameras))
    reloaded = {"cameras": settings.cameras, "lists": settings.lists}
    if service.settings.model_copy(update=reloaded) != settings:
        log.warning("settings other than cameras and lists take effect only on a restart")
