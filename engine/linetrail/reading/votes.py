"""Many readings of one line become one. They vote on each character, and a part on its part."""

from __future__ import annotations

from dataclasses import dataclass, field

from linetrail.reading.cells import End
from linetrail.reading.characters import Character
from linetrail.reading.pairing import paired
from linetrail.reading.readings import Reading

REACH = 0.8  # strip heights from its own characters, within which a reading would have seen others
# How far each kind of end speaks against characters that lie further off than that.
FINALITY = {End.OPEN: 0.0, End.BLANK: 0.0, End.DETECTED: 0.4, End.BORDER: 1.0}
TWICE = 1.2  # readings: more words are believed when they have been seen twice
FORGOTTEN = 0.15  # a slot with less than this share of the vote is dropped
RIVALS = 3
FAINT, DOUBTFUL = 0.25, 0.85  # of the heaviest reading's weight, and a probability


@dataclass(slots=True)
class Slot:
    """A place where a character may be. All numbers but `position` are sums of weights."""

    position: float
    empty: float  # the readings that saw nothing here
    filled: float = 0.0
    said: float = 0.0  # what they have put behind `symbols`
    symbols: dict[str, float] = field(default_factory=dict)
    leader: str = ""
    spaced: float = 0.0
    unspaced: float = 0.0
    first: float = 0.0  # the readings that began here
    last: float = 0.0

    def fill(self, character: Character, weight: float) -> None:
        """A reader that wavers between symbols has little say on which it is."""
        symbols, say = self.symbols, weight * character.probability**2 + 1e-12
        for symbol, probability in ((character.symbol, character.probability), *character.rivals):
            symbols[symbol] = symbols.get(symbol, 0.0) + say * probability
        self.leader = max(symbols, key=symbols.__getitem__)
        self.filled += weight
        self.said += say

    @property
    def total(self) -> float:
        return self.filled + self.empty

    @property
    def space(self) -> float:
        return self.spaced / (self.spaced + self.unspaced + 1e-12)

    def elected(self) -> Character:
        total = self.total * self.said / self.filled
        shares = sorted(self.symbols.items(), key=lambda choice: -choice[1])[: 1 + RIVALS]
        (symbol, probability), *rivals = [(symbol, weight / total) for symbol, weight in shares]
        return Character(symbol, probability, self.position, self.space, rivals=tuple(rivals))


class Votes:
    """Positions are those of the strip that voted last."""

    def __init__(self) -> None:
        self._slots: list[Slot] = []
        self._elected: Reading | None = None
        self._heaviest = 0.0

    @property
    def weight(self) -> float:
        """That of the readings which saw the best-known character."""
        return max((slot.filled for slot in self._slots), default=0.0)

    @property
    def reading(self) -> Reading:
        if self._elected is None:
            characters: list[Character] = []
            for slot in self._slots:
                if slot.filled > slot.empty:
                    characters.append(slot.elected())
                elif characters and slot.space > characters[-1].space:
                    shared = characters[-1].space + slot.space * slot.filled / slot.total
                    characters[-1] = characters[-1]._replace(space=min(shared, 1.0))
            self._elected = Reading(characters)
        return self._elected

    def cast(
        self, reading: Reading, weight: float, ends: tuple[End, End], spacing: float = 1.0
    ) -> None:
        """`spacing` is the share of the weight with which it votes on spaces."""
        if not reading or weight <= 0:
            return
        slots, characters = self._slots, reading.characters
        leaders, places = [slot.leader for slot in slots], [slot.position for slot in slots]
        pairs, positions = paired(leaders, places, *reading.symbols_and_positions)
        new = sum(i is None for i, _ in pairs)
        merged = []
        known = read = 0  # how many of each have been passed
        for i, j in pairs:
            if i is None:
                slot = Slot(0.0, self._weight_against_new(known, new, weight))
            else:
                slot, known = slots[i], i + 1
                slot.position = positions[i]
            if j is None:
                slot.empty += weight * _denial(characters, read, slot.position, ends)
            else:
                _fill(slot, characters, j, weight, ends)
                if j < len(characters) - 1:
                    slot.spaced += weight * spacing * characters[j].space
                    slot.unspaced += weight * spacing * (1 - characters[j].space)
                read = j + 1
            merged.append(slot)
        self._heaviest = max(self._heaviest, weight)
        self._slots = [slot for slot in merged if slot.filled > FORGOTTEN * slot.total]
        self._elected = None

    def forget_guesses(self) -> None:
        """No later reading may reach so far as to deny what a poor one saw at an end."""
        for side in 0, -1:
            while len(self._slots) > 1 and self._is_a_guess(self._slots[side]):
                del self._slots[side]
        self._elected = None

    def _is_a_guess(self, slot: Slot) -> bool:
        is_unsure = slot.symbols[slot.leader] < DOUBTFUL * slot.said
        return is_unsure and slot.filled < FAINT * self._heaviest

    def _weight_against_new(self, index: int, count: int, weight: float) -> float:
        """That of the earlier readings which saw nothing before the slot at `index`."""
        if 0 < index < len(self._slots):
            return min(self._slots[index - 1].total, self._slots[index].total)
        if not self._slots:
            return 0.0
        ended = self._slots[-1].last if index else self._slots[0].first
        return ended if count == 1 else min(FINALITY[End.DETECTED] * ended, TWICE * weight)


def _fill(
    slot: Slot, characters: tuple[Character, ...], index: int, weight: float, ends: tuple[End, End]
) -> None:
    character = characters[index]
    slot.position = character.position
    slot.fill(character, weight)
    if index == 0 and ends[0] is not End.OPEN:
        slot.first += weight
    if index == len(characters) - 1 and ends[1] is not End.OPEN:
        slot.last += weight


def _denial(
    characters: tuple[Character, ...], index: int, position: float, ends: tuple[End, End]
) -> float:
    """How surely a reading says that nothing is at a position, before its character at `index`."""
    beside = characters[max(index - 1, 0) : index + 1]
    is_near = min(abs(character.position - position) for character in beside) < REACH
    if len(beside) == 2:
        return float(is_near)
    end = ends[index > 0]
    return 1.0 if is_near and end is not End.OPEN else FINALITY[end]
