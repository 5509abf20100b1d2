"""From the reading of a line to the value in it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from statistics import median
from typing import NamedTuple

from linetrail.reading.characters import Character
from linetrail.reading.readings import CLEAR, Reading
from linetrail.reading.steering import Find, alternatives, rewritten

SURE = 0.8  # the probability of a value's weakest character
WIDEST_STEP = 1.45  # of a line's usual one, between two digits of one number
HOLE = 0.65  # strip heights from a digit to its point, which is room for another digit
LIKE_DIGITS = "OoIl"
DECIMALS = re.compile(r"[.,]\d")
MINUS = "-−"


class Value(NamedTuple):
    text: str
    confidence: float  # the probability of its weakest character

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE


def value_in(reading: Reading, find: Find | None, script: str) -> Value | None:
    """What the pattern matches, or all of the line if there is no pattern."""
    if find is None:
        is_whole = reading and not reading.hidden
        return Value(reading.text(script), reading.weakest) if is_whole else None
    for other in _spellings(reading):
        if value := _match(other, find, script):
            return value
    return None


def _spellings(reading: Reading) -> Iterator[Reading]:
    """Drums and segments set their digits apart, so even gaps are first taken for none."""
    characters = list(reading.characters)
    steps = [b.position - a.position for a, b in pairwise(characters)]
    for place, (a, b) in enumerate(pairwise(reading.characters)):
        is_in_number = not a.symbol.isalpha() and not b.symbol.isalpha()
        if a.is_spaced and is_in_number and steps[place] < WIDEST_STEP * median(steps):
            characters[place] = a._replace(space=0.0)
    if tuple(characters) != reading.characters:
        yield from alternatives(rewritten(reading, characters))
    yield from alternatives(reading)


def _match(reading: Reading, find: Find, script: str) -> Value | None:
    text = reading.text(script)
    match = (find(text) or "").strip()
    if not match:
        return None
    characters, start = reading.characters, reading.shown.find(match)
    if start < 0:  # it is typed otherwise than it shows
        return Value(match, reading.weakest)
    first = len(reading.shown[:start].replace(" ", ""))
    end = first + len(match.replace(" ", ""))
    own = characters[first:end]
    before = list(takewhile(lambda c: not c.is_spaced, reversed(characters[:first])))
    after = [b for _, b in takewhile(lambda p: not p[0].is_spaced, pairwise(characters[end - 1 :]))]
    reach = 2 * reading.width
    is_covered = any(
        own[0].position - reach < at < own[-1].position + reach for at in reading.hidden
    )
    lacks_sign = len(before) == 1 and before[0].symbol in MINUS and match[0].isdigit()
    runs_on = _runs_on(own[0], before) or _runs_on(own[-1], after)
    if is_covered or lacks_sign or runs_on or _has_a_hole(own):
        return None
    return Value(match, min(_probability(character) for character in own))


def _has_a_hole(characters: Sequence[Character]) -> bool:
    """Whether a point stands far from its digit. A segment display's thin 1 is often lost there.

    In a face whose characters are all of one width, the point is as far from the next digit.
    """
    return any(
        a.symbol.isdigit()
        and point.symbol in ".,"
        and point.position - a.position > max(HOLE, 1.5 * (b.position - point.position))
        for a, point, b in zip(characters, characters[1:], characters[2:], strict=False)
    )


def _runs_on(outermost: Character, beyond: Sequence[Character]) -> bool:
    """Whether a number may go on past its match: "1O5" is not 1, but "12kg" is 12."""
    if not outermost.symbol.isdigit():
        return False
    if DECIMALS.match("".join(character.symbol for character in beyond)):
        return True
    word = list(takewhile(lambda character: character.symbol.isalnum(), beyond))
    if not word:
        return False
    is_doubtful = word[0].probability < CLEAR or word[0].symbol in LIKE_DIGITS
    return is_doubtful or any(character.symbol.isdigit() for character in word)


def _probability(character: Character) -> float:
    """A pattern that takes a digit here leaves no doubt that it might be a letter."""
    if not character.symbol.isdigit():
        return character.probability
    letters = sum(probability for symbol, probability in character.rivals if symbol.isalpha())
    return min(character.probability / max(1 - letters, character.probability), 1.0)
