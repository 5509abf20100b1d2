"""Lets a pattern choose among the readings that the reader itself thought possible."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.readings import CLEAR, Reading
from linetrail.wording import same_words

LEAST_ODDS = 0.02  # of all the changes together, against the reader's first choices
LEAD = 3  # times as likely as any other match
SPACE_WEIGHT = 0.3  # of a character's: how wide a gap must be to count is a matter of taste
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
        text = reading.text(script)
        if find(text) is None:
            met = [other for other in patterns if other(text) is not None]
            reading = _matching(reading, find, met, script) or reading
    return reading


def _matching(reading: Reading, find: Find, met: Sequence[Find], script: str) -> Reading | None:
    """None also if two different matches are about as likely, as either would be a guess."""
    best: tuple[float, str, Reading] | None = None
    for cost, other in _ranked(reading):
        if best and cost > best[0] + math.log(LEAD):
            break
        text = other.text(script)
        match = find(text)
        if (
            not match
            or _splits_a_number(match, text)
            or any(wanted(text) is None for wanted in met)
        ):
            continue
        if best and not same_words(match, best[1]):
            return None
        best = best or (cost, match, other)
    return best[2] if best else None


def _splits_a_number(match: str, text: str) -> bool:
    before, _, after = text.partition(match)
    return any(len(p) == 2 and p.isdigit() for p in (before[-1:] + match[0], match[-1] + after[:1]))


def alternatives(reading: Reading) -> Iterator[Reading]:
    """The reading, and then the others that its doubts allow, the likeliest first."""
    yield reading
    yield from (other for _, other in _ranked(reading))


def _ranked(reading: Reading) -> Iterator[tuple[float, Reading]]:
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
            dearer = cost + changes[last + 1].cost
            heapq.heappush(queue, (dearer, (*chosen, last + 1)))
            heapq.heappush(queue, (dearer - changes[last].cost, (*chosen[:-1], last + 1)))
        made = [changes[index] for index in chosen]
        if len({(change.place, change.symbol is None) for change in made}) == len(made):
            yield cost, _changed(reading, made)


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
            yield Change(SPACE_WEIGHT * math.log((1 - doubt) / doubt), place, None)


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
