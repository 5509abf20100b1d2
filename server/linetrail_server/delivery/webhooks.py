"""Webhooks, signed as the Standard Webhooks specification says."""

from __future__ import annotations

import base64
import hmac
import os
import ssl
import time
from collections.abc import Awaitable, Callable
from email.utils import parsedate_to_datetime
from functools import partial

import aiohttp

from linetrail.events import Stage
from linetrail.export.rows import iso_time, to_json
from linetrail.history.records import Notice
from linetrail_server.delivery.transport import TIMEOUT_SECONDS, DeliveryError, Send, row_of
from linetrail_server.settings.history import WebhookSettings


class Webhook:
    def __init__(self, settings: WebhookSettings) -> None:
        self._settings = settings
        self._tls = settings.tls_context()

    async def connect(self, token: str, use: Callable[[Send], Awaitable[None]]) -> None:
        timeout = aiohttp.ClientTimeout(TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(timeout=timeout) as session:
            await use(partial(self._post, session, token))

    async def _post(self, session: aiohttp.ClientSession, token: str, notice: Notice) -> None:
        body = _body(notice)
        message_id, now = f"msg_{token}_{notice.cursor}", str(int(time.time()))
        signature = hmac.digest(
            self._settings.key, f"{message_id}.{now}.".encode() + body, "sha256"
        )
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            async with session.post(
                self._settings.address,
                data=body,
                headers=headers,
                allow_redirects=False,
                ssl=self._tls,
            ) as response:
                status, wait = response.status, response.headers.get("Retry-After", "")
        except (aiohttp.ClientError, OSError) as error:
            raise DeliveryError(_cause(error)) from None
        if status // 100 != 2:
            raise DeliveryError(f"it answered {status}", seconds_asked(wait))


def seconds_asked(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0


def _body(notice: Notice) -> bytes:
    sighting = notice.hit.sighting
    lasted = 0 if sighting.stage is Stage.NEW else sighting.end - sighting.start
    happened = iso_time((sighting.wall_time or 0) + lasted)
    event = {"type": f"sighting.{sighting.stage}", "timestamp": happened, "data": row_of(notice)}
    return to_json(event).encode()


def _cause(error: Exception) -> str:
    """aiohttp's own messages quote the URL."""
    match error:
        case TimeoutError():
            return f"it did not answer in {TIMEOUT_SECONDS:g} s"
        case ssl.SSLError() | ssl.CertificateError():
            return "TLS failed; for a private authority, give ca_file"
        case aiohttp.ClientConnectorDNSError():
            return "the host's name is unknown"
        case OSError(errno=int(number)):
            return os.strerror(number)
        case _:
            return "the connection broke"
