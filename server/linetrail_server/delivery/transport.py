"""What a courier needs from MQTT or from a webhook."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Protocol

from linetrail.export.rows import Row
from linetrail.history.outbox import Message

TIMEOUT_SECONDS = 15.0  # for a destination to take one message

Send = Callable[[Message], Awaitable[None]]


class DeliveryError(Exception):
    """Its text is logged, so it never quotes a URL or what a destination answered."""

    def __init__(self, problem: str, retry_after: float = 0.0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class MessageRefused(DeliveryError):
    """The destination is there, and objects to this message."""


class Transport(Protocol):
    async def connect(self, token: str, use: Callable[[Send], Awaitable[None]]) -> None:
        """Hand `use` a way to send, until either fails. `token` is this destination's own."""


def row_of(message: Message) -> Row:
    return message.news.row | {"cursor": message.cursor}
