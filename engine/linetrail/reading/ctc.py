"""From a CTC network's answers along a strip to a reading."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from linetrail.reading.characters import BORDER, UPSIDE_DOWN, Character
from linetrail.reading.readings import Reading
from linetrail.reading.scripts import LATIN_FORMS

TURNED = 0.15  # the probability from which a strip is worth reading the other way up
WORTH_KEEPING = 0.005  # the probability from which a symbol is among a character's rivals

# A step's number, the probability that it holds anything, and its likeliest symbols with their
# probabilities if it does.
Answer = tuple[int, float, Sequence[int], Sequence[float]]


class Alphabet:
    """`pitch` and `offset` place a step on its strip, in strip heights."""

    def __init__(self, symbols: Iterable[str], pitch: float, offset: float) -> None:
        self._symbols = [LATIN_FORMS.get(symbol, symbol) for symbol in symbols]
        self._known = set(self._symbols)
        self._pitch, self._offset = pitch, offset

    def __len__(self) -> int:
        return len(self._symbols)

    def spells(self, text: str) -> bool:
        return {LATIN_FORMS.get(symbol, symbol) for symbol in text} <= self._known

    def decode(self, answers: Iterable[Answer]) -> Reading:
        characters: list[Character] = []
        last_step, upside_down = -2, 0.0
        for step, present, numbers, odds in answers:
            choices: dict[str, float] = {}
            for number, share in zip(numbers, odds, strict=True):
                if share > WORTH_KEEPING:
                    symbol = self._symbols[number]
                    choices[symbol] = choices.get(symbol, 0.0) + present * share
            upside_down += choices.pop(UPSIDE_DOWN, 0.0)  # no one step is sure that it is the one
            border = choices.pop(BORDER, 0.0)
            space = border + choices.pop(" ", 0.0)
            symbol = max(choices, key=choices.__getitem__, default="")
            probability = choices.pop(symbol, 0.0)
            last = characters[-1] if characters else None
            if not symbol or probability <= max(space, 1 - present):
                if last and space > last.space:
                    characters[-1] = last._replace(space=space, border=max(border, last.border))
                continue
            if last and step == last_step + 1 and symbol == last.symbol:
                characters[-1] = last._replace(probability=max(probability, last.probability))
            else:
                position, rivals = self._offset + step * self._pitch, tuple(choices.items())
                characters.append(Character(symbol, probability, position, rivals=rivals))
            last_step = step
        return Reading(characters, upside_down > TURNED)
