"""Lets a pattern choose among the readings that the reader itself thought possible."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.readings import CLEAR, Reading

LEAST_ODDS = 0.02  # of all the changes together, against the reader's first choices
MOST_TRIED = 200  # readings

Find = Callable[[str], str | None]


class Change(NamedTuple):
    """Another choice for one character, or for the space after it."""

    cost: float  # the log of how many times less likely it is
    place: int
    symbol: str | None  # empty to leave the character out; None to add or remove the space
    probability: float = 0.0  # once the first choice is ruled out


def steered(reading: Reading, patterns: Sequence[Find], script: str) -> Reading:
    """The likeliest alternative that contains a pattern, or else the reading as it is.

    Patterns take turns, and none undoes another's match.
    """
    for find in patterns:
        met = [other for other in patterns if other(reading.text(script)) is not None]
        for other in alternatives(reading):
            text = other.text(script)
            if all(wanted(text) is not None for wanted in (find, *met)):
                reading = other
                break
    return reading


def alternatives(reading: Reading) -> Iterator[Reading]:
    """The reading, and then the others that its doubts allow, the likeliest first."""
    yield reading
    limit = -math.log(LEAST_ODDS)
    changes = sorted(_changes(reading.characters), key=lambda change: change.cost)
    # Each set of changes leads to two dearer ones: with the next change added, or in place of
    # its last. That reaches every set once.
    queue: list[tuple[float, tuple[int, ...]]] = [(changes[0].cost, (0,))] if changes else []
    for _ in range(MOST_TRIED):
        if not queue or queue[0][0] > limit:
            return
        cost, chosen = heapq.heappop(queue)
        last = chosen[-1]
        if last + 1 < len(changes):
            cost += changes[last + 1].cost
            heapq.heappush(queue, (cost, (*chosen, last + 1)))
            heapq.heappush(queue, (cost - changes[last].cost, (*chosen[:-1], last + 1)))
        made = [changes[index] for index in chosen]
        if len({(change.place, change.symbol is None) for change in made}) == len(made):
            yield _changed(reading, made)


def _changes(characters: Sequence[Character]) -> Iterator[Change]:
    for place, character in enumerate(characters):
        first = character.probability
        if first < CLEAR:
            absent = 1 - first - sum(probability for _, probability in character.rivals)
            for symbol, probability in (*character.rivals, ("", absent)):
                if probability > LEAST_ODDS * first and symbol != HIDDEN:
                    cost = max(math.log(first / probability), 0.0)
                    yield Change(cost, place, symbol, min(probability / (1 - first), 1.0))
        doubt = min(character.space, 1 - character.space)
        if doubt > LEAST_ODDS and place < len(characters) - 1:
            yield Change(math.log((1 - doubt) / doubt), place, None)


def _changed(reading: Reading, changes: Sequence[Change]) -> Reading:
    characters = list(reading.characters)
    for _, place, symbol, probability in changes:
        old = characters[place]
        if symbol is None:
            characters[place] = old._replace(space=float(not old.is_spaced), border=0.0)
        else:
            rivals = tuple(rival for rival in old.rivals if rival[0] != symbol)
            characters[place] = old._replace(symbol=symbol, probability=probability, rivals=rivals)
    kept: list[Character] = []
    for character in characters:
        if character.symbol:
            kept.append(character)
        elif kept:
            kept[-1] = kept[-1]._replace(space=max(kept[-1].space, character.space))
    return rewritten(reading, kept)


def rewritten(reading: Reading, characters: Sequence[Character]) -> Reading:
    """The reading with these characters in place of its own. Its marks stay."""
    marks = [Character(HIDDEN, 1.0, position) for position in reading.hidden]
    return Reading([*characters, *marks], reading.is_upside_down)
