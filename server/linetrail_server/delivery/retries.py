"""When to try a failing destination again, and when to give up on one message."""

from __future__ import annotations

import time

from linetrail.history.outbox import Message
from linetrail.history.records import Hit
from linetrail.sources.backoff import Backoff
from linetrail_server.delivery.transport import DeliveryError, MessageRefused
from linetrail_server.telemetry.logs import log

LONGEST_RETRY, LONGEST_ASKED = 30.0, 600.0  # seconds
REFUSAL_SECONDS = 10.0  # a refusal that is repeated after this long will last


class Retries:
    """A destination that is away is tried for ever. One that objects is not."""

    def __init__(self, label: str) -> None:
        self.problem: str | None = None
        self._label = label
        self._backoff = Backoff(LONGEST_RETRY)
        self._subject: object = None  # of the message that is on its way
        self._refused: tuple[object, float, float] | None = None  # a subject, from when to when

    def has_given_up(self, message: Message) -> bool:
        """Ask before each try. A sighting's messages say much the same, so they share one wait."""
        news = message.news
        self._subject = news.sighting.id if isinstance(news, Hit) else message.cursor
        if not self._refused:
            return False
        subject, first, last = self._refused
        if subject != self._subject or last - first < REFUSAL_SECONDS:
            return False
        self._refused = subject, first, first  # its next message still gets one try
        self._backoff.reset()
        return True

    def note_success(self) -> None:
        if self.problem:
            log.info("destination is back", destination=self._label)
        self.problem = None
        self._backoff.reset()
        if self._refused and self._refused[0] == self._subject:
            self._refused = None

    def after_failure(self, error: DeliveryError) -> float:
        """The seconds to wait."""
        if str(error) != self.problem:
            log.warning("destination is failing", destination=self._label, problem=str(error))
        self.problem, now = str(error), time.monotonic()
        if not isinstance(error, MessageRefused):
            self._refused = None
            return max(self._backoff.after_failure(), min(error.retry_after, LONGEST_ASKED))
        first = self._refused[1] if self._refused and self._refused[0] == self._subject else now
        self._refused = self._subject, first, now
        left = first + REFUSAL_SECONDS - now
        return max(min(self._backoff.after_failure(), left), 0.0)
