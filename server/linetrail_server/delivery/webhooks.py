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
from linetrail.history.outbox import Message
from linetrail.history.records import Hit
from linetrail_server.delivery.links import PictureLinks
from linetrail_server.delivery.transport import (
    TIMEOUT_SECONDS,
    DeliveryError,
    MessageRefused,
    Send,
    row_of,
)
from linetrail_server.settings import is_loopback
from linetrail_server.settings.history import WebhookSettings

# These say that the address or the password is wrong, or to come back later. Any other 4xx is an
# objection to the message itself.
NOT_THE_MESSAGE = {401, 404, 405, 407, 408, 410, 421, 423, 425, 426, 429}


class Webhook:
    def __init__(self, settings: WebhookSettings, links: PictureLinks) -> None:
        self._settings, self._links = settings, links
        self._tls = settings.tls_context()

    async def connect(self, token: str, use: Callable[[Send], Awaitable[None]]) -> None:
        timeout = aiohttp.ClientTimeout(TIMEOUT_SECONDS)
        may_use_proxy = not is_loopback(self._settings.address.host or "")
        async with aiohttp.ClientSession(timeout=timeout, trust_env=may_use_proxy) as session:
            await use(partial(self._post, session, token))

    async def _post(self, session: aiohttp.ClientSession, token: str, message: Message) -> None:
        hit = message.news
        assert isinstance(hit, Hit)  # a webhook takes no fields
        body, now = self._body(message, hit), str(int(time.time()))
        made_at = round(message.made_at * 1e6)  # a restored store gives out its cursors again
        message_id = f"msg_{token}_{made_at:x}_{hit.sighting.stage}_{message.cursor}"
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
        if status // 100 == 4 and status not in NOT_THE_MESSAGE:
            raise MessageRefused(f"it answered {status}")
        if status // 100 != 2:
            raise DeliveryError(f"it answered {status}", seconds_asked(wait))

    def _body(self, message: Message, hit: Hit) -> bytes:
        sighting = hit.sighting
        lasted = 0 if sighting.stage is Stage.NEW else sighting.end - sighting.start
        pictures = self._links.of(sighting.id, self._settings.key) if hit.has_pictures else {}
        event = {
            "type": f"sighting.{sighting.stage}",
            "timestamp": iso_time((sighting.wall_time or 0) + lasted),
            "data": row_of(message),
            "pictures": pictures,
        }
        return to_json(event).encode()


def seconds_asked(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0


def _cause(error: Exception) -> str:
    """aiohttp's own messages quote the URL."""
    match error:
        case TimeoutError():
            return f"it did not answer in {TIMEOUT_SECONDS:g} s"
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", "")
            return f"its certificate was refused: {reason}; a private authority goes in ca_file"
        case ssl.SSLError():
            return f"TLS failed: {getattr(error.__cause__, 'reason', None) or 'no handshake'}"
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "the proxy failed; NO_PROXY names the hosts that do not need it"
        case aiohttp.ClientConnectorDNSError():
            return "the host's name is unknown"
        case OSError(errno=int(number)):
            return os.strerror(number)
        case _:
            return "the connection broke"
