"""Several readings of one line become one: they are aligned, and vote on each character."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from linetrail.reading.characters import CHOICES, Character
from linetrail.reading.readings import Reading

RELATED = 0.5  # a reading less alike than this has no say: a mix would be in neither view

# A place in the alignment: (i, 0) is character i of the pivot, and (i, -n) the nth before it.
Slot = tuple[int, int]


@dataclass(frozen=True)
class Vote:
    reading: Reading
    quality: float  # of the view, on any positive scale

    @property
    def merit(self) -> float:
        """The recogniser's doubt says more about a view than its size and sharpness do."""
        return self.quality * self.reading.confidence**3

    @property
    def weight(self) -> float:
        return self.merit**2


def elect(votes: Sequence[Vote]) -> Reading | None:
    """What the legible readings say together. Good, sure views count for more.

    Positions are those on the strip of the reading that the others agree with most. If most
    views show a script that could not be spelt, the result is not legible, and names it.
    """
    foreign = [vote for vote in votes if vote.reading.script]
    votes = [vote for vote in votes if vote.reading.is_legible]
    if foreign and sum(v.quality for v in foreign) >= sum(v.quality for v in votes):
        return max(foreign, key=lambda vote: vote.quality).reading
    if not votes:
        return None
    pivot = max(votes, key=lambda one: sum(v.weight * _likeness(one, v) for v in votes))
    voters = [vote for vote in votes if _likeness(pivot, vote) >= RELATED]
    total = sum(vote.weight for vote in voters)
    if len(voters) == 1 or not total or not pivot.reading.characters:
        return pivot.reading
    ballots = [
        (_aligned(vote.reading.characters, pivot.reading.characters), vote.weight / total)
        for vote in voters
    ]
    trust = pivot.reading.confidence / fmean(c.probability for c in pivot.reading.characters)
    elected = Reading.of([_merged(cast) for cast in _filled_slots(ballots)], min(trust, 1))
    agreeing = [vote.reading.confidence for vote in voters if vote.reading.text == elected.text]
    elected = replace(elected, confidence=max([elected.confidence, *agreeing]))
    return elected if elected.is_legible else pivot.reading


def _likeness(one: Vote, other: Vote) -> float:
    return Levenshtein.normalized_similarity(one.reading.text, other.reading.text)


def _aligned(characters: Sequence[Character], pivot: Sequence[Character]) -> dict[Slot, Character]:
    """Each character's slot, with its position moved to the pivot's strip."""
    symbols = [c.symbol for c in pivot], [c.symbol for c in characters]
    slots = {}
    for step in Levenshtein.opcodes(*symbols):
        own = characters[step.dest_start : step.dest_end]
        for n, character in enumerate(own):
            if step.tag == "insert":
                slot = step.src_start, n - len(own)
                beside = pivot[max(step.src_start - 1, 0) : step.src_start + 1]
            else:
                slot = step.src_start + n, 0
                beside = [pivot[step.src_start + n]]
            slots[slot] = replace(character, position=fmean(c.position for c in beside))
    for i in reversed(range(1, len(pivot))):  # a single letter fits either of a doubled pair
        if pivot[i].symbol == pivot[i - 1].symbol and (i, 0) not in slots and (i - 1, 0) in slots:
            slots[i, 0] = slots.pop((i - 1, 0))
    return slots


def _filled_slots(
    ballots: list[tuple[dict[Slot, Character], float]],
) -> list[list[tuple[Character, float]]]:
    """The characters cast for each slot that most views fill, with their shares of the vote."""
    filled: list[dict[int, Character]] = []
    for slot in sorted({slot for characters, _ in ballots for slot in characters}):
        cast = {i: ballot[slot] for i, (ballot, _) in enumerate(ballots) if slot in ballot}
        if sum(ballots[i][1] for i in cast) >= 0.5:
            filled.append(cast)
        elif filled:  # the space after a character that is voted out still counts
            for i in cast.keys() & filled[-1].keys():
                before = filled[-1][i]
                filled[-1][i] = replace(before, space=max(before.space, cast[i].space))
    return [[(character, ballots[i][1]) for i, character in cast.items()] for cast in filled]


def _merged(cast: list[tuple[Character, float]]) -> Character:
    total = sum(share for _, share in cast)
    choices: dict[str, float] = defaultdict(float)
    for character, share in cast:
        for symbol, probability in character.choices:
            choices[symbol] += probability * share / total
    best = sorted(choices.items(), key=lambda choice: -choice[1])[:CHOICES]
    space = sum(character.space * share for character, share in cast) / total
    return Character(tuple(best), cast[0][0].position, space)
