"""A second opinion on only the doubtful words of a long line. Nearly every such line has some."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from linetrail.geometry import Array
from linetrail.reading.cells import Cell
from linetrail.reading.characters import Character
from linetrail.reading.readings import Reading
from linetrail.reading.recogniser import Speller
from linetrail.reading.strips import HEIGHT, MARGIN_ALONG

SURE_CHARACTER, SURE_SPACE = 0.98, 0.99  # probabilities
MARGIN = MARGIN_ALONG / HEIGHT  # strip heights before and after the cell


class Word(NamedTuple):
    characters: tuple[Character, ...]
    start: float  # strip heights; the middle of the space before it
    end: float

    @property
    def is_doubtful(self) -> bool:
        has_gap = any(c.space > 1 - SURE_SPACE for c in self.characters[:-1])
        return has_gap or any(c.probability < SURE_CHARACTER for c in self.characters)


@dataclass(frozen=True)
class DoubtsOnly:
    """Stands in for `second` on the strip of one cell, whose sure words it repeats."""

    second: Speller
    cell: Cell

    def spells(self, text: str) -> bool:
        return self.second.spells(text)

    def read(self, strip: Array) -> Reading:
        length = self.cell.ribbon.aspect / HEIGHT + 2 * MARGIN
        columns = strip.shape[1] / length  # of a strip height
        characters: list[Character] = []
        for is_doubtful, group in groupby(self._words(length), lambda word: word.is_doubtful):
            words = list(group)
            start, end = words[0].start, words[-1].end
            run = [character for word in words for character in word.characters]
            if is_doubtful:
                part = self.second.read(strip[:, int(start * columns) : int(end * columns) + 1])
                run = [c._replace(position=start + c.position) for c in part.characters] or run
            characters += *run[:-1], run[-1]._replace(space=1.0)
        return Reading(characters)

    def _words(self, length: float) -> list[Word]:
        line = tuple(c._replace(position=c.position + MARGIN) for c in self.cell.reading.characters)
        cuts = [i for i, before in enumerate(line[:-1], 1) if before.space >= SURE_SPACE]
        edges = [0.0, *((line[i - 1].position + line[i].position) / 2 for i in cuts), length]
        spans = zip(pairwise([0, *cuts, len(line)]), pairwise(edges), strict=True)
        return [Word(line[first:last], *span) for (first, last), span in spans]
