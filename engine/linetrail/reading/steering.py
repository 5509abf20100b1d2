"""Lets a pattern choose among the readings that the reader itself thought possible."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.readings import CLEAR, Reading
from linetrail.wording import same_words

LEAST_ODDS = 0.02  # of all the changes together, against the reader's first choices
LEAD = 3  # times as likely as any other match
SPACE_WEIGHT = 0.3  # of a character's: how wide a gap must be to count is a matter of taste
MOST_TRIED = 200  # readings
# Many faces, and most number plates, draw these alike. A reader picks one by habit, however sure.
DRAWN_ALIKE = {"I": "1", "l": "1", "1": "I", "O": "0", "0": "O"}
ALIKE_ODDS = 0.3  # against the reader's pick
ALIKE_SHARE = 1 / 3  # of a code's characters may be taken for the others that are drawn so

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
    for cost, other in _ranked(reading, [*_doubts(reading), *_look_alikes(reading)]):
        if best and cost > best[0] + math.log(LEAD):
            break
        text = other.text(script)
        match = find(text)
        if (
            not match
            or _splits_a_number(match, text)
            or _is_forced(match, other, reading)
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


def _is_forced(match: str, other: Reading, reading: Reading) -> bool:
    """Whether look-alikes have made a code of something else, such as SC00TER of SCOOTER.

    They may only mend a few characters of whole words, among which a digit was read.
    """
    sure = {c.position: c.symbol for c in reading.characters if c.probability >= CLEAR}
    swapped = [c.symbol for c in other.characters if sure.get(c.position, c.symbol) != c.symbol]
    if not swapped:
        return False
    before, _, after = other.shown.partition(match)
    return (
        any(map(str.isalnum, before[-1:] + after[:1]))
        or sum(map(str.isdigit, match)) <= sum(map(str.isdigit, swapped))
        or len(swapped) > ALIKE_SHARE * len(match.replace(" ", ""))
    )


def alternatives(reading: Reading) -> Iterator[Reading]:
    """The reading, and then the others that its doubts allow, the likeliest first."""
    yield reading
    yield from (other for _, other in _ranked(reading, _doubts(reading)))


def _ranked(reading: Reading, choices: Iterable[Change]) -> Iterator[tuple[float, Reading]]:
    limit = -math.log(LEAST_ODDS)
    changes = sorted(choices, key=lambda change: change.cost)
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


def _look_alikes(reading: Reading) -> Iterator[Change]:
    for place, character in enumerate(reading.characters):
        if symbol := DRAWN_ALIKE.get(character.symbol):
            both = character.probability + dict(character.rivals).get(symbol, 0.0)
            yield Change(-math.log(ALIKE_ODDS), place, symbol, both)


def _doubts(reading: Reading) -> Iterator[Change]:
    characters = reading.characters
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
