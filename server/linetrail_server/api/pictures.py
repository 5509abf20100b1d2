"""The pictures that webhooks' messages link to."""

from __future__ import annotations

from aiohttp import web

from linetrail_api.v1 import text_tracking_pb2 as pb
from linetrail_server.api.service import Service
from linetrail_server.delivery.links import PATH
from linetrail_server.refusal import Code, Refusal


def picture_route(service: Service) -> web.RouteDef:
    async def send(request: web.Request) -> web.Response:
        if not service.links.opens(request.path, request.query.get("key", "")):
            raise web.HTTPForbidden(text="the link's key is not valid\n")
        view = pb.View.Value(f"VIEW_{request.match_info['view'].upper()}")
        asked = pb.GetPictureRequest(sighting_id=int(request.match_info["id"]), view=view)
        try:
            with service.call("GetPicture", request.remote or ""):
                picture = await service.get_picture(asked)
        except Refusal as refusal:
            status = 404 if refusal.code is Code.NOT_FOUND else 503
            return web.Response(status=status, text=f"{refusal.message}\n")
        return web.Response(body=picture.jpeg, content_type="image/jpeg")

    return web.get(PATH.format(id=r"{id:\d{1,18}}", view="{view:crop|scene}"), send)
