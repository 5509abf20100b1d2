"""Tells the ticks of a clock in the picture, which would otherwise be a sighting every second."""

from __future__ import annotations

import re
from dataclasses import dataclass

from linetrail.wording import same_words

TIME = re.compile(r"(\d\d?) ?[:：] ?([0-5]\d) ?[:：] ?([0-5]\d)")
DIAL = 12 * 3600  # seconds
SLACK = 2.5  # seconds by which a reading may be off
FORGET = 60.0  # seconds


@dataclass
class _Clock:
    words: str  # all that it shows but the time
    lead: float  # over our own clock
    seen_at: float


class Clocks:
    """A clock is text that keeps time. A timetable or a stopped timer does not."""

    def __init__(self) -> None:
        self._known: list[_Clock] = []

    def has_only_ticked(self, text: str, now: float) -> bool:
        """Whether the text, in view `now`, is one seen lately with only its time moved on."""
        if not (shown := TIME.search(text)):
            return False
        lead = int(shown[1]) * 3600 + int(shown[2]) * 60 + int(shown[3]) - now
        words = text[: shown.start()] + text[shown.end() :]
        self._known = [clock for clock in self._known if now - clock.seen_at < FORGET]
        for clock in self._known:
            keeps_time = (lead - clock.lead + SLACK) % DIAL <= 2 * SLACK
            if keeps_time and same_words(words, clock.words):
                clock.lead, clock.seen_at = lead, now
                return True
        self._known.append(_Clock(words, lead, now))
        return False
