"""Where, and how surely, a look's words differ from a known line's."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache

from linetrail.reading.cells import Cell, End
from linetrail.reading.characters import Character
from linetrail.reading.pairing import paired
from linetrail.reading.readings import Reading
from linetrail.wording import wording_key


@dataclass
class Conflicts:
    """Each list has a probability for each character that differs in that way."""

    equal: int = 0
    swapped: list[float] = field(default_factory=list)
    inner: list[float] = field(default_factory=list)  # one reading lacks it, between shared ones
    added: list[float] = field(default_factory=list)  # beyond an end of the known line
    missing: list[float] = field(default_factory=list)  # beyond an end of the look
    unseen: int = 0  # beyond an end at which the line was known to run on
    positions: list[float] = field(default_factory=list)  # of all but those, on the look's strip


def conflicts(known: Reading, known_ends: tuple[End, End], look: Cell) -> Conflicts:
    (our_keys, ours), (their_keys, theirs) = _telling(known), _telling(look.reading)
    here, there = ([c.position for c in characters] for characters in (ours, theirs))
    pairs, here = paired(our_keys, here, their_keys, there)
    shared = [k for k, pair in enumerate(pairs) if None not in pair] or [0, len(pairs)]
    found = Conflicts()
    for k, (i, j) in enumerate(pairs):
        if i is not None and j is not None:
            if our_keys[i] == their_keys[j]:
                found.equal += 1
            else:
                found.swapped.append(min(_lead(ours[i], theirs[j]), _lead(theirs[j], ours[i])))
                found.positions.append(there[j])
            continue
        character, position = (
            (ours[i], here[i]) if i is not None else (theirs[j or 0], there[j or 0])
        )
        is_inner = shared[0] <= k <= shared[-1]
        if not is_inner and (known_ends if i is None else look.ends)[k > shared[0]] is End.OPEN:
            found.unseen += 1
            continue
        kind = found.inner if is_inner else found.added if i is None else found.missing
        kind.append(character.probability)
        found.positions.append(position)
    return found


@lru_cache(maxsize=256)
def _telling(reading: Reading) -> tuple[list[str], list[Character]]:
    """The characters that count for the same words, and the key of each."""
    characters = reading.characters
    following = [*(c.symbol for c in characters[1:]), ""]
    telling = [
        character
        for character, after in zip(characters, following, strict=False)
        if wording_key(character.symbol + after) != wording_key(after)
    ]
    return [wording_key(c.symbol) or c.symbol for c in telling], telling


def _lead(character: Character, other: Character) -> float:
    """By how much a character's own symbol is likelier than another's."""
    return max(character.probability - dict(character.rivals).get(other.symbol, 0.0), 0.0)
