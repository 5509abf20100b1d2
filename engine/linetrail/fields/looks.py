"""Takes the value out of a line that was read, and checks it against other readings."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import cv2
import numpy as np

from linetrail.fields.values import Value, value_in
from linetrail.geometry.boxes import Box, within
from linetrail.reading import Recogniser, strips
from linetrail.reading.cells import Cell
from linetrail.reading.characters import HIDDEN, Character
from linetrail.reading.reader import HEIGHT
from linetrail.reading.readings import Reading
from linetrail.reading.steering import Find, rewritten
from linetrail.video.frame import Frame
from linetrail.wording import wording_key

# A reader answers every few columns, so it can lose a thin 1 that shares an answer with a point.
# An outline can cut the bar off a 7, or leave a last digit out. So a new value is read again in
# these views: how much each is stretched, and the thicknesses that it adds above and below.
VIEWS = (1.2, 0.0), (1.7, 0.15)
VIEW_ROOM = 1.2  # thicknesses beyond each end
NUMBER = re.compile(r"[-\d.,]\d|\d[.,]")  # two characters of one


@dataclass(frozen=True)
class Look:
    """One reading of a field."""

    value: Value | None = None
    box: Box = 0, 0, 0, 0  # of its line

    @property
    def key(self) -> str | None:
        return wording_key(self.value.text) if self.value else None

    @property
    def length(self) -> int:
        return len(self.key or "")

    @property
    def confidence(self) -> float:
        return self.value.confidence if self.value else 0.0

    @property
    def is_sure(self) -> bool:
        return self.value is not None and self.value.is_sure


class Checker:
    """For one field, whose rectangle in each frame is `box`."""

    def __init__(self, box: Box, find: Find | None, recogniser: Recogniser) -> None:
        self._box, self._find, self._recogniser = box, find, recogniser
        self._cuts_number: bool | None = None  # whether the rectangle was drawn through one
        self._agreed: deque[str | None] = deque(maxlen=3)  # keys: a meter often goes back to one
        self._doubted: tuple[object, int] = None, 0  # a picture, and its longest value

    def unchecked(self, cell: Cell) -> Look:
        reading, is_cut = self._inside(cell)
        if is_cut and self._cuts_number is False:  # it has grown or slid out of the rectangle
            return Look()
        return Look(value_in(reading, self._find, self._recogniser.script))

    def checked(self, cell: Cell, frame: Frame, consults: bool = False) -> Look:
        """A new value needs two looks that agree. If none do, it `consults` another reader."""
        first = self._quick_look(cell)
        if first.is_sure and first.key in self._agreed:
            return first
        least = self._doubted[1] if self._doubted[0] is frame.pixels else 0
        looks = [first, *self._other_views(cell, frame, first)]
        if consults and not _agreement(looks, least):
            looks += self._opinions(cell, frame)
        if not (look := _agreement(looks, least)):
            self._doubted = frame.pixels, max(other.length for other in looks)
            return Look()
        self._agreed.append(look.key)
        if self._cuts_number is None:
            self._cuts_number = self._inside(cell)[1]
        return look

    def _other_views(self, cell: Cell, frame: Frame, first: Look) -> Iterator[Look]:
        """Of what they show beyond the outline, only digits count."""
        if not cell.reading:
            return
        for stretch, taller in VIEWS:
            ribbon = cell.ribbon.padded(VIEW_ROOM, taller)
            strip = cv2.resize(strips.cut(frame, ribbon, HEIGHT), None, fx=stretch, fy=1)
            reading = _narrowed(self._recogniser.quick.read(strip), stretch)
            unit = strips.HEIGHT * ribbon.thickness
            reach = cell.ribbon.length / 2 + strips.MARGIN_ALONG * cell.ribbon.thickness
            own = [
                c
                for c in reading.characters
                if c.symbol.isdigit() or abs(c.position * unit - ribbon.length / 2) < reach
            ]
            look = self._quick_look(replace(cell, ribbon=ribbon, reading=rewritten(reading, own)))
            if not (first.value or look.value):
                return
            yield look

    def _opinions(self, cell: Cell, frame: Frame) -> Iterator[Look]:
        """Another reader's look. It needs no support in a language that only it reads."""
        recogniser = self._recogniser
        if recogniser.second and (cell.reading or recogniser.decides_alone):
            reading, _ = recogniser.opinion(strips.cut_in_full(frame, cell.ribbon), cell.reading)
            ribbon = cell.ribbon.padded(strips.MARGIN_ALONG, 0)
            yield (look := self.unchecked(replace(cell, ribbon=ribbon, reading=reading)))
            if recogniser.decides_alone:
                yield look

    def _quick_look(self, cell: Cell) -> Look:
        """In a language that needs another recogniser, ours still reads plain digits best."""
        value = self.unchecked(cell).value
        is_beyond_it = value and self._recogniser.decides_alone and not value.text.isascii()
        return Look(None if is_beyond_it else value)

    def _inside(self, cell: Cell) -> tuple[Reading, bool]:
        """The characters in the rectangle, and whether its edge passes through a number."""
        ribbon, characters = cell.ribbon, cell.reading.characters
        start, end = ribbon.centre[[0, -1]]
        step = (end - start) * strips.HEIGHT * ribbon.thickness / ribbon.length
        positions = np.array([character.position for character in characters])
        is_inside = within(start + positions[:, None] * step, self._box).tolist()
        is_cut = any(
            a_inside != b_inside and not a.is_spaced and NUMBER.fullmatch(a.symbol + b.symbol)
            for (a, a_inside), (b, b_inside) in pairwise(zip(characters, is_inside, strict=True))
        )
        return rewritten(cell.reading, list(compress(characters, is_inside))), is_cut


def _agreement(looks: list[Look], least: int) -> Look | None:
    """The value that two looks give, one of them surely, unless another look speaks against it.

    That is a sure one, or any that is longer: characters are lost far more often than made up.
    """
    length = max(least, *(look.length for look in looks))
    fullest = [look for look in looks if look.length == length]
    sure = {look.key for look in fullest if look.is_sure}
    alike = [look for look in fullest if look.key in sure]
    return max(alike, key=lambda look: look.confidence) if len(alike) > len(sure) == 1 else None


def _narrowed(reading: Reading, stretch: float) -> Reading:
    """With its positions as they are on a strip that was not stretched."""
    marks = [Character(HIDDEN, 1.0, position) for position in reading.hidden]
    return Reading(c._replace(position=c.position / stretch) for c in [*reading.characters, *marks])
