"""The links in a webhook's message. Each opens one picture, without the server's token."""

from __future__ import annotations

import hmac

from linetrail.history.records import PictureView
from linetrail_server.settings import Settings, reachable_host

PATH = "/pictures/{id}/{view}.jpg"


class PictureLinks:
    """A link is signed with its webhook's secret, so any replica honours it until that changes."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._base = ""

    def serve_on(self, port: int) -> None:
        """Say which port the HTTP server has. It may block, to look up the host's address."""
        settings = self._settings
        if settings.webhooks:
            scheme = "https" if settings.tls_cert else "http"
            self._base = settings.public_url or f"{scheme}://{reachable_host(settings.http)}:{port}"

    def of(self, sighting_id: int, secret: bytes) -> dict[str, str]:
        paths = {view.value: PATH.format(id=sighting_id, view=view) for view in PictureView}
        return {
            v: f"{self._base}{path}?key={_signature(secret, path)}" for v, path in paths.items()
        }

    def opens(self, path: str, key: str) -> bool:
        offered = key.encode(errors="replace")
        valid = (_signature(webhook.key, path).encode() for webhook in self._settings.webhooks)
        return any(hmac.compare_digest(offered, signature) for signature in valid)


def _signature(secret: bytes, path: str) -> str:
    return hmac.digest(secret, f"picture {path}".encode(), "sha256")[:16].hex()
