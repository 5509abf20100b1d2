"""Says when a camera's packets came, even those that piled up while nothing was read."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
Clock = Callable[[], float]

STALL_SECONDS = 0.5


def with_arrivals(packets: Iterable[T], clock: Clock = time.monotonic) -> Iterator[tuple[T, float]]:
    """Each packet, and when it came or would have come if nothing had held it up.

    After a stall of the network or of this process, the packets of that time come all at once.
    They are spread over the stall. Only a steady flow can stall: some cameras send in bursts.
    """
    source = iter(packets)
    latest = steady_since = clock()
    steady_count = 0
    for packet in source:
        now = clock()
        gap, steady_for = now - latest, latest - steady_since
        if gap >= STALL_SECONDS and steady_for >= STALL_SECONDS:
            yield from _after_stall(packet, source, latest, steady_for / steady_count, clock)
            now = clock()
        else:
            yield packet, now
        latest, steady_count = now, steady_count + 1
        if gap >= STALL_SECONDS:
            steady_since, steady_count = now, 0


def _after_stall(
    first: T, source: Iterator[T], stalled_at: float, interval: float, clock: Clock
) -> list[tuple[T, float]]:
    """The pile ends at a packet that has to be waited for. `interval` is the usual wait."""
    pile, fresh = [first], []
    resumed_at = asked_at = clock()
    gap = resumed_at - stalled_at
    for packet in islice(source, round(gap / interval)):
        if clock() - asked_at > interval / 2:
            fresh = [(packet, clock())]
            break
        pile.append(packet)
        asked_at = clock()
    return [(p, stalled_at + gap * n / len(pile)) for n, p in enumerate(pile, 1)] + fresh
