"""The HTTP port: probes, metrics and the viewer."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from linetrail.errors import LinetrailError
from linetrail_server.api.access import DENIED
from linetrail_server.api.pictures import picture_route
from linetrail_server.api.service import Service
from linetrail_server.api.viewer.routes import Viewer
from linetrail_server.settings import is_loopback, split_address

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

PROBES = ("/healthz", "/readyz")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


async def open_http_port(service: Service) -> tuple[web.AppRunner, int]:
    """A running server, and its port."""
    host, port = split_address(service.settings.http)
    runner = web.AppRunner(_application(service), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port, ssl_context=service.access.ssl_context).start()
    except OSError as error:
        await runner.cleanup()
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise LinetrailError(
            f"cannot listen on {service.settings.http}: {reason}; choose another with --http"
        ) from None
    return runner, runner.addresses[0][1]


def _application(service: Service) -> web.Application:
    access = service.access
    # With nothing else to keep it out, a site could point its own name at this machine.
    local_names_only = not (
        access.needs_token or access.needs_certificate or service.settings.insecure
    )

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path not in PROBES:
            if access.needs_certificate and not request.get_extra_info("peercert"):
                raise web.HTTPForbidden(text="a client certificate is needed\n")
            if local_names_only and not is_loopback(request.url.host or ""):
                raise web.HTTPForbidden(text="use localhost or 127.0.0.1 as the host\n")
        return await handler(request)

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        if refusal := service.pool.unready:
            raise web.HTTPServiceUnavailable(text=f"{refusal.message}\n")
        return web.Response(text="ok\n")

    async def metrics(request: web.Request) -> web.Response:
        if not access.allows(request.headers.get("Authorization", "")):
            raise web.HTTPUnauthorized(text=f"{DENIED}\n", headers={"WWW-Authenticate": "Bearer"})
        body = generate_latest(service.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    limit = service.settings.limits.message_bytes
    application = web.Application(middlewares=[guard], client_max_size=limit)
    application.on_response_prepare.append(add_headers)
    application.add_routes([*Viewer(service).routes(), picture_route(service)])
    application.add_routes(
        [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", metrics)]
    )
    return application
