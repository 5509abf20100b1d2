"""One character of a reading, and the marks that a reader gives in place of characters."""

from __future__ import annotations

from typing import NamedTuple

BORDER = "\t"  # between two cells, tabs or headlines
HIDDEN = "\ufffd"  # letters are hidden here, or this one is outside the alphabet
UPSIDE_DOWN = "\u21ba"

Choices = tuple[tuple[str, float], ...]  # symbols and their probabilities


class Character(NamedTuple):
    """One character other than a space."""

    symbol: str
    probability: float
    position: float  # of its middle, in strip heights from the strip's left end
    space: float = 0.0  # the probability that a space or a border follows
    border: float = 0.0  # the probability that a border does
    rivals: Choices = ()  # the reader's next choices

    @property
    def is_spaced(self) -> bool:
        return self.space >= 0.5
